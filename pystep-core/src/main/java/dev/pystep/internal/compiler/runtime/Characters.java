package dev.pystep.internal.compiler.runtime;

import static dev.pystep.internal.compiler.runtime.Fallback.unless;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The methods of text that depend on Unicode, by the tables of the user's own interpreter. */
public final class Characters {
    private static final List<String> TESTS =
            List.of("space", "alpha", "alnum", "decimal", "digit", "numeric", "upper", "lower", "title");
    private static final int SPACE = 1 << 0;
    private static final int ALPHA = 1 << 1;
    private static final int ALNUM = 1 << 2;
    private static final int DECIMAL = 1 << 3;
    private static final int DIGIT = 1 << 4;
    private static final int NUMERIC = 1 << 5;
    private static final int UPPER = 1 << 6;
    private static final int LOWER = 1 << 7;
    private static final int TITLE = 1 << 8;
    private static final int CASED = UPPER | LOWER | TITLE;

    private static final char SEVERAL = Character.MIN_SURROGATE;

    private final char[] flags;
    private final Mapping upper;
    private final Mapping lower;
    private final Mapping title;

    /** A script that calls no method comes without tables. */
    public Characters(JsonNode tables) {
        flags = new char[tables.path("isspace").asText().length()];
        for (int test = 0; test < TESTS.size(); test++) {
            String answers = tables.path("is" + TESTS.get(test)).asText();
            for (int each = 0; each < flags.length; each++) {
                flags[each] = (char) (flags[each] | (answers.charAt(each) - '0') << test);
            }
        }
        upper = new Mapping(tables.path("upper"));
        lower = new Mapping(tables.path("lower"));
        title = new Mapping(tables.path("title"));
    }

    /** What each character becomes: one other, or where that is {@link #SEVERAL}, some text. */
    private static final class Mapping {
        final char[] single;
        final Map<Character, String> several = new HashMap<>();

        Mapping(JsonNode changes) {
            single = new char[changes.isEmpty() ? 0 : 1 << 16];
            for (int each = 0; each < single.length; each++) {
                single[each] = (char) each;
            }
            for (Map.Entry<String, JsonNode> change : changes.properties()) {
                char from = change.getKey().charAt(0);
                String to = change.getValue().asText();
                // A sigma's lower case depends on its place in the word, so that gets no entry.
                single[from] = to.length() == 1 && from != 'Σ' ? to.charAt(0) : SEVERAL;
                if (to.length() > 1) {
                    several.put(from, to);
                }
            }
        }
    }

    private boolean is(char character, int test) {
        return (flags[character] & test) != 0;
    }

    private boolean allAre(String text, int test) {
        int at = 0;
        while (at < text.length() && is(text.charAt(at), test)) {
            at++;
        }
        return at == text.length() && at > 0;
    }

    private boolean anyIs(String text, int test) {
        return text.chars().anyMatch(each -> is((char) each, test));
    }

    @Python(".isspace()")
    public boolean isSpace(String text) {
        return allAre(text, SPACE);
    }

    @Python(".isalpha()")
    public boolean isAlpha(String text) {
        return allAre(text, ALPHA);
    }

    @Python(".isalnum()")
    public boolean isAlphanumeric(String text) {
        return allAre(text, ALNUM);
    }

    @Python(".isdecimal()")
    public boolean isDecimal(String text) {
        return allAre(text, DECIMAL);
    }

    @Python(".isdigit()")
    public boolean isDigit(String text) {
        return allAre(text, DIGIT);
    }

    @Python(".isnumeric()")
    public boolean isNumeric(String text) {
        return allAre(text, NUMERIC);
    }

    @Python(".isupper()")
    public boolean isUpper(String text) {
        return anyIs(text, UPPER) && text.chars().noneMatch(each -> is((char) each, CASED) && !is((char) each, UPPER));
    }

    @Python(".islower()")
    public boolean isLower(String text) {
        return anyIs(text, LOWER) && !anyIs(text, UPPER | TITLE);
    }

    @Python(".strip()")
    public String strip(String text) {
        int end = end(text);
        return text.substring(Math.min(start(text, 0), end), end);
    }

    @Python(".lstrip()")
    public String stripStart(String text) {
        return text.substring(start(text, 0));
    }

    @Python(".rstrip()")
    public String stripEnd(String text) {
        return text.substring(0, end(text));
    }

    private int start(String text, int from) {
        int at = from;
        while (at < text.length() && is(text.charAt(at), SPACE)) {
            at++;
        }
        return at;
    }

    private int end(String text) {
        int at = text.length();
        while (at > 0 && is(text.charAt(at - 1), SPACE)) {
            at--;
        }
        return at;
    }

    @Python(".split()")
    public List<String> split(String text) {
        List<String> words = new ArrayList<>();
        for (int from = start(text, 0), to; from < text.length(); from = start(text, to)) {
            to = from;
            while (to < text.length() && !is(text.charAt(to), SPACE)) {
                to++;
            }
            words.add(text.substring(from, to));
        }
        return words;
    }

    @Python(".upper()")
    public String upper(String text) {
        return changed(text, upper, upper, false);
    }

    @Python(".lower()")
    public String lower(String text) {
        return changed(text, lower, lower, false);
    }

    @Python(".capitalize()")
    public String capitalize(String text) {
        return changed(text, title, lower, false);
    }

    @Python(".title()")
    public String title(String text) {
        return changed(text, title, lower, true);
    }

    /** By the first table at the start, of the text or of each word, and by the second elsewhere. */
    private String changed(String text, Mapping first, Mapping others, boolean byWord) {
        char[] chars = text.toCharArray();
        char[] atStart = first.single;
        char[] elsewhere = others.single;
        int wordBreaks = byWord ? CASED : 0;
        // All ones or all zeros. A branch on it would be mispredicted at each word.
        int starts = -1;
        for (int at = 0; at < chars.length; at++) {
            char each = chars[at];
            int mapped = (atStart[each] & starts) | (elsewhere[each] & ~starts);
            if (mapped == SEVERAL) {
                return changedInLength(text, first, others, byWord);
            }
            chars[at] = (char) mapped;
            starts = ((flags[each] & wordBreaks) - (byWord ? 1 : 0)) >> 31;
        }
        return new String(chars);
    }

    /** The same where a character becomes several. */
    private String changedInLength(String text, Mapping first, Mapping others, boolean byWord) {
        char[] result = new char[text.length()];
        int length = 0;
        boolean starts = true;
        for (int at = 0; at < text.length(); at++) {
            char each = text.charAt(at);
            Mapping mapping = starts ? first : others;
            result[length] = mapping.single[each];
            if (result[length] != SEVERAL) {
                length++;
            } else {
                String other = mapping.several.getOrDefault(each, "");
                unless(!other.isEmpty() && text.length() < 10_000);
                result = Arrays.copyOf(result, result.length + other.length());
                other.getChars(0, other.length(), result, length);
                length += other.length();
            }
            starts = byWord && !is(each, CASED);
        }
        return new String(result, 0, length);
    }
}

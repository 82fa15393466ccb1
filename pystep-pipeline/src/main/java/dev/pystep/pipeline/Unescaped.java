package dev.pystep.pipeline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A text's UTF-8 bytes with some escapes undone, each of which knows where in the text it came from. */
final class Unescaped {
    private static final Pattern NOT_ASCII = Pattern.compile("[^\\x00-\\x7F]");

    /** A URL within a URL has its percent signs encoded again. */
    private static final Pattern IN_URL = Pattern.compile("%(?:25)*(\\p{XDigit}{2})| ");

    /** Those of JSON and Python. Each level of quoting doubles the backslashes, so their number does not count. */
    private static final Pattern IN_QUOTES = Pattern.compile("\\\\++(?:x(\\p{XDigit}{2})"
            + "|u([dD][89abAB]\\p{XDigit}{2})\\\\+u(\\p{XDigit}{4})"
            + "|(?:u|U00(?=\\p{XDigit}{6}))((?<=u)\\p{XDigit}{4}|(?<=U00)\\p{XDigit}{6}))?|[\\t\\f\\x08]");

    /** Python's ascii() gives each of these letters as one byte, and not as the two of UTF-8. */
    private static final Pattern LATIN_1 = Pattern.compile("[\\xC2\\xC3][\\x80-\\xBF]");

    private final String bytes;

    /** For each byte, and for the end, its place in the text. */
    private final int[] places;

    private Unescaped(String bytes, int[] places) {
        this.bytes = bytes;
        this.places = places;
    }

    /** The text as it is, and then with one more kind of escape undone each time. */
    static List<Unescaped> stagesOf(String text) {
        int[] places = new int[text.length() + 1];
        Arrays.setAll(places, at -> at);
        Unescaped plain = new Unescaped(text, places).replacing(NOT_ASCII, letter -> utf8(letter.group()));
        Unescaped decoded = plain.replacing(IN_URL, Unescaped::inUrl);
        Unescaped unquoted = decoded.replacing(IN_QUOTES, Unescaped::inQuotes);
        Unescaped narrow =
                unquoted.replacing(LATIN_1, letter -> new String(letter.group().getBytes(ISO_8859_1), UTF_8));
        return Stream.of(plain, decoded, unquoted, narrow).distinct().toList();
    }

    /** A form may send a space as a plus sign, so the two count as one. */
    private static String inUrl(MatchResult escape) {
        return escape.group(1) == null ? "+" : oneByte(escape.group(1)).replace(' ', '+');
    }

    /** A control character becomes the letter of its escape, which is all that is left of that. */
    private static String inQuotes(MatchResult escape) {
        if (escape.group(1) != null) {
            return oneByte(escape.group(1));
        }
        if (escape.group(2) != null) {
            return utf8(
                    "" + (char) Integer.parseInt(escape.group(2), 16) + (char) Integer.parseInt(escape.group(3), 16));
        }
        if (escape.group(4) != null) {
            return utf8(Character.toString(Math.min(Integer.parseInt(escape.group(4), 16), Character.MAX_CODE_POINT)));
        }
        int control = "\t\f\b".indexOf(escape.group());
        return control < 0 ? "" : "tfb".substring(control, control + 1);
    }

    private static String oneByte(String hex) {
        return Character.toString(Integer.parseInt(hex, 16));
    }

    private static String utf8(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    private Unescaped replacing(Pattern pattern, Function<MatchResult, String> replacement) {
        Matcher found = pattern.matcher(bytes);
        if (!found.find()) {
            return this;
        }
        StringBuilder result = new StringBuilder();
        int[] moved = new int[3 * bytes.length() + 1];
        int at = 0;
        do {
            System.arraycopy(places, at, moved, result.length(), found.start() - at);
            result.append(bytes, at, found.start());
            int start = result.length();
            result.append(replacement.apply(found));
            Arrays.fill(moved, start, result.length(), places[found.start()]);
            at = found.end();
        } while (found.find());
        System.arraycopy(places, at, moved, result.length(), bytes.length() + 1 - at);
        return new Unescaped(result.append(bytes, at, bytes.length()).toString(), moved);
    }

    /** One to a character. */
    String bytes() {
        return bytes;
    }

    /** Sets the bits of the text's characters that these bytes came from. */
    void mark(int from, int to, BitSet characters) {
        int end = to;
        while (end < bytes.length() && places[end] == places[to - 1]) {
            end++;
        }
        characters.set(places[from], places[end]);
    }
}

package dev.pystep.io.json;

import static dev.pystep.io.Words.ONES;
import static dev.pystep.io.Words.TOPS;

import dev.pystep.io.Words;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.JsonText;
import dev.pystep.spi.util.Json;
import java.nio.charset.StandardCharsets;

/**
 * Walks over JSON in UTF-8, and throws {@link MalformedJson} where it breaks the grammar. Unlike a general parser it makes no object
 * for a key or a value, and tells where each one's bytes are. It also takes NaN and the infinities, which Python's json module writes.
 */
final class JsonCursor {
    /** The text must be followed by so many bytes, which are zeros unless it is known to be valid. They save a test for its end. */
    static final int PADDING = 16;

    byte[] bytes = {};
    int at;

    /** How many line ends it has passed. */
    long lines;

    /** Whether the end of a line is the end of the text, and not white space. */
    boolean staysInLine;

    /** Set whenever it passes white space. */
    boolean sawSpace;

    /** Of the last string. It may be taken for more than ASCII because of the bytes after it. */
    boolean hasEscapes;

    boolean isAscii;

    /** Of the last number: how many digits stand before and after its point. Both are -1 for NaN and the infinities. */
    int wholeDigits;

    int places;
    boolean hasExponent;

    /** What {@link #readKey} or {@link #readText} has found, until the next call. */
    byte[] text = {};

    int textFrom;
    int textTo;

    private final ByteBuilder decoded = new ByteBuilder();

    void moveTo(byte[] json, int position) {
        bytes = json;
        at = position;
    }

    /** Passes white space, and gives the byte after it. */
    int peek() {
        int next = bytes[at];
        return next > ' ' ? next : passSpace();
    }

    private int passSpace() {
        while (true) {
            int next = bytes[at];
            if (next == ' ' || next == '\t') {
                at++;
            } else if (isLineEnd(next) && !staysInLine) {
                passLineEnd();
            } else {
                return next;
            }
            sawSpace = true;
        }
    }

    static boolean isLineEnd(int next) {
        return next == '\n' || next == '\r';
    }

    /** Goes to the next line feed, or to the limit if there is none before it. */
    void toLineFeed(int limit) {
        int place = at;
        for (; place < limit; place += Long.BYTES) {
            long word = Words.get(bytes, place) ^ (ONES * '\n');
            long hits = (word - ONES) & ~word & TOPS;
            if (hits != 0) {
                place += Long.numberOfTrailingZeros(hits) >>> 3;
                break;
            }
        }
        at = Math.min(place, limit);
    }

    void passLineEnd() {
        at += bytes[at] == '\r' && bytes[at + 1] == '\n' ? 2 : 1;
        lines++;
    }

    /** Passes the bracket at the cursor, and says whether a member or an item follows. If not, it passes the closing one too. */
    boolean open(int closing) {
        at++;
        if (peek() == closing) {
            at++;
            return false;
        }
        return true;
    }

    /** After a member or an item, passes the comma or the closing bracket, and says whether another follows. */
    boolean more(int closing) {
        int next = peek();
        if (next != ',' && next != closing) {
            throw expected("',' or '" + (char) closing + "'");
        }
        at++;
        return next == ',';
    }

    /** Passes a key, and leaves it in {@link #text}. */
    void readKey() {
        if (peek() != '"') {
            throw expected("a key in double quotes");
        }
        readString();
    }

    /** Passes the colon after a key, and gives the first byte of the value. */
    int toValue() {
        if (peek() != ':') {
            throw expected("':'");
        }
        at++;
        return peek();
    }

    /** Passes the value at the cursor, and leaves it in {@link #text}: a string's content unless {@code asJson}, else its JSON. */
    void readText(boolean asJson) {
        int from = at;
        if (bytes[from] == '"' && !asJson) {
            readString();
            return;
        }
        boolean sawSpaceBefore = sawSpace;
        sawSpace = false;
        passValue();
        if (sawSpace) {
            decoded.truncate(0);
            JsonStrings.putCompact(bytes, from, at, decoded);
            found(decoded.array(), 0, decoded.length());
        } else {
            found(bytes, from, at);
        }
        sawSpace |= sawSpaceBefore;
    }

    private void readString() {
        int from = at + 1;
        passString();
        if (hasEscapes) {
            decoded.truncate(0);
            JsonStrings.putUnescaped(bytes, from, at - 1, decoded);
            found(decoded.array(), 0, decoded.length());
        } else {
            found(bytes, from, at - 1);
        }
    }

    private void found(byte[] array, int from, int to) {
        text = array;
        textFrom = from;
        textTo = to;
    }

    String textAsString() {
        return new String(text, textFrom, textTo - textFrom, StandardCharsets.UTF_8);
    }

    /** Passes the value at the cursor, whose depth has been checked. */
    void passValue() {
        int first = bytes[at];
        if (first == '"') {
            passString();
        } else if (first == '{' || first == '[') {
            passNested(first + 2);
        } else if (first >= 'a') {
            passLiteral();
        } else {
            passNumber();
        }
    }

    private void passNested(int closing) {
        for (boolean more = open(closing); more; more = more(closing)) {
            if (closing == '}') {
                readKey();
                toValue();
            }
            peek();
            passValue();
        }
    }

    /** Looks at eight bytes at a time for a quote, a backslash or a control character. */
    void passString() {
        byte[] json = bytes;
        int place = at + 1;
        long seen = 0;
        hasEscapes = false;
        while (true) {
            long word = Words.get(json, place);
            seen |= word;
            long hits = JsonText.specialBytes(word);
            if (hits == 0) {
                place += Long.BYTES;
                continue;
            }
            place += Long.numberOfTrailingZeros(hits) >>> 3;
            if (json[place] == '"') {
                break;
            }
            place = passEscape(place);
        }
        isAscii = (seen & TOPS) == 0;
        at = place + 1;
    }

    private int passEscape(int place) {
        at = place;
        if (bytes[place] != '\\') {
            throw new MalformedJson(
                    bytes[place] == 0 || isLineEnd(bytes[place])
                            ? "a text lacks its closing quote"
                            : "a text has a control character that is not escaped");
        }
        hasEscapes = true;
        return JsonStrings.endOfEscape(bytes, place);
    }

    void passLiteral() {
        if (!pass(bytes[at] == 't' ? "true" : bytes[at] == 'f' ? "false" : "null")) {
            throw expected("a value");
        }
    }

    private boolean pass(String word) {
        for (int i = 0; i < word.length(); i++) {
            if (bytes[at + i] != word.charAt(i)) {
                return false;
            }
        }
        at += word.length();
        return true;
    }

    void passNumber() {
        int start = bytes[at] == '-' ? at + 1 : at;
        int end = endOfDigits(start);
        if (end == start) {
            passNonFinite();
            return;
        }
        wholeDigits = end - start;
        if (wholeDigits > 1 && bytes[start] == '0') {
            throw new MalformedJson("a number starts with a zero. Write it as text");
        }
        at = end;
        places = bytes[end] == '.' ? passDigits(end + 1) : 0;
        hasExponent = (bytes[at] | 32) == 'e';
        if (hasExponent) {
            passDigits(at + (bytes[at + 1] == '+' || bytes[at + 1] == '-' ? 2 : 1));
        }
    }

    private void passNonFinite() {
        if (!pass("NaN") && !pass("Infinity") && !pass("-Infinity") && !pass("+Infinity")) {
            throw expected("a value");
        }
        wholeDigits = places = -1;
        hasExponent = false;
    }

    private int passDigits(int from) {
        at = endOfDigits(from);
        if (at == from) {
            throw expected("a digit");
        }
        return at - from;
    }

    /** Without a branch for each digit, since the processor cannot foresee how many there are. */
    private int endOfDigits(int from) {
        for (int place = from; ; place += Long.BYTES) {
            int digits = Words.leadingDigits(Words.get(bytes, place));
            if (digits < Long.BYTES) {
                return place + digits;
            }
        }
    }

    MalformedJson expected(String what) {
        int next = bytes[at];
        String found = next == 0
                ? "the end of the file"
                : isLineEnd(next)
                        ? "the end of the line"
                        : Json.text(
                                Character.toString(new String(bytes, at, 4, StandardCharsets.UTF_8).codePointAt(0)));
        return new MalformedJson("expected " + what + ", but found " + found);
    }
}

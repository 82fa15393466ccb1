package dev.pystep.io.json;

import dev.pystep.io.text.ByteBuilder;
import java.util.HexFormat;

/** The escapes of JSON's strings, and the white space between them. */
final class JsonStrings {
    private static final String ESCAPES = "\"\\/bfnrt";
    private static final String ESCAPED = "\"\\/\b\f\n\r\t";

    /** The length of an escape by code: a backslash, a u and four digits. */
    private static final int CODE = 6;

    private JsonStrings() {}

    /** Checks the escape that starts with this backslash. A surrogate pair counts as one. */
    static int endOfEscape(byte[] json, int at) {
        if (ESCAPES.indexOf(json[at + 1]) >= 0) {
            return at + 2;
        }
        int code = codeAt(json, at);
        if (code < 0) {
            throw new MalformedJson("a text has a backslash that starts no escape. Write it twice");
        }
        if (!Character.isSurrogate((char) code)) {
            return at + CODE;
        }
        if (!Character.isSurrogatePair((char) code, (char) codeAt(json, at + CODE))) {
            throw new MalformedJson("a text has half a surrogate pair");
        }
        return at + 2 * CODE;
    }

    /** Negative unless an escape by code stands here. */
    private static int codeAt(byte[] json, int at) {
        int code = json[at] == '\\' && json[at + 1] == 'u' ? 0 : -1;
        for (int place = at + 2; code >= 0 && place < at + CODE; place++) {
            code = HexFormat.isHexDigit(json[place]) ? 16 * code + HexFormat.fromHexDigit(json[place]) : -1;
        }
        return code;
    }

    /** Decodes what stands between the quotes of a valid string. */
    static void putUnescaped(byte[] json, int from, int to, ByteBuilder out) {
        int plain = from;
        for (int at = from; at < to; at = Math.max(at + 1, plain)) {
            if (json[at] != '\\') {
                continue;
            }
            out.put(json, plain, at);
            if (json[at + 1] == 'u') {
                char code = (char) codeAt(json, at);
                boolean isPair = Character.isSurrogate(code);
                putUtf8(isPair ? Character.toCodePoint(code, (char) codeAt(json, at + CODE)) : code, out);
                plain = at + (isPair ? 2 * CODE : CODE);
            } else {
                out.put(ESCAPED.charAt(ESCAPES.indexOf(json[at + 1])));
                plain = at + 2;
            }
        }
        out.put(json, plain, to);
    }

    private static void putUtf8(int codePoint, ByteBuilder out) {
        int following = codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        out.put(following == 0 ? codePoint : (0xFF80 >> following) | (codePoint >> (6 * following)));
        for (int shift = 6 * (following - 1); shift >= 0; shift -= 6) {
            out.put(0x80 | ((codePoint >> shift) & 0x3F));
        }
    }

    /** Copies valid JSON without the white space outside its strings. */
    static void putCompact(byte[] json, int from, int to, ByteBuilder out) {
        int plain = from;
        boolean inString = false;
        for (int at = from; at < to; at++) {
            byte next = json[at];
            if (next == '"') {
                inString = !inString;
            } else if (next == '\\') {
                at++;
            } else if (!inString && next <= ' ') {
                out.put(json, plain, at);
                plain = at + 1;
            }
        }
        out.put(json, plain, to);
    }
}

package dev.pystep.io.text;

import static dev.pystep.io.Words.ONES;
import static dev.pystep.io.Words.TOPS;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.pystep.io.Words;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.util.Json;
import java.nio.charset.StandardCharsets;

/** JSON within text of any format. */
public final class JsonText {
    public static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            // Python's json module writes these.
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Texts.MAX_VALUE_BYTES)
                    .maxNestingDepth(Fields.MAX_DEPTH + 1)
                    .build())
            .build();

    private JsonText() {}

    /** A member's name, with its quotes and its colon. */
    public static byte[] key(String name) {
        return (Json.text(name) + ":").getBytes(StandardCharsets.UTF_8);
    }

    /** Quotes UTF-8 without decoding it. */
    public static void putString(byte[] text, int from, int to, ByteBuilder out) {
        out.put('"');
        int plain = from;
        for (int at = firstEscaped(text, from, to); at < to; at++) {
            byte next = text[at];
            if (next == '"' || next == '\\' || (next >= 0 && next < ' ')) {
                out.put(text, plain, at);
                int known = "\"\\\n\r\t\b\f".indexOf(next);
                out.put(known < 0 ? String.format("\\u%04x", next) : "\\" + "\"\\nrtbf".charAt(known));
                plain = at + 1;
            }
        }
        out.put(text, plain, to);
        out.put('"');
    }

    /** The first byte that needs an escape, or a place at the end or past it. */
    private static int firstEscaped(byte[] text, int from, int to) {
        for (int at = from; at < to; at += Long.BYTES) {
            long hits = specialBytes(Words.getPadded(text, at));
            if (hits != 0) {
                return at + (Long.numberOfTrailingZeros(hits) >>> 3);
            }
        }
        return to;
    }

    /** Its lowest bit is in the word's first quote, backslash or control character. It is 0 if there is none. */
    public static long specialBytes(long word) {
        return (((word ^ (ONES * '"')) - ONES) | ((word ^ (ONES * '\\')) - ONES) | (word - ONES * ' ')) & ~word & TOPS;
    }

    /** Copies valid JSON. A line break cannot stand within its strings, so each one may go, with the indentation after it. */
    public static void putOnOneLine(byte[] json, int from, int to, ByteBuilder out) {
        int plain = from;
        for (int at = from; at < to; at++) {
            boolean isIndentation = at == plain && at > from && (json[at] == ' ' || json[at] == '\t');
            if (json[at] == '\n' || json[at] == '\r' || isIndentation) {
                out.put(json, plain, at);
                plain = at + 1;
            }
        }
        out.put(json, plain, to);
    }
}

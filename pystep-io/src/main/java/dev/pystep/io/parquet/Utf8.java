package dev.pystep.io.parquet;

/** Checks text, since everything after a source relies on its being valid UTF-8. */
final class Utf8 {
    private static final long HIGH_BITS = 0x8080808080808080L;

    private Utf8() {}

    /** Checks the first values of those that were appended without prefixes. */
    static void check(Values values, int count) throws ParquetException {
        byte[] bytes = values.data;
        int end = values.offsets[count];
        int first = nextNonAscii(bytes, 0, end);
        if (first < end && !(isValid(bytes, first, end) && startAtCharacters(bytes, values.offsets, count))) {
            throw new ParquetException("it has text that is not valid UTF-8");
        }
    }

    static boolean isContinuation(byte value) {
        return value < (byte) 0xC0;
    }

    private static boolean startAtCharacters(byte[] bytes, int[] offsets, int count) {
        for (int i = 0; i < count && offsets[i] < offsets[count]; i++) {
            if (isContinuation(bytes[offsets[i]])) {
                return false;
            }
        }
        return true;
    }

    /** The result may lie beyond the end. */
    private static int nextNonAscii(byte[] bytes, int from, int end) {
        for (int at = from; at < end; at += Long.BYTES) {
            long high = Bytes.getLong(bytes, at) & HIGH_BITS;
            if (high != 0) {
                return at + (Long.numberOfTrailingZeros(high) >>> 3);
            }
        }
        return end;
    }

    private static boolean isValid(byte[] bytes, int from, int end) {
        for (int at = from; at < end; ) {
            int lead = bytes[at] & 0xFF;
            int second = bytes[at + 1] & 0xFF;
            int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
            // The range of the second byte rules out overlong forms, surrogates and numbers past U+10FFFF.
            int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
            int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
            if (lead < 0xC2
                    || lead > 0xF4
                    || length > end - at
                    || second < least
                    || second > most
                    || (length > 2 && !isContinuation(bytes[at + 2]))
                    || (length > 3 && !isContinuation(bytes[at + 3]))) {
                return false;
            }
            at = nextNonAscii(bytes, at + length, end);
        }
        return true;
    }
}

package dev.pystep.io;

/** Checks UTF-8 without decoding it, and passes ASCII eight bytes at a time. */
public final class Utf8 {
    private Utf8() {}

    public static boolean isContinuation(byte value) {
        return value < (byte) 0xC0;
    }

    /** At least eight more bytes must follow the end, and the result may lie among them. */
    public static int nextNonAscii(byte[] bytes, int from, int end) {
        for (int at = from; at < end; at += Long.BYTES) {
            long high = Words.get(bytes, at) & Words.TOPS;
            if (high != 0) {
                return at + (Long.numberOfTrailingZeros(high) >>> 3);
            }
        }
        return end;
    }

    /** At least eight more bytes must follow the end. */
    public static boolean isValid(byte[] bytes, int from, int end) {
        for (int at = nextNonAscii(bytes, from, end); at < end; ) {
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

package dev.pystep.io.parquet;

import dev.pystep.io.Utf8;

/** Checks text, since everything after a source relies on its being valid UTF-8. */
final class TextCheck {
    private TextCheck() {}

    /** Checks the first values of those that were appended without prefixes. */
    static void check(Values values, int count) throws ParquetException {
        byte[] bytes = values.data;
        int end = values.offsets[count];
        int first = Utf8.nextNonAscii(bytes, 0, end);
        if (first < end && !(Utf8.isValid(bytes, first, end) && startAtCharacters(bytes, values.offsets, count))) {
            throw new ParquetException("it has text that is not valid UTF-8");
        }
    }

    private static boolean startAtCharacters(byte[] bytes, int[] offsets, int count) {
        for (int i = 0; i < count && offsets[i] < offsets[count]; i++) {
            if (Utf8.isContinuation(bytes[offsets[i]])) {
                return false;
            }
        }
        return true;
    }
}

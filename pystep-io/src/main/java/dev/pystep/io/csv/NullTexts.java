package dev.pystep.io.csv;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Set;

/** The cells that mean null: an empty one, and those of the option `nulls`. */
final class NullTexts {
    private final byte[][] texts;

    NullTexts(Set<String> texts) {
        this.texts = texts.stream()
                .map(text -> text.getBytes(StandardCharsets.UTF_8))
                .toArray(byte[][]::new);
    }

    boolean has(CsvRecords record, int cell) {
        for (byte[] text : texts) {
            if (Arrays.equals(record.bytes(cell), record.from(cell), record.to(cell), text, 0, text.length)) {
                return true;
            }
        }
        return record.isNull(cell);
    }
}

package dev.pystep.io.csv;

import dev.pystep.io.text.Cells;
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

    /** Adds the record as a row, with a null for each cell that means one. */
    void add(CsvRecords record, Cells cells) {
        record.addTo(cells);
        for (int cell = 0; texts.length > 0 && cell < record.count(); cell++) {
            if (has(record, cell)) {
                cells.setNull(cell);
            }
        }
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

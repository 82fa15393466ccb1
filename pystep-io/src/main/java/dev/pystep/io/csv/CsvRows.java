package dev.pystep.io.csv;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** The rows in a stretch of a file, with blank ones skipped or kept. */
final class CsvRows implements Closeable {
    final CsvRecords records;
    long skippedBlank;

    private final InputStream text;
    private final long start;
    private final long end;
    private final int width;
    private final @Nullable Boolean keepBlank;
    private long blanksOwed;
    private boolean waiting;
    private boolean isBlank;

    /** The stretch starts with a record. It ends with the first one that is not blank and that reaches {@code end}. */
    CsvRows(CsvFile file, long start, long end) throws IOException {
        this.start = start;
        this.end = end;
        text = file.text().open(start);
        records = file.records(text);
        width = file.header().size();
        keepBlank = file.options().keepBlankRows();
    }

    boolean next() throws IOException {
        if (blanksOwed == 0 && !waiting && position() < end) {
            long blanks = 0;
            while ((waiting = records.next()) && records.isBlank(width)) {
                blanks++;
            }
            // In a single column a blank line is how a null is written, but only between values.
            boolean keep = keepBlank != null ? keepBlank : waiting && width == 1;
            blanksOwed = keep ? blanks : 0;
            skippedBlank += keep ? 0 : blanks;
        }
        isBlank = blanksOwed > 0;
        boolean found = isBlank || waiting;
        blanksOwed -= isBlank ? 1 : 0;
        waiting &= isBlank;
        return found;
    }

    /** Whether this is a row of nulls, and not the current record. */
    boolean isBlank() {
        return isBlank;
    }

    /** In the file, after the current record. */
    long position() {
        return start + records.position();
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}

package dev.pystep.io.parquet;

import dev.pystep.io.Batches;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Cuts batches into slices that each come from one row group of the origin, and are small enough for one of the output. */
final class Slicer {
    private static final int MOST_ROWS = 16_384;

    private final RowGrouper grouper;
    private final @Nullable ParquetSource origin;
    private final List<OutputField> fields;
    private long[] numbers = {};
    private int groupIndex = -1;
    private @Nullable InputGroup group;
    private double originBytesPerRow;
    private long lastRow;
    private long rows;
    private boolean inOrder = true;

    /** The origin is null if batches have no lineage. */
    Slicer(List<OutputField> fields, @Nullable ParquetSource origin, RowGrouper grouper) {
        this.fields = fields;
        this.origin = origin;
        this.grouper = grouper;
    }

    /** Whether the rows so far are all of the origin's, each once. */
    boolean hasSameRows() {
        return origin != null && inOrder && rows == origin.rows();
    }

    /** Takes over the batch. */
    void add(VectorSchemaRoot batch) throws IOException {
        SharedBatch shared = new SharedBatch(batch);
        try {
            int count = batch.getRowCount();
            if (origin != null && count > 0) {
                readLineage(batch.getVector(fields.size()), count);
            }
            // Whatever is not encoded is freed at once, since the batch may be held for long.
            for (int i = 0; i < batch.getFieldVectors().size(); i++) {
                if (i >= fields.size() || fields.get(i).isFromOrigin()) {
                    batch.getVector(i).clear();
                }
            }
            double bytesPerRow = Vectors.bytesOf(batch) / (double) Math.max(1, count);
            for (int from = 0; from < count; ) {
                Slice slice = slice(shared, from, count, bytesPerRow);
                grouper.add(slice);
                from += slice.rows();
                rows += slice.rows();
            }
        } finally {
            shared.release();
        }
    }

    private void readLineage(FieldVector lineage, int count) {
        numbers = numbers.length < count ? new long[count] : numbers;
        Vectors.view(lineage.getDataBuffer()).asLongBuffer().get(numbers, 0, count);
    }

    private Slice slice(SharedBatch batch, int from, int end, double bytesPerRow) {
        InputGroup source = origin == null ? null : groupOf(origin, numbers[from]);
        double allBytesPerRow = bytesPerRow + originBytesPerRow;
        int fitting = (int) Math.max(1, Math.min(MOST_ROWS, Batches.MOST_BYTES / allBytesPerRow));
        int count = Math.min(end - from, fitting);
        long first = 0;
        long[] sourceRows = null;
        if (source == null) {
            count = Math.min(count, grouper.room());
        } else {
            count = countBefore(source.firstRow + source.rows, from, count);
            first = numbers[from] - source.firstRow;
            sourceRows = isConsecutive(from, count) ? null : inGroup(from, count, source.firstRow);
            inOrder &= sourceRows == null && numbers[from] == rows;
            lastRow = numbers[from + count - 1];
        }
        long held = (long) (count * bytesPerRow) + (sourceRows == null ? 0 : (long) Long.BYTES * count);
        return new Slice(batch, from, count, source, first, sourceRows, held, (long) (count * allBytesPerRow));
    }

    private InputGroup groupOf(ParquetSource source, long row) {
        if (row < lastRow || row >= source.rows()) {
            throw misplaced(row);
        }
        while (group == null || row >= group.firstRow + group.rows) {
            group = source.groups().get(++groupIndex);
            originBytesPerRow = OutputField.originBytes(fields, group) / (double) group.rows;
        }
        return group;
    }

    private int countBefore(long row, int from, int count) {
        int before = count;
        while (numbers[from + before - 1] >= row) {
            before--;
        }
        return before;
    }

    private boolean isConsecutive(int from, int count) {
        long gaps = 0;
        long signs = 0;
        for (int i = from + 1; i < from + count; i++) {
            long step = numbers[i] - numbers[i - 1];
            gaps |= step ^ 1;
            signs |= step;
        }
        if (signs < 0) {
            throw misplaced(numbers[from]);
        }
        return gaps == 0;
    }

    private long[] inGroup(int from, int count, long firstRow) {
        long[] sourceRows = new long[count];
        for (int i = 0; i < count; i++) {
            sourceRows[i] = numbers[from + i] - firstRow;
        }
        return sourceRows;
    }

    private static IllegalArgumentException misplaced(long row) {
        return new IllegalArgumentException("The lineage at row " + row + " goes backwards or leaves its source");
    }
}

package dev.pystep.io.parquet;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive rows of a batch, which go into the same row group.
 *
 * @param group the origin's row group that they all come from, or null without lineage
 * @param firstRow the number of the first one's source row in that row group
 * @param rowNumbers the same for each of them, or null if those numbers are consecutive
 * @param heldBytes the memory that they take in the batch
 * @param bytes about how large they are with the fields that come from the origin
 */
record Slice(
        SharedBatch batch,
        int from,
        int rows,
        @Nullable InputGroup group,
        long firstRow,
        @SuppressWarnings("ArrayRecordComponent") long @Nullable [] rowNumbers,
        long heldBytes,
        long bytes) {
    /** The origin's row group, if the slices have each of its rows once and nothing else. */
    static @Nullable InputGroup wholeGroup(List<Slice> slices) {
        InputGroup group = slices.get(0).group;
        long next = 0;
        for (Slice slice : slices) {
            if (slice.group != group || !slice.isConsecutiveFrom(next)) {
                return null;
            }
            next += slice.rows;
        }
        return group != null && next == group.rows ? group : null;
    }

    boolean isConsecutiveFrom(long row) {
        return rowNumbers == null && firstRow == row;
    }

    long[] sourceRows() {
        if (rowNumbers != null) {
            return rowNumbers;
        }
        long[] numbers = new long[rows];
        count(numbers, firstRow, rows);
        return numbers;
    }

    /** Fills the start of the array with consecutive row numbers. */
    static void count(long[] numbers, long first, int rows) {
        for (int i = 0; i < rows; i++) {
            numbers[i] = first + i;
        }
    }
}

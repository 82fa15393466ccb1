package dev.pystep.io.parquet;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides which rows make a row group of the output. Rows that may yet turn out to be a whole row group of the origin are held back,
 * since its chunks can then be copied. All others are collected until there are enough.
 */
final class RowGrouper implements AutoCloseable {
    static final int ROWS = 122_880;
    static final long BYTES = 64 << 20;

    /** Smaller row groups of the origin are joined, since they make a file slow to read, unless their values are large. */
    private static final int FEWEST_COPIED_ROWS = 10_000;

    private static final long FEWEST_COPIED_BYTES = 4 << 20;

    /** Takes the slices of each row group, and retains their batches if it needs them after it returns. */
    interface Consumer {
        void accept(List<Slice> rowGroup) throws IOException;
    }

    private final Consumer consumer;
    private final boolean mayCopy;
    private final List<Slice> collected = new ArrayList<>();
    private long collectedRows;
    private long collectedBytes;

    /** The origin's row group that the last slice came from. */
    private @Nullable InputGroup group;

    private boolean mayBeWhole;
    private final Deque<Slice> held = new ArrayDeque<>();
    private long heldRows;
    private long heldBytes;

    RowGrouper(boolean mayCopy, Consumer consumer) {
        this.mayCopy = mayCopy;
        this.consumer = consumer;
    }

    /** How many more rows the current row group takes, if they have no lineage. */
    int room() {
        return (int) (ROWS - collectedRows);
    }

    void add(Slice slice) throws IOException {
        if (slice.group() != group) {
            endGroup();
            group = slice.group();
            mayBeWhole = mayCopy;
            heldRows = 0;
            heldBytes = 0;
        }
        mayBeWhole &= slice.isConsecutiveFrom(heldRows) && heldBytes <= BYTES;
        slice.batch().retain();
        held.add(slice);
        heldRows += slice.rows();
        heldBytes += slice.heldBytes();
        if (!mayBeWhole) {
            collectHeld();
        }
    }

    private void endGroup() throws IOException {
        long bytes = 0;
        for (Slice slice : held) {
            bytes += slice.bytes();
        }
        if (mayBeWhole
                && group != null
                && heldRows == group.rows
                && (heldRows >= FEWEST_COPIED_ROWS || bytes >= FEWEST_COPIED_BYTES)) {
            flush();
            collected.addAll(held);
            held.clear();
            flush();
        } else {
            collectHeld();
            if (collectedRows >= ROWS * 3 / 4) {
                flush();
            }
        }
    }

    private void collectHeld() throws IOException {
        // With lineage it is cheapest to end where the origin's row group does, so that no page is decompressed twice.
        int mostRows = group == null ? ROWS : ROWS * 5 / 4;
        for (Slice slice; (slice = held.poll()) != null; ) {
            collected.add(slice);
            collectedRows += slice.rows();
            collectedBytes += slice.bytes();
            if (collectedRows >= mostRows || collectedBytes >= BYTES) {
                flush();
            }
        }
    }

    private void flush() throws IOException {
        if (!collected.isEmpty()) {
            consumer.accept(List.copyOf(collected));
        }
        release(collected);
        collectedRows = 0;
        collectedBytes = 0;
    }

    void finish() throws IOException {
        endGroup();
        flush();
    }

    private static void release(Collection<Slice> slices) {
        for (Slice slice : slices) {
            slice.batch().release();
        }
        slices.clear();
    }

    @Override
    public void close() {
        release(collected);
        release(held);
    }
}

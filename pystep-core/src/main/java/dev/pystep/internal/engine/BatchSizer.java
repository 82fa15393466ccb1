package dev.pystep.internal.engine;

import dev.pystep.Mode;
import dev.pystep.Structure;

/**
 * Chooses how many rows a worker gets at once: one at first, so that a few slow rows spread over all workers, and then
 * as many as fit a short time and a modest size. Any thread may use it.
 */
final class BatchSizer {
    private static final int MAX_ROWS = 65_536;
    private static final long BYTES = 8 << 20;
    private static final int GROWTH = 16;
    /** A batch ends with its slowest row, so one of rows that overlap should be long beside that. */
    private static final int WAVES = 16;

    private final int limit;
    private final int concurrency;
    private final int workers;
    private final long targetNanos;
    private long rows = 1;
    private boolean anyCut;

    BatchSizer(StepWorkers.Loaded step) {
        StepSpec spec = step.plan().spec();
        concurrency = step.concurrency();
        workers = step.size();
        // The size of chunks is the script's business, and not that of a message.
        limit = spec.batchSize() == StepSpec.AUTO || spec.structure() == Structure.CHUNKS ? MAX_ROWS : spec.batchSize();
        // Frames cost some milliseconds for each message, however few its rows.
        targetNanos = spec.mode() == Mode.PARTITION ? 400_000_000 : 50_000_000;
    }

    /** How many to take from what is left of a batch, so that its last share is no crumb. */
    synchronized int next(int left, long bytesPerRow) {
        long most = Math.max(1, Math.min(rows, BYTES / Math.max(1, bytesPerRow)));
        long shares = (left + most - 1) / most;
        return (int) ((left + shares - 1) / shares);
    }

    boolean overlaps() {
        return concurrency > 1;
    }

    /** For rows that overlap: whole waves of them, and fewer near the end, so that the workers finish together. */
    synchronized int waves(long left, long fitting, boolean now) {
        // The other workers may have to wait for the first batch, so that one is short.
        long share =
                Math.min(Math.max(rows, (long) (anyCut ? WAVES : 1) * concurrency), (left + workers - 1) / workers);
        long wanted = Math.min((share + concurrency - 1) / concurrency * concurrency, Math.min(limit, fitting));
        return (int) (left >= wanted ? wanted : now ? left : 0);
    }

    synchronized void noteCut() {
        anyCut = true;
    }

    synchronized int rows() {
        return (int) rows;
    }

    synchronized void observe(int done, long nanos, long resultBytes) {
        long fitting = Math.min(done * targetNanos / Math.max(1, nanos), done * BYTES / Math.max(1, resultBytes));
        long grown = Math.max(rows, (long) done * GROWTH);
        rows = Math.max(1, Math.min(limit, Math.min(fitting, grown)));
    }
}

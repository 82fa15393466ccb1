package dev.pystep.internal.engine;

/**
 * Chooses how many rows a worker gets at once: one at first, so that a few slow rows spread over all workers, and then
 * as many as fit a short time and a modest size. Any thread may use it.
 */
final class BatchSizer {
    private static final int MAX_ROWS = 16_384;
    private static final long NANOS = 50_000_000;
    private static final long BYTES = 8 << 20;
    private static final int GROWTH = 16;

    private final int limit;
    private long rows = 1;

    BatchSizer(int batchSize) {
        limit = batchSize == StepSpec.AUTO ? MAX_ROWS : batchSize;
    }

    /** How many to take from what is left of a batch, so that its last share is no crumb. */
    synchronized int next(int left, long bytesPerRow) {
        long most = Math.max(1, Math.min(rows, BYTES / Math.max(1, bytesPerRow)));
        long shares = (left + most - 1) / most;
        return (int) ((left + shares - 1) / shares);
    }

    synchronized void observe(int done, long nanos, long resultBytes) {
        long fitting = Math.min(done * NANOS / Math.max(1, nanos), done * BYTES / Math.max(1, resultBytes));
        long grown = Math.max(rows, (long) done * GROWTH);
        rows = Math.max(1, Math.min(limit, Math.min(fitting, grown)));
    }
}

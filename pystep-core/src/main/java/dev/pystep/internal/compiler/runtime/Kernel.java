package dev.pystep.internal.compiler.runtime;

import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** What a compiled script extends: one pass over the rows of one batch. */
@SuppressWarnings("NullAway.Init") // The generated subclass has no constructor, so start() sets the fields.
public abstract class Kernel {
    private static final int MOST_RESULTS_OF_A_ROW = 100_000;
    private static final int FULL_RESULTS = 65_536;
    private static final long FULL_BYTES = 8 << 20;

    /**
     * When a pass must leave off.
     *
     * @param nanos for the loops of one row. Then it goes to CPython, which can time it out, and the pass ends
     * @param cancelled ends the pass
     */
    public record Limits(long nanos, AtomicBoolean cancelled) {}

    protected Input[] inputs;
    protected Sink[] sinks;
    protected @Nullable Object[] constants;
    protected ConstantTable[] tables;
    protected Characters characters;
    private Limits limits;
    private long turns;
    private long rowBegan;
    private boolean overdue;
    private int[] sources = {};
    private int results;
    private int resultsBefore;
    private int rowsToCheck;
    private final BitSet fallbacks = new BitSet();
    private final BitSet witnesses = new BitSet();
    private boolean probes;

    /** Whether the probes still keep their values, and so each result needs a place of its own. */
    private boolean keeps;

    public final void start(
            Input[] inputs,
            Sink[] sinks,
            @Nullable Object[] constants,
            ConstantTable[] tables,
            Characters characters,
            Limits limits) {
        this.inputs = inputs;
        this.sinks = sinks;
        this.constants = constants;
        this.tables = tables;
        this.characters = characters;
        this.limits = limits;

        bind();
    }

    protected abstract void bind();

    protected abstract int rows(int first, int end);

    /** Runs all rows into {@link Probe}s, for their {@link #witnesses}. False if the pass has ended early. */
    public final boolean probe(int rows) {
        probes = keeps = true;
        return run(0, rows) == rows;
    }

    /** Runs rows until there are results enough for one piece, and gives the row after the last. */
    public final int run(int first, int end) {
        grow(Math.max(16, end - first));
        return rows(first, end);
    }

    private void grow(int capacity) {
        sources = Arrays.copyOf(sources, capacity);
        for (Sink sink : sinks) {
            sink.reserve(capacity);
        }
    }

    /** Whether to go on with the next row. */
    protected final boolean begin() {
        resultsBefore = results;
        turns = 0;
        return --rowsToCheck > 0 || hasRoom();
    }

    private boolean hasRoom() {
        long bytes = bytes();
        // Small results are not worth a look at each row.
        rowsToCheck = bytes < 1024L * results ? 16 : 0;
        boolean isFull = results >= FULL_RESULTS || bytes >= FULL_BYTES;
        if (isFull && probes) {
            stopKeeping();
        }
        return (probes || !isFull) && !overdue && !limits.cancelled.get();
    }

    private void stopKeeping() {
        keeps = false;
        results = resultsBefore = 0;
        for (Sink sink : sinks) {
            ((Probe) sink).stopKeeping();
        }
    }

    public final boolean hasKeptAll() {
        return keeps;
    }

    private long bytes() {
        long bytes = 0;
        for (Sink sink : sinks) {
            bytes += sink.textBytes(results);
        }
        return bytes;
    }

    protected final boolean turn() {
        if ((++turns & 31) == 0) {
            checkTime();
        }
        return true;
    }

    private void checkTime() {
        long now = System.nanoTime();
        rowBegan = turns == 32 ? now : rowBegan;
        overdue = now - rowBegan > limits.nanos || limits.cancelled.get();
        rowsToCheck = overdue ? 0 : rowsToCheck;
        Fallback.unless(!overdue);
    }

    /** The place of a further result of this row. */
    protected final int next(int row) {
        if (results > resultsBefore) {
            Fallback.unless(results - resultsBefore < MOST_RESULTS_OF_A_ROW && bytes() < 8 * FULL_BYTES);
        }
        if (results == sources.length) {
            grow(2 * results);
        }
        sources[results] = row;
        return results++;
    }

    protected final void done(int row) {
        if (probes) {
            settle(row, true);
        }
    }

    protected final void fellBack(int row) {
        results = resultsBefore;
        fallbacks.set(row);
        if (probes) {
            settle(row, false);
            stopKeeping();
        }
    }

    private void settle(int row, boolean counts) {
        for (Sink sink : sinks) {
            if (((Probe) sink).isNews(counts)) {
                witnesses.set(row);
            }
        }
        if (results > resultsBefore && witnesses.isEmpty()) {
            witnesses.set(row);
        }
        results = keeps ? results : 0;
    }

    public final int results() {
        return results;
    }

    /** The row of each result, and perhaps more. */
    public final int[] sources() {
        return sources;
    }

    public final BitSet fallbacks() {
        return fallbacks;
    }

    /** The rows that were the first to give a result, or to give a field a value of some class. */
    public final BitSet witnesses() {
        return witnesses;
    }
}

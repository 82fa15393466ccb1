package dev.pystep.internal.engine;

import dev.pystep.Mode;
import dev.pystep.spi.columns.Interleave;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.Vectors;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** The rows that a host has pushed and no worker has yet been given, and where they are cut into slices. */
final class Backlog implements AutoCloseable {
    /** Of a batch that a script is handed, and of one slice of a partition. */
    private static final long MOST_BYTES = 64 << 20;
    /** A longer partition goes to its worker in several slices. */
    private static final int MOST_PARTITION_ROWS = 65_536;

    private final StepPlan plan;
    private final BufferAllocator allocator;
    private final BatchSizer sizer;
    private final KeyOrder keys;
    private final Deque<VectorSchemaRoot> batches = new ArrayDeque<>();
    /** For each partition whose end is known and not yet cut, the input's rows up to there. */
    private final Deque<Long> ends = new ArrayDeque<>();

    private int takenOfFirst;
    private long added;
    private long taken;
    private boolean inPartition;
    private boolean finished;
    /** Mode table is called once, with no row. */
    private boolean owesCall;

    Backlog(StepPlan plan, BufferAllocator allocator, BatchSizer sizer) {
        this.plan = plan;
        this.allocator = allocator;
        this.sizer = sizer;
        keys = new KeyOrder(plan, allocator);
        owesCall = plan.spec().mode() == Mode.TABLE;
    }

    void add(VectorSchemaRoot batch) {
        int rows = batch.getRowCount();
        if (rows > 0) {
            keys.scan(batch, added, finished || added == 0, ends::add);
            finished = false;
            batches.add(
                    Vectors.build(plan.schema(), rows, allocator, (i, to) -> Vectors.share(batch.getVector(i), to)));
            added += rows;
        }
        // Else a host that refills its vectors would write into buffers that are still to be read.
        batch.clear();
    }

    long added() {
        return added;
    }

    /** Ends the last partition. Any rows that follow start afresh, with any key. */
    void finish() {
        if (!finished && added > taken && plan.spec().isPartitioned()) {
            ends.add(added);
        }
        finished = true;
    }

    /** Whether there are rows enough for a slice. */
    boolean isReady() {
        return owesCall || nextLength(finished) > 0;
    }

    /** With {@code now}, a short slice is better than waiting for more rows. */
    private int nextLength(boolean now) {
        if (batches.isEmpty()) {
            return 0;
        }
        VectorSchemaRoot first = batches.getFirst();
        long bytesPerRow = 1 + Vectors.bytesOf(first) / first.getRowCount();
        long fitting = Math.max(1, MOST_BYTES / bytesPerRow);
        if (plan.spec().isPartitioned()) {
            return wholePartitions(Math.min(MOST_PARTITION_ROWS, fitting), now);
        }
        if (plan.spec().isVectorized()) {
            long wanted = Math.min(plan.spec().visibleBatchSize(), fitting);
            return (int) (added - taken >= wanted ? wanted : now ? added - taken : 0);
        }
        return sizer.overlaps()
                ? sizer.waves(added - taken, fitting, now)
                : sizer.next(first.getRowCount() - takenOfFirst, bytesPerRow);
    }

    /** A slice that ends within a partition binds the next to the same worker, so that is the last resort. */
    private int wholePartitions(long most, boolean now) {
        // Whether the last row ends its partition shows only with the next.
        long known = added - taken - (finished ? 0 : 1);
        long wanted = Math.min(sizer.rows(), most);
        if (known < wanted && !now) {
            return 0;
        }
        long length = 0;
        for (long end : ends) {
            if (end - taken > (length == 0 ? most : wanted)) {
                break;
            }
            length = end - taken;
        }
        return (int) (length > 0 ? length : known >= most || now ? Math.min(known, most) : 0);
    }

    /** Null if there is none to cut. Workers move the sizer meanwhile, so {@link #isReady} promises nothing. */
    @Nullable
    Slice cut(boolean flushing) {
        if (owesCall) {
            owesCall = false;
            return new Slice(VectorSchemaRoot.create(plan.schema(), allocator), 1, List.of(0), false, false);
        }
        int length = nextLength(flushing || finished);
        if (length == 0) {
            return null;
        }
        List<Integer> calls = new ArrayList<>(plan.spec().isVectorized() ? List.of(length) : List.of());
        while (!ends.isEmpty() && ends.getFirst() <= taken + length) {
            calls.add((int) (ends.removeFirst() - taken));
        }
        boolean continues = inPartition;
        inPartition = plan.spec().isPartitioned() && (calls.isEmpty() || calls.get(calls.size() - 1) < length);
        Slice slice = new Slice(take(length), plan.spec().isSplit() ? 0 : taken + 1, calls, continues, inPartition);
        taken += length;
        sizer.noteCut();
        return slice;
    }

    private VectorSchemaRoot take(int length) {
        RowSelection runs = new RowSelection();
        List<VectorSchemaRoot> sources = new ArrayList<>();
        for (VectorSchemaRoot batch : batches) {
            int from = sources.isEmpty() ? takenOfFirst : 0;
            if (runs.rows() < length) {
                runs.add(sources.size(), from, Math.min(batch.getRowCount() - from, length - runs.rows()));
                sources.add(batch);
            }
        }
        VectorSchemaRoot rows = Vectors.build(
                plan.schema(),
                length,
                allocator,
                (i, to) -> Interleave.copy(
                        sources.stream().map(batch -> batch.getVector(i)).toList(), runs, to));
        takenOfFirst += length;
        while (!batches.isEmpty() && takenOfFirst >= batches.getFirst().getRowCount()) {
            takenOfFirst -= batches.getFirst().getRowCount();
            batches.removeFirst().close();
        }
        return rows;
    }

    @Override
    public void close() {
        keys.close();
        batches.forEach(VectorSchemaRoot::close);
        batches.clear();
    }
}

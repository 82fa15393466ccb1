package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.SplitStep;
import dev.pystep.StepListener;
import dev.pystep.StepStats;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.WorkerDied;
import dev.pystep.spi.util.Json;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Runs a step over batches: cuts the input into tasks, keeps a window of them with the workers, and takes their
 * answers in order. With inferred types every task passes the window twice: to be drafted, and then to be settled.
 */
public final class Engine implements SplitStep.Run {
    private record InFlight(Slice slice, Task task) {}

    private final StepWorkers.Loaded step;
    private final StepPlan plan;
    private final BufferAllocator allocator;
    private final StepListener listener;
    private final BatchSizer sizer;
    private final Backlog backlog;
    private final WorkerPool pool;
    private final Compilation compilation;
    private final FailedRows failedRows;
    private final OpenCall openCall;
    /** Else a partition's results stream out, since its failure would end the run anyway. */
    private final boolean holdsCalls;

    private final Deque<InFlight> window = new ArrayDeque<>();
    private final List<String> notes = new ArrayList<>();
    private final long start = System.nanoTime();
    private ErrorCount errors;
    private @Nullable Drafts drafts;
    private @Nullable Output output;
    private @Nullable PystepException rowFailure;
    private long expected;
    private long tasks;
    private long rowsIn;
    private long rowsOut;

    private boolean flushing;
    private boolean shareEnded;
    private boolean finished;
    private boolean closed;

    public Engine(StepWorkers.Loaded step, BufferAllocator allocator, StepListener listener) {
        this.step = step;
        this.allocator = allocator;
        this.listener = listener;
        plan = step.plan();
        output = plan.declaredOutput();
        rowsIn = plan.spec().mode() == Mode.TABLE ? step.tables().rows() : 0;
        errors = new ErrorCount(plan.spec());
        failedRows = new FailedRows(plan, allocator, listener);
        if (plan.spec().errors().diverts()) {
            try {
                failedRows.announce();
            } catch (RuntimeException e) {
                step.workers().first().abort();
                throw e;
            }
        }
        openCall = new OpenCall(plan.schema(), allocator);
        holdsCalls = plan.spec().errors().recovers()
                || (plan.spec().mode() != Mode.PARTITION && plan.spec().mode() != Mode.TABLE);
        sizer = new BatchSizer(step);
        backlog = new Backlog(plan, allocator, sizer);
        compilation = new Compilation(step);
        pool = new WorkerPool(step, sizer, compilation);
    }

    @Override
    public @Nullable Schema schema() {
        return output == null ? null : output.schema();
    }

    @Override
    public void expect(long rows) {
        expected = rows;
    }

    @Override
    public void push(VectorSchemaRoot batch) {
        if (finished || closed) {
            throw new IllegalStateException("The run's input has ended");
        }
        if (!batch.getSchema().getFields().equals(plan.schema().getFields())) {
            throw new IllegalArgumentException("A batch has " + batch.getSchema() + ", not the run's " + plan.schema());
        }
        backlog.add(batch);
        flushing = false;
        fillWindow();
    }

    @Override
    public void flush() {
        flushing = true;
    }

    @Override
    public void finish() {
        finished = true;
        backlog.finish();
    }

    @Override
    public void endShare() {
        backlog.finish();
        flush();
        shareEnded = true;
    }

    @Override
    public SplitStep.Tally takeTally() {
        String note = compilation.rows() == 0 ? compilation.note().orElse(null) : null;
        SplitStep.Tally tally =
                new SplitStep.Tally(rowsIn, rowsOut, errors.rows(), compilation.takeRows(), errors.first(), note);
        rowsIn = 0;
        rowsOut = 0;
        errors = new ErrorCount(plan.spec());
        return tally;
    }

    @Override
    public @Nullable VectorSchemaRoot poll() {
        try {
            return nextResults();
        } catch (RuntimeException e) {
            pool.fail(e);
            throw e;
        }
    }

    private @Nullable VectorSchemaRoot nextResults() {
        while (true) {
            if (rowFailure != null) {
                throw rowFailure;
            }
            pool.throwIfFailed();
            fillWindow();
            VectorSchemaRoot results = null;
            Spool.Entry released = openCall.release();
            InFlight oldest = window.peek();
            if (released != null) {
                try (Slice slice = released.slice()) {
                    results = accept(released.piece(), slice);
                }
            } else if (oldest != null) {
                boolean more = backlog.isReady();
                boolean wait = finished || flushing || more;
                Piece piece = answer(oldest.task, oldest.slice, () -> wait && !(more && pool.wants(window.size())));
                if (piece == null && !wait) {
                    return null;
                }
                results = piece == null ? null : take(piece, oldest.slice);
            } else if (shareEnded) {
                // The host commits a share's rows without waiting for the run's end.
                shareEnded = false;
                pool.checkState();
            } else if (!finished) {
                return null;
            } else if (output == null) {
                errors.checkShare(rowsIn);
                output = infer();
            } else {
                if (!plan.spec().isSplit()) {
                    errors.checkShare(rowsIn);
                }
                pool.finish();
                return null;
            }
            if (results != null) {
                return results;
            }
        }
    }

    private @Nullable Piece answer(Task task, @Nullable Slice slice, BooleanSupplier wait) {
        try {
            return pool.answer(task, wait);
        } catch (WorkerDied died) {
            long row = slice == null ? 0 : slice.numberOf(died.row());
            if (slice != null && row > 0) {
                rowsIn = Math.max(rowsIn, slice.firstRow() + died.row());
                errors.addFatal();
            }
            throw new PystepException(
                    PystepException.Code.SCRIPT,
                    step.lastFailure(died).at(plan.spec().name(), row));
        }
    }

    private void fillWindow() {
        while (pool.wants(window.size())) {
            Slice slice = backlog.cut(flushing);
            Spool.Entry draft = slice == null && output != null && drafts != null ? drafts.next() : null;
            if (slice != null) {
                boolean compiled = compilation.wants(Math.max(expected, backlog.added()));
                submit(
                        slice,
                        Message.Kind.BATCH,
                        List.of(),
                        step.crossing(),
                        compiled ? new CompiledBatch.Order(step.crossing(), output, null) : null);
            } else if (draft != null && output != null && draft.piece().isProbe()) {
                List<Integer> columns = Stream.concat(step.crossing().stream(), output.retyped().stream())
                        .distinct()
                        .sorted()
                        .toList();
                submit(
                        draft.slice(),
                        Message.Kind.RERUN,
                        List.of(output.description()),
                        columns,
                        new CompiledBatch.Order(columns, output, draft.piece().keptResults()));
            } else if (draft != null && output != null) {
                Piece piece = draft.piece();
                submit(
                        draft.slice(),
                        Message.Kind.SETTLE,
                        List.of(output.description(), piece.head(), piece.failuresPart(), piece.draft()),
                        output.retyped(),
                        null);
            } else {
                return;
            }
        }
    }

    private void submit(
            Slice slice,
            Message.Kind kind,
            List<ByteBuffer> leading,
            List<Integer> columns,
            CompiledBatch.@Nullable Order order) {
        try {
            Message request = new Message(
                    kind, slice.parts(leading, columns, plan.batchTypes(), step.asArrow() || order != null));
            window.add(new InFlight(slice, new Task(request, tasks++, slice, order)));
        } catch (RuntimeException e) {
            slice.close();
            throw e;
        }
        pool.submit(window.getLast().task);
    }

    /** The next piece of the oldest task. */
    private @Nullable VectorSchemaRoot take(Piece piece, Slice slice) {
        if (!isSettling()) {
            rowsIn += piece.end() - piece.start();
        }
        try {
            boolean held = holdsCalls && openCall.holds(piece, slice);
            if (held) {
                listener.progress(stats(Optional.empty()));
            }
            return held ? null : accept(piece, slice);
        } finally {
            if (piece.isLast()) {
                window.removeFirst().slice.close();
            }
        }
    }

    private boolean isSettling() {
        return output != null && drafts != null;
    }

    /** The piece's rows; null if it has none, or if they have to wait for their types. */
    private @Nullable VectorSchemaRoot accept(Piece piece, Slice slice) {
        ErrorPolicy policy = plan.spec().errors();
        for (int i = 0; i < piece.failures().size() && rowFailure == null; i++) {
            rowFailure = errors.add(piece.failures().get(i), slice, isSettling());
        }
        if (rowFailure != null && policy.goesOn()) {
            return null;
        }
        boolean keepsFailed = policy.column() != null && piece.failedRows() > 0;
        if (output == null) {
            drafts().add(piece, slice);
        } else {
            rowsOut += piece.results() + (keepsFailed ? piece.failedRows() : 0L);
            if (policy.diverts() && piece.failedRows() > 0) {
                failedRows.divert(piece, slice);
            }
        }
        listener.progress(stats(Optional.empty()));
        if (output == null || (piece.results() == 0 && !keepsFailed)) {
            return null;
        }
        VectorSchemaRoot results = output.join(piece, slice.rows(), allocator);
        return keepsFailed ? failedRows.merge(results, output, piece, slice) : results;
    }

    private Drafts drafts() {
        if (drafts == null) {
            drafts = new Drafts(plan.schema(), allocator);
        }
        return drafts;
    }

    private Output infer() {
        Task task = new Task(drafts().question(), tasks++, null, null);
        pool.submit(task);
        JsonNode reply = Json.parse(
                Objects.requireNonNull(answer(task, null, () -> true)).evidence());
        reply.path("notes").forEach(note -> notes.add(note.asText()));
        return plan.inferredOutput(reply.path("fields"), drafts().anyResult(), errors.rows() > 0);
    }

    @Override
    public Set<String> unchangedFields() {
        return output == null ? Set.of() : output.unchanged();
    }

    @Override
    public void cancel() {
        pool.fail(PystepException.cancelled());
    }

    @Override
    public StepStats stats() {
        return stats(compilation.note());
    }

    /** Progress reports pass no note on compiled rows, since formatting one for each batch takes time. */
    private StepStats stats(Optional<String> compiled) {
        Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
        List<String> all = Stream.of(
                        step.independence().note().stream(), notes.stream(), compiled.stream(), errors.note().stream())
                .flatMap(each -> each)
                .toList();
        return new StepStats(
                plan.spec().name(), rowsIn, rowsOut, errors.rows(), pool.started(), compilation.rows(), elapsed, all);
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        pool.close();
        backlog.close();
        openCall.close();
        window.forEach(each -> each.slice.close());
        window.clear();
        if (drafts != null) {
            drafts.close();
        }
        listener.progress(stats());
    }
}

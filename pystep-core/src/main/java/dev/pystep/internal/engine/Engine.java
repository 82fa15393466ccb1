package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.StepListener;
import dev.pystep.StepRun;
import dev.pystep.StepStats;
import dev.pystep.internal.worker.Json;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.Worker;
import dev.pystep.internal.worker.WorkerDied;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Runs a step over batches: cuts the input into tasks, keeps a window of them with the workers, and takes their
 * answers in order. With inferred types every task passes the window twice: to be drafted, and then to be settled.
 */
public final class Engine implements StepRun {
    private record InFlight(Slice slice, Task task) {}

    private final StepWorkers.Loaded step;
    private final Plan plan;
    private final BufferAllocator allocator;
    private final StepListener listener;
    private final BatchSizer sizer;
    private final Backlog backlog;
    private final Pool pool;
    private final Deque<InFlight> window = new ArrayDeque<>();
    private final List<String> notes = new ArrayList<>();
    private final long start = System.nanoTime();
    private @Nullable Drafts drafts;
    private @Nullable Output output;
    private @Nullable PystepException rowFailure;
    private long tasks;
    private long rowsIn;
    private long rowsOut;
    private long rowsFailed;
    private boolean flushing;
    private boolean finished;
    private boolean closed;

    public Engine(StepWorkers.Loaded step, BufferAllocator allocator, StepListener listener) {
        this.step = step;
        this.allocator = allocator;
        this.listener = listener;
        plan = step.plan();
        output = plan.declaredOutput();
        rowsIn = plan.spec().mode() == Mode.TABLE ? step.tables().rows() : 0;
        sizer = new BatchSizer(plan.spec());
        backlog = new Backlog(plan, allocator, sizer);
        pool = new Pool(step, sizer);
        if (plan.spec().workers() == StepSpec.AUTO
                && step.whySequential() != null
                && plan.spec().mode() != Mode.TABLE) {
            notes.add("one worker, since " + step.whySequential() + ". If rows are independent, set `workers`");
        }
    }

    @Override
    public @Nullable Schema schema() {
        return output == null ? null : output.schema();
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
            InFlight oldest = window.peek();
            if (oldest == null && finished && output == null) {
                output = infer();
            } else if (oldest == null) {
                if (finished) {
                    pool.finish();
                }
                return null;
            } else {
                Message answer = answer(oldest.task, oldest.slice, finished || flushing || backlog.isReady());
                if (answer == null) {
                    return null;
                }
                VectorSchemaRoot results = accept(oldest, new Piece(answer));
                if (results != null) {
                    return results;
                }
            }
        }
    }

    private @Nullable Message answer(Task task, @Nullable Slice slice, boolean wait) {
        try {
            return pool.answer(task, wait);
        } catch (WorkerDied died) {
            throw step.workers().death(died, slice == null ? 0 : failedAt(slice, died.row()));
        }
    }

    /** Counts a failed row, and gives its number. */
    private long failedAt(Slice slice, int row) {
        long number = slice.numberOf(row);
        if (number > 0) {
            rowsFailed = 1;
            rowsIn = Math.max(rowsIn, slice.firstRow() + row);
        }
        return number;
    }

    /** Two tasks a worker: the one it has, and one that is ready for it. The rest absorbs a host's pauses. */
    private void fillWindow() {
        while (window.size() < 2 * pool.size() + 2) {
            Slice slice = backlog.cut(flushing);
            if (slice != null) {
                submit(slice, Message.Kind.BATCH, List.of(), step.crossing());
            } else if (output != null && drafts != null && !drafts.isEmpty()) {
                Drafts.Draft draft = drafts.next(plan.schema(), allocator);
                List<ByteBuffer> leading = List.of(output.description(), draft.head(), draft.values());
                submit(draft.slice(), Message.Kind.SETTLE, leading, output.retyped());
            } else {
                return;
            }
        }
    }

    private void submit(Slice slice, Message.Kind kind, List<ByteBuffer> leading, List<Integer> columns) {
        try {
            Message request = new Message(kind, slice.parts(leading, columns, plan.input(), step.asArrow()));
            window.add(new InFlight(slice, new Task(request, tasks++, slice)));
        } catch (RuntimeException e) {
            slice.close();
            throw e;
        }
        pool.submit(window.getLast().task);
    }

    /** The piece's rows; null if it has none, or if they have to wait for their types. */
    private @Nullable VectorSchemaRoot accept(InFlight oldest, Piece piece) {
        if (oldest.task.kind == Message.Kind.BATCH) {
            rowsIn += piece.end() - piece.start();
        }
        if (piece.failed()) {
            rowFailure = step.workers().failure(piece.failure(), failedAt(oldest.slice, piece.end()));
        }
        if (output != null) {
            rowsOut += piece.results();
        }
        listener.progress(stats());
        VectorSchemaRoot results = null;
        if (piece.results() > 0 && output != null) {
            results = output.join(piece, oldest.slice.rows(), allocator);
        } else if (output == null) {
            drafts().add(piece, oldest.slice);
        }
        if (oldest.task.endsWith(piece.message())) {
            window.removeFirst().slice.close();
        }
        return results;
    }

    private Drafts drafts() {
        if (drafts == null) {
            drafts = new Drafts();
        }
        return drafts;
    }

    private Output infer() {
        Task task = new Task(drafts().rewind(), tasks++, null);
        pool.submit(task);
        JsonNode reply = Json.parse(
                Objects.requireNonNull(answer(task, null, true)).parts().get(0));
        reply.path("notes").forEach(note -> notes.add(note.asText()));
        return plan.inferredOutput(reply.path("fields"), !drafts().isEmpty());
    }

    @Override
    public void cancel() {
        pool.fail(Worker.cancelled());
    }

    @Override
    public StepStats stats() {
        Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
        return new StepStats(plan.spec().name(), rowsIn, rowsOut, rowsFailed, pool.started(), elapsed, notes);
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        pool.close();
        backlog.close();
        window.forEach(each -> each.slice.close());
        window.clear();
        if (drafts != null) {
            drafts.close();
        }
        listener.progress(stats());
    }
}

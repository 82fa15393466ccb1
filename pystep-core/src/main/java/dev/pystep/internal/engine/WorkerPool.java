package dev.pystep.internal.engine;

import dev.pystep.PystepException;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.Worker;
import dev.pystep.internal.worker.WorkerDied;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The workers of one run. Each has a thread that takes tasks from one queue, in order, and that touches no Arrow
 * memory. This object's lock guards all state, that of its tasks too.
 */
final class WorkerPool implements AutoCloseable {
    /** A worker waits with further answers to a task until the host has taken one of these. */
    private static final int ANSWERS_AHEAD = 2;

    private static final long FEW_BYTES = 32 << 20;
    private static final long MOST_BYTES = 256 << 20;
    // Under `workers: auto`, a small job is done before a second worker could have started.
    private static final long ROWS_FOR_ONE = 10_000;
    private static final long NANOS_FOR_ONE = 30_000_000;

    private final StepWorkers.Loaded step;
    private final BatchSizer sizer;
    private final Compilation compilation;
    private final int size;
    private final Deque<Task> queue = new ArrayDeque<>();
    private final List<Worker> started = new ArrayList<>();
    private long rowsSubmitted;
    private int threads;
    /** The bytes of the rows and answers of the tasks that the host is not done with. */
    private long held;

    private volatile boolean wide;

    /** Whether the host waits for {@link #checkState}. */
    private boolean checking;
    /** The first task that ends the run. No later one starts: its rows would be called for nothing. */
    private long haltedAt = Long.MAX_VALUE;

    private boolean ending;
    private @Nullable RuntimeException failure;

    WorkerPool(StepWorkers.Loaded step, BatchSizer sizer, Compilation compilation) {
        this.compilation = compilation;
        this.step = step;
        this.sizer = sizer;
        int asked = step.plan().spec().workers();
        size = step.size();
        wide = asked != StepSpec.AUTO;
        started.add(step.workers().first());
        threads = size;
        for (int i = 0; i < size; i++) {
            boolean first = i == 0;
            Thread thread = new Thread(() -> run(first), "pystep-worker-" + i);
            thread.setDaemon(true);
            thread.start();
        }
    }

    int size() {
        return size;
    }

    synchronized int started() {
        return wide && !step.independence().needsOneWorker() ? size : 1;
    }

    synchronized void submit(Task task) {
        queue.add(task);
        rowsSubmitted += task.rows;
        held += task.bytes;
        wide |= rowsSubmitted > ROWS_FOR_ONE;
        notifyAll();
    }

    /**
     * Whether to submit a further task while the host holds so many. Two a worker are enough, and a few more absorb the host's
     * pauses; but one slow task must not leave the other workers idle.
     */
    synchronized boolean wants(int tasks) {
        if (tasks < 2 * size + 2) {
            return tasks < 2 || held < MOST_BYTES;
        }
        return size > 1 && queue.isEmpty() && held < FEW_BYTES && tasks < 256 * size;
    }

    /** The task's next answer; null if there is none by the time that the caller would rather not wait. */
    synchronized @Nullable Piece answer(Task task, BooleanSupplier wait) throws WorkerDied {
        while (failure == null
                && task.answers.isEmpty()
                && task.failure == null
                && task.death == null
                && wait.getAsBoolean()) {
            await(0);
        }
        throwIfFailed();
        if (task.answers.isEmpty() && task.failure != null) {
            throw task.failure;
        }
        if (task.answers.isEmpty() && task.death != null) {
            throw task.death;
        }
        if (task.answers.size() == ANSWERS_AHEAD) {
            notifyAll();
        }
        Piece piece = task.answers.poll();
        held -= piece == null ? 0 : piece.message().size() + (piece.isLast() ? task.bytes : 0);
        return piece;
    }

    synchronized void throwIfFailed() {
        if (failure != null) {
            throw failure;
        }
    }

    /** Once every task so far is answered: fails the run if its only worker has changed what rows share. */
    synchronized void checkState() {
        checking = true;
        notifyAll();
        while (checking && failure == null) {
            await(0);
        }
        throwIfFailed();
    }

    /** Once every task is answered: waits until each script has shut down. */
    synchronized void finish() {
        ending = true;
        notifyAll();
        while (threads > 0 && failure == null) {
            await(0);
        }
        throwIfFailed();
    }

    /** Ends the run, from any thread and without waiting. The first failure is the one reported. */
    synchronized void fail(RuntimeException cause) {
        if (failure == null) {
            failure = cause;
            compilation.limits().cancelled().set(true);
            started.forEach(Worker::interrupt);
            notifyAll();
        }
    }

    @Override
    public void close() {
        fail(PystepException.cancelled());
        // No worker is added once the pool has failed.
        Worker.abort(started);
    }

    private void run(boolean first) {
        try {
            if (!first && !isNeeded()) {
                return;
            }
            Lane lane = new Lane(step, first ? step.workers().first() : null, this::spawn);
            // A lane whose rows all stay compiled needs no worker. The first translates the script meanwhile.
            if (!first && !isCompiled()) {
                lane.start();
            }
            long rows = 0;
            long nanos = 0;
            for (Task task = null; (task = take(lane, task, first)) != null; ) {
                long start = System.nanoTime();
                if (!serve(lane, task)) {
                    return;
                }
                nanos += System.nanoTime() - start;
                rows += task.rows;
                // In the middle of a partition the worker is still in its call.
                if (!task.open) {
                    step.independence().afterTask(lane, rows, nanos, wide);
                }
            }
            step.independence().atEnd(lane);
            lane.stop();
        } catch (WorkerDied died) {
            fail(step.workers().death(died));
        } catch (RuntimeException e) {
            fail(e);
        } catch (Error e) {
            fail(new IllegalStateException(e));
        } finally {
            synchronized (this) {
                threads--;
                notifyAll();
            }
        }
    }

    /** Waits until a further worker is worth starting, or the run has ended. */
    private synchronized boolean isNeeded() {
        while (!wide && !ending && failure == null) {
            Task oldest = next(null);
            long patience = oldest == null ? 0 : oldest.created + NANOS_FOR_ONE - System.nanoTime();
            wide = oldest != null && patience <= 0;
            if (!wide) {
                await(patience);
            }
        }
        return wide && failure == null;
    }

    /** Waits for the compiler's verdict, and gives it. */
    private synchronized boolean isCompiled() {
        while (compilation.isLikely() && !compilation.isReady() && !ending && failure == null) {
            await(NANOS_FOR_ONE);
        }
        return compilation.isLikely();
    }

    private synchronized Worker spawn() {
        throwIfFailed();
        started.removeIf(Worker::hasEnded);
        Worker worker = step.workers().spawn();
        started.add(worker);
        return worker;
    }

    /** The lane's next task; null once there are no more. */
    private @Nullable Task take(Lane lane, @Nullable Task before, boolean first) throws WorkerDied {
        while (true) {
            synchronized (this) {
                Task task = awaitTask(before, first);
                if (task != null || !checking) {
                    return task;
                }
            }
            step.independence().atEnd(lane);
            synchronized (this) {
                checking = false;
                notifyAll();
            }
        }
    }

    private synchronized @Nullable Task awaitTask(@Nullable Task before, boolean first) {
        Task task;
        while ((task = first || !step.independence().needsOneWorker() ? next(before) : null) == null
                && !ending
                && !checking
                && failure == null) {
            await(0);
        }
        throwIfFailed();
        queue.remove(task);
        // The host may wait for an empty queue, and the other lanes for the end of the trial.
        notifyAll();
        return task;
    }

    /** The first waiting task that may follow this one on a worker. */
    private @Nullable Task next(@Nullable Task before) {
        for (Task task : queue) {
            if ((before != null && before.open) ? task.number == before.number + 1 : !task.continues) {
                return task.number < haltedAt ? task : null;
            }
        }
        return null;
    }

    /** Whether the worker is still there afterwards. */
    private boolean serve(Lane lane, Task task) {
        try {
            long start = System.nanoTime();
            long[] bytes = {0};
            Message request = Objects.requireNonNull(task.request);
            task.request = null;
            Consumer<Piece> answers = piece -> {
                bytes[0] += piece.message().size();
                if (piece.isLast() && task.kind == Message.Kind.BATCH) {
                    sizer.observe(task.rows, System.nanoTime() - start, bytes[0]);
                }
                deliver(task, piece);
            };
            if (task.order == null || !new CompiledBatch(step, compilation, lane, task, request, answers).run()) {
                lane.exchange(request, task.rows, task.continues, answers);
            }

            return true;
        } catch (WorkerDied died) {
            halt(task, null, died);
        } catch (RuntimeException e) {
            halt(task, e, null);
        }
        return false;
    }

    private synchronized void deliver(Task task, Piece answer) {
        if (!answer.failures().isEmpty() && !step.plan().spec().errors().goesOn()) {
            haltedAt = Math.min(haltedAt, task.number);
        }
        while (task.answers.size() >= ANSWERS_AHEAD && failure == null) {
            await(0);
        }
        task.answers.add(answer);
        held += answer.message().size();
        notifyAll();
    }

    /** Fails one task. Earlier ones go on, so that the first failed row in input order is the one reported. */
    private synchronized void halt(Task task, @Nullable RuntimeException cause, @Nullable WorkerDied death) {
        haltedAt = Math.min(haltedAt, task.number);
        task.death = death;
        task.failure = cause;
        notifyAll();
    }

    /** Waits for a change, or for so long if that is not 0. An interrupt cancels the run. */
    private void await(long nanos) {
        try {
            TimeUnit.NANOSECONDS.timedWait(this, nanos == 0 ? Long.MAX_VALUE : nanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            fail(PystepException.cancelled());
        }
    }
}

package dev.pystep.internal.engine;

import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.Worker;
import dev.pystep.internal.worker.WorkerDied;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The workers of one run. Each has a thread that takes tasks from one queue, in order, and that touches no Arrow
 * memory. This object's lock guards all state, that of its tasks too.
 */
final class Pool implements AutoCloseable {
    /** A worker waits with further answers to a task until the host has taken one of these. */
    private static final int ANSWERS_AHEAD = 2;
    // Under `workers: auto`, a small job is done before a second worker could have started.
    private static final long ROWS_FOR_ONE = 10_000;
    private static final long NANOS_FOR_ONE = 30_000_000;

    private final StepWorkers.Loaded step;
    private final BatchSizer sizer;
    private final int size;
    private final Deque<Task> queue = new ArrayDeque<>();
    private final List<Worker> started = new ArrayList<>();
    private long rowsSubmitted;
    private int threads;
    private boolean wide;
    /** The first task that failed. No later one starts: its rows would be called for nothing. */
    private long haltedAt = Long.MAX_VALUE;

    private boolean ending;
    private @Nullable RuntimeException failure;

    Pool(StepWorkers.Loaded step, BatchSizer sizer) {
        this.step = step;
        this.sizer = sizer;
        int asked = step.plan().spec().workers();
        int cores = Runtime.getRuntime().availableProcessors();
        size = asked != StepSpec.AUTO ? asked : step.whySequential() == null ? cores : 1;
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
        return started.size();
    }

    synchronized void submit(Task task) {
        queue.add(task);
        rowsSubmitted += task.rows;
        wide |= rowsSubmitted > ROWS_FOR_ONE;
        notifyAll();
    }

    /** The task's next answer; null if there is none yet and the caller would rather not wait. */
    synchronized @Nullable Message answer(Task task, boolean wait) throws WorkerDied {
        while (failure == null && task.answers.isEmpty() && task.failure == null && task.death == null && wait) {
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
        return task.answers.poll();
    }

    synchronized void throwIfFailed() {
        if (failure != null) {
            throw failure;
        }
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
            started.forEach(Worker::interrupt);
            notifyAll();
        }
    }

    @Override
    public void close() {
        fail(Worker.cancelled());
        // No worker is added once the pool has failed.
        Worker.abort(started);
    }

    private void run(boolean first) {
        try {
            Worker worker = first ? step.workers().first() : spawnWhenNeeded();
            if (worker == null) {
                return;
            }
            if (!first) {
                step.workers().prepare(worker, step);
            }
            for (Task task = null; (task = take(task)) != null; ) {
                if (!serve(worker, task)) {
                    return;
                }
            }
            worker.stop();
        } catch (WorkerDied died) {
            fail(step.workers().death(died, 0));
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

    private synchronized @Nullable Worker spawnWhenNeeded() {
        while (!wide && !ending && failure == null) {
            Task oldest = next(null);
            long patience = oldest == null ? 0 : oldest.created + NANOS_FOR_ONE - System.nanoTime();
            wide = oldest != null && patience <= 0;
            if (!wide) {
                await(patience);
            }
        }
        if (!wide || failure != null) {
            return null;
        }
        Worker worker = step.workers().spawn();
        started.add(worker);
        return worker;
    }

    private synchronized @Nullable Task take(@Nullable Task before) {
        while (next(before) == null && !ending && failure == null) {
            await(0);
        }
        throwIfFailed();
        Task task = next(before);
        queue.remove(task);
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
    private boolean serve(Worker worker, Task task) {
        try {
            long start = System.nanoTime();
            worker.send(Objects.requireNonNull(task.request));
            task.request = null;
            long bytes = 0;
            Message answer;
            boolean last;
            do {
                answer = step.workers().unlessFailed(worker.receive());
                bytes += answer.size();
                last = task.endsWith(answer);
                if (last && task.kind == Message.Kind.BATCH) {
                    sizer.observe(task.rows, System.nanoTime() - start, bytes);
                }
                deliver(task, answer);
            } while (!last);
            return true;
        } catch (WorkerDied died) {
            halt(task, null, died);
        } catch (RuntimeException e) {
            halt(task, e, null);
        }
        return false;
    }

    private synchronized void deliver(Task task, Message answer) {
        if (answer.kind() != Message.Kind.REPLY && new Piece(answer).failed()) {
            haltedAt = Math.min(haltedAt, task.number);
        }
        while (task.answers.size() >= ANSWERS_AHEAD && failure == null) {
            await(0);
        }
        task.answers.add(answer);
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
            fail(Worker.cancelled());
        }
    }
}

package dev.pystep.io;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Callable;

/**
 * Runs tasks on all cores, and hands their results on in the order of submission, on the submitting thread. So the first failure in that
 * order is the one reported, however many cores there are.
 */
public final class OrderedTasks<T> implements AutoCloseable {
    /** Takes each result. */
    public interface Consumer<T> {
        void accept(T result) throws IOException;
    }

    private final Consumer<T> consumer;
    private final Deque<Task<T>> running = new ArrayDeque<>();

    /** Results must need no closing, since those after a failure are dropped. */
    public OrderedTasks(Consumer<T> consumer) {
        this.consumer = consumer;
    }

    /**
     * Starts a task that holds about so many bytes, and then waits for earlier ones while too many are running. The task always runs,
     * also if this throws, so it may own what it must close.
     */
    public void submit(long bytes, Callable<T> work) throws IOException {
        running.add(new Task<>(bytes, work));
        while (!running.isEmpty()
                && (running.getFirst().isDone()
                        || running.size() > 2 * Task.THREADS
                        || (running.size() > 1 && !Task.fitsBudget(0)))) {
            consumeFirst();
        }
    }

    /** Waits for all tasks so far. */
    public void finish() throws IOException {
        while (!running.isEmpty()) {
            consumeFirst();
        }
    }

    private void consumeFirst() throws IOException {
        T result = running.getFirst().take();
        running.removeFirst();
        consumer.accept(result);
    }

    @Override
    public void close() {
        running.forEach(task -> task.discard(result -> {}));
        running.clear();
    }
}

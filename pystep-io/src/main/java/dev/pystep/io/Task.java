package dev.pystep.io;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Decoding or encoding on the threads that all sources and sinks share, one for each core. A task never waits for another, and is never
 * interrupted. All tasks share one budget of memory.
 */
final class Task<T> {
    static final int THREADS = Runtime.getRuntime().availableProcessors();

    /** Enough to keep each core busy, and no more than an eighth of the heap that the machine's size gives the JVM. */
    private static final long BUDGET =
            Math.min(THREADS * (48L << 20), Runtime.getRuntime().maxMemory() / 8);

    private static final AtomicLong RESERVED = new AtomicLong();
    private static final ExecutorService POOL = Executors.newFixedThreadPool(THREADS, work -> {
        Thread thread = new Thread(work, "pystep-io");
        thread.setDaemon(true);
        return thread;
    });

    private final CompletableFuture<T> result = new CompletableFuture<>();
    private long reserved;

    /** Starts the work, which holds about so many bytes until its result is taken. */
    Task(long bytes, Callable<T> work) {
        reserved = bytes;
        RESERVED.addAndGet(bytes);
        POOL.execute(() -> {
            try {
                result.complete(work.call());
            } catch (Exception | Error e) {
                result.completeExceptionally(e);
            }
        });
    }

    static boolean fitsBudget(long bytes) {
        return RESERVED.get() + bytes <= BUDGET;
    }

    boolean isDone() {
        return result.isDone();
    }

    /** Waits for the result. After an exception the task must still be discarded. */
    T take() throws IOException {
        try {
            T value = result.get();
            release();
            return value;
        } catch (ExecutionException e) {
            throw IoErrors.rethrown(Objects.requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    /** Waits until the work has let go of its buffers, and hands a result that nobody wants to its clean-up. */
    void discard(Consumer<T> cleanUp) {
        result.thenAccept(cleanUp).exceptionally(failure -> null).join();
        release();
    }

    private void release() {
        RESERVED.addAndGet(-reserved);
        reserved = 0;
    }
}

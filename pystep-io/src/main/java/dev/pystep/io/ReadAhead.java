package dev.pystep.io;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Takes batches from a stream on a thread of its own, a few ahead of its reader. Closing this closes the stream. */
public final class ReadAhead implements Batches {
    private static final int BATCHES = 2;
    private static final Object END = new Object();

    private final Batches batches;

    /** Batches, and last of all END or what was thrown. */
    private final BlockingQueue<Object> ready = new ArrayBlockingQueue<>(BATCHES);

    private final Thread thread = new Thread(this::fill, "pystep-read-ahead");
    private boolean ended;

    public ReadAhead(Batches batches) {
        this.batches = batches;
        thread.setDaemon(true);
    }

    private void fill() {
        Object next;
        do {
            next = fetch();
        } while (offer(next) && next instanceof VectorSchemaRoot);
    }

    private Object fetch() {
        try {
            return Objects.requireNonNullElse(batches.next(), END);
        } catch (IOException | RuntimeException | Error e) {
            return e;
        }
    }

    private boolean offer(Object next) {
        try {
            ready.put(next);
            return true;
        } catch (InterruptedException closing) {
            discard(next);
            return false;
        }
    }

    private static void discard(Object item) {
        if (item instanceof VectorSchemaRoot batch) {
            batch.close();
        }
    }

    @Override
    public @Nullable VectorSchemaRoot next() throws IOException {
        // The thread starts only now, so that a later step can still refuse its input before any row has run.
        if (thread.getState() == Thread.State.NEW) {
            thread.start();
        }
        Object next;
        try {
            next = ended ? END : ready.take();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
        if (next instanceof VectorSchemaRoot batch) {
            return batch;
        }
        ended = true;
        if (next instanceof Throwable failure) {
            throw IoErrors.rethrown(failure);
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        // The stream may only be closed once the thread has left it.
        boolean interrupted = Thread.interrupted();
        while (thread.isAlive()) {
            thread.interrupt();
            try {
                thread.join(50);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        ready.forEach(ReadAhead::discard);
        ready.clear();
        try {
            batches.close();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}

package dev.pystep.pipeline.files;

import dev.pystep.internal.columns.Vectors;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** Reads another reader on a thread of its own, a few batches ahead. Close it before the other, which stays open. */
public final class ReadAhead extends ArrowReader {
    private static final int BATCHES = 4;
    private static final Object END = new Object();

    private final ArrowReader rows;
    private final Schema schema;
    /** Batches, and last of all END or what was thrown. */
    private final BlockingQueue<Object> ready = new ArrayBlockingQueue<>(BATCHES);

    private final Thread thread = new Thread(this::fill, "pystep-read-ahead");
    private boolean ended;

    public ReadAhead(ArrowReader rows, BufferAllocator allocator) throws IOException {
        super(allocator);
        this.rows = rows;
        schema = rows.getVectorSchemaRoot().getSchema();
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
            VectorSchemaRoot batch = rows.getVectorSchemaRoot();
            return rows.loadNextBatch() ? Vectors.shared(batch, allocator) : END;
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
    protected Schema readSchema() {
        return schema;
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        getVectorSchemaRoot().clear();
        // Not before, so that a later step can still refuse its input before any row has run.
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
            try (batch) {
                Vectors.share(batch, getVectorSchemaRoot());
            }
            return true;
        }
        ended = true;
        if (next instanceof Throwable failure) {
            throw Failures.rethrown(failure);
        }
        return false;
    }

    @Override
    public long bytesRead() {
        return rows.bytesRead();
    }

    @Override
    protected void closeReadSource() {
        thread.interrupt();
        // The other reader may only be closed once this thread has left it.
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        ready.forEach(ReadAhead::discard);
        ready.clear();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}

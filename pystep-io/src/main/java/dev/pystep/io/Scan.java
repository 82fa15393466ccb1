package dev.pystep.io;

import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Reads a source's splits on all cores, and gives their batches in order. It starts with the first call of {@link #next}. */
public final class Scan implements Batches {
    /** A task leaves off after so many bytes, since a split may be larger than memory. */
    private static final long TASK_BYTES = 8 << 20;

    /** A split that is being read. Its task, if it has one, fills the queue. */
    private final class Reading {
        final Split split;

        @Nullable
        Batches batches;

        @Nullable
        Task<Deque<VectorSchemaRoot>> task;

        boolean ended;

        Reading(Split split) {
            this.split = split;
            start();
        }

        void start() {
            task = new Task<>(TASK_BYTES, this::readSome);
        }

        private Deque<VectorSchemaRoot> readSome() throws IOException {
            Deque<VectorSchemaRoot> read = new ArrayDeque<>();
            try {
                batches = batches == null ? split.read(projection, allocator) : batches;
                for (long bytes = 0; bytes < TASK_BYTES && !ended; ) {
                    VectorSchemaRoot batch = batches.next();
                    ended = batch == null;
                    if (batch != null) {
                        read.add(batch);
                        bytes += Vectors.bytesOf(batch) + batch.getRowCount();
                    }
                }
                return read;
            } catch (IOException | RuntimeException | Error e) {
                read.forEach(VectorSchemaRoot::close);
                throw e;
            }
        }

        void close() throws IOException {
            if (task != null) {
                task.discard(read -> read.forEach(VectorSchemaRoot::close));
            }
            if (batches != null) {
                batches.close();
            }
        }
    }

    private final Source source;
    private final Projection projection;
    private final BufferAllocator allocator;
    private final Iterator<Split> splits;
    private final Deque<Reading> readings = new ArrayDeque<>();
    private Deque<VectorSchemaRoot> ready = new ArrayDeque<>();

    public Scan(Source source, Projection projection, BufferAllocator allocator) {
        this.source = source;
        this.projection = projection;
        this.allocator = allocator;
        splits = source.splits().iterator();
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        try {
            for (startSplits(); ready.isEmpty() && !readings.isEmpty(); startSplits()) {
                Reading first = readings.getFirst();
                ready = Objects.requireNonNull(first.task).take();
                first.task = null;
                if (first.ended) {
                    readings.removeFirst().close();
                } else {
                    first.start();
                }
            }
            return ready.poll();
        } catch (IOException e) {
            throw IoErrors.unreadable(source.label(), e);
        }
    }

    private void startSplits() {
        while (splits.hasNext()
                && (readings.isEmpty() || (readings.size() <= Task.THREADS && Task.fitsBudget(TASK_BYTES)))) {
            readings.add(new Reading(splits.next()));
        }
    }

    @Override
    public void close() throws IOException {
        ready.forEach(VectorSchemaRoot::close);
        ready.clear();
        while (!readings.isEmpty()) {
            readings.removeFirst().close();
        }
    }
}

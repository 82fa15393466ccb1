package dev.pystep.pipeline.files;

import dev.pystep.internal.columns.Vectors;
import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** Rows that pystep reads by itself, without DuckDB. */
public interface Batches extends Closeable {
    long MOST_BYTES = 16 << 20;

    /** Starts a reading from the first row. */
    interface Opener {
        Batches open(BufferAllocator allocator) throws IOException;
    }

    /** How many rows of so many fields make a batch. */
    static int rowsFor(int fields) {
        return Math.min(16_384, (1 << 20) / Math.max(1, fields));
    }

    /** A new batch, which the caller closes; null after the last. */
    @Nullable
    VectorSchemaRoot next() throws IOException;

    /** Makes a new batch of each of these, which is then closed. */
    default Batches mapped(UnaryOperator<VectorSchemaRoot> change) {
        Batches before = this;
        return new Batches() {
            @Override
            public @Nullable VectorSchemaRoot next() throws IOException {
                try (VectorSchemaRoot batch = before.next()) {
                    return batch == null ? null : change.apply(batch);
                }
            }

            @Override
            public void close() throws IOException {
                before.close();
            }
        };
    }

    /** Closing these closes the reader. */
    static Batches of(ArrowReader reader, BufferAllocator allocator) {
        return new Batches() {
            @Override
            public @Nullable VectorSchemaRoot next() throws IOException {
                return reader.loadNextBatch() ? Vectors.shared(reader.getVectorSchemaRoot(), allocator) : null;
            }

            @Override
            public void close() throws IOException {
                reader.close();
            }
        };
    }

    /** One after another. */
    static Batches chained(List<Opener> openers, BufferAllocator allocator) {
        Iterator<Opener> rest = openers.iterator();
        return new Batches() {
            private @Nullable Batches current;

            @Override
            public @Nullable VectorSchemaRoot next() throws IOException {
                VectorSchemaRoot batch = current == null ? null : current.next();
                while (batch == null && rest.hasNext()) {
                    close();
                    current = rest.next().open(allocator);
                    batch = current.next();
                }
                return batch;
            }

            @Override
            public void close() throws IOException {
                if (current != null) {
                    current.close();
                }
                current = null;
            }
        };
    }
}

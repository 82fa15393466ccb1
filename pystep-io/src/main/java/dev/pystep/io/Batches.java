package dev.pystep.io;

import dev.pystep.spi.columns.Vectors;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.UnaryOperator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** A stream of batches. One thread at a time reads it, though not always the same one. */
public interface Batches extends Closeable {
    /** A batch ends once it has about so many bytes. */
    long MOST_BYTES = 16 << 20;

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
}

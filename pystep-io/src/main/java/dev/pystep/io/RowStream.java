package dev.pystep.io;

import dev.pystep.spi.columns.Vectors;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Predicate;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Batches with their schema, on their way from a source through steps to a sink.
 *
 * @param schema may have stand-ins for fields that nobody decodes, and may end with lineage fields
 */
public record RowStream(Schema schema, Batches batches) implements Closeable {
    /** The same rows with just the fields that pass the test. */
    public RowStream keeping(Predicate<Field> test, BufferAllocator allocator) {
        Schema kept = new Schema(schema.getFields().stream().filter(test).toList());
        return kept.getFields().size() == schema.getFields().size()
                ? this
                : new RowStream(kept, batches.mapped(batch -> Layouts.select(kept, batch, allocator)));
    }

    /** Reads the rest for the sake of the steps that make it, and gives the number of its rows. */
    public long drain() throws IOException {
        long rows = 0;
        for (VectorSchemaRoot batch; (batch = batches.next()) != null; batch.close()) {
            rows += batch.getRowCount();
        }
        return rows;
    }

    /** Closing this closes the reader. */
    public static RowStream of(ArrowReader reader, BufferAllocator allocator) throws IOException {
        return new RowStream(reader.getVectorSchemaRoot().getSchema(), Batches.of(reader, allocator));
    }

    /** Closing the reader closes this. */
    public ArrowReader asReader(Scratch scratch) {
        return new ArrowReader(scratch.allocator()) {
            @Override
            protected Schema readSchema() {
                return schema;
            }

            @Override
            public boolean loadNextBatch() throws IOException {
                getVectorSchemaRoot().clear();
                try (VectorSchemaRoot batch = batches.next()) {
                    // Also after the last row, so that a write that was cancelled is not committed.
                    scratch.requireGoingOn();
                    if (batch != null) {
                        Vectors.share(batch, getVectorSchemaRoot());
                    }
                    return batch != null;
                }
            }

            @Override
            public long bytesRead() {
                return 0;
            }

            @Override
            protected void closeReadSource() throws IOException {
                batches.close();
            }
        };
    }

    @Override
    public void close() throws IOException {
        batches.close();
    }
}

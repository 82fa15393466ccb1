package dev.pystep.spark.internal;

import dev.pystep.spi.HeldRows;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** Between Spark's rows, Arrow's batches, and those as bytes. The caller closes each batch. */
public final class Conversions {
    private static final int MOST_ROWS = 4096;
    private static final long MOST_BYTES = 16 << 20;

    private Conversions() {}

    /** The next rows. */
    static VectorSchemaRoot batch(Iterator<InternalRow> rows, Schema fields, BufferAllocator allocator) {
        VectorSchemaRoot batch = VectorSchemaRoot.create(fields, allocator);
        try {
            ArrowWriter writer = ArrowWriter.create(batch);
            long bytes = 0;
            for (int count = 0; count < MOST_ROWS && bytes < MOST_BYTES && rows.hasNext(); count++) {
                InternalRow row = rows.next();
                writer.write(row);
                bytes = row instanceof UnsafeRow packed ? bytes + packed.getSizeInBytes() : writer.sizeInBytes();
            }
            writer.finish();
            return batch;
        } catch (Throwable e) {
            batch.close();
            throw e;
        }
    }

    /**
     * The rows of a task's batches, without stand-ins and lineage. A row is a view of its batch, which lasts until the next is asked
     * for, or the task ends.
     */
    public static Iterator<InternalRow> rows(Supplier<@Nullable VectorSchemaRoot> batches) {
        class Rows implements Iterator<InternalRow> {
            private @Nullable VectorSchemaRoot batch;
            private Iterator<InternalRow> rest = Collections.emptyIterator();
            private boolean ended;

            @Override
            public boolean hasNext() {
                while (!rest.hasNext() && !ended) {
                    release();
                    batch = batches.get();
                    ended = batch == null;
                    if (batch != null) {
                        ColumnVector[] columns = HeldRows.convertedVectors(batch).stream()
                                .map(ArrowColumnVector::new)
                                .toArray(ColumnVector[]::new);
                        rest = new ColumnarBatch(columns, batch.getRowCount()).rowIterator();
                    }
                }
                return rest.hasNext();
            }

            @Override
            public InternalRow next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return rest.next();
            }

            void release() {
                if (batch != null) {
                    batch.close();
                }
                batch = null;
            }
        }
        Rows rows = new Rows();
        atTaskEnd(rows::release);
        return rows;
    }

    /** What is registered last runs first. */
    public static void atTaskEnd(Runnable action) {
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) context -> action.run());
    }

    /** One that lasts as long as the task. */
    public static BufferAllocator taskAllocator() {
        BufferAllocator allocator = new RootAllocator();
        atTaskEnd(allocator::close);
        return allocator;
    }

    /** A Dataset's rows as the bytes of batches, in order. */
    public static JavaRDD<byte[]> bytesOf(Dataset<Row> rows) {
        StructType type = rows.schema();
        return rowsOf(rows).mapPartitions(each -> {
            Schema fields = SparkTypes.toArrow(type, "A table");
            BufferAllocator allocator = taskAllocator();
            return untilNull(() -> {
                try (VectorSchemaRoot batch = each.hasNext() ? batch(each, fields, allocator) : null) {
                    return batch == null ? null : bytesOf(batch);
                }
            });
        });
    }

    static JavaRDD<InternalRow> rowsOf(Dataset<Row> rows) {
        return rows.queryExecution().toRdd().toJavaRDD();
    }

    public static Dataset<Row> dataset(SparkSession spark, JavaRDD<InternalRow> rows, StructType fields) {
        return ((org.apache.spark.sql.classic.SparkSession) spark).internalCreateDataFrame(rows.rdd(), fields, false);
    }

    static byte[] bytesOf(VectorSchemaRoot batch) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ArrowRecordBatch buffers = new VectorUnloader(batch).getRecordBatch()) {
            MessageSerializer.serialize(new WriteChannel(Channels.newChannel(bytes)), buffers);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static VectorSchemaRoot batch(byte[] bytes, Schema fields, BufferAllocator allocator) {
        VectorSchemaRoot batch = VectorSchemaRoot.create(fields, allocator);
        load(bytes, batch, allocator);
        return batch;
    }

    private static void load(byte[] bytes, VectorSchemaRoot target, BufferAllocator allocator) {
        try (ArrowRecordBatch buffers = MessageSerializer.deserializeRecordBatch(
                new ReadChannel(Channels.newChannel(new ByteArrayInputStream(bytes))), allocator)) {
            new VectorLoader(target).load(buffers);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static ArrowReader reader(Iterator<byte[]> batches, Schema fields, BufferAllocator allocator) {
        return new ArrowReader(allocator) {
            @Override
            public boolean loadNextBatch() throws IOException {
                boolean more = batches.hasNext();
                getVectorSchemaRoot().clear();
                if (more) {
                    load(batches.next(), getVectorSchemaRoot(), allocator);
                }
                return more;
            }

            @Override
            protected Schema readSchema() {
                return fields;
            }

            @Override
            public long bytesRead() {
                return 0;
            }

            @Override
            protected void closeReadSource() {}
        };
    }

    static <T> Iterator<T> untilNull(Supplier<@Nullable T> next) {
        return Stream.generate(next).takeWhile(Objects::nonNull).iterator();
    }
}

package dev.pystep.spark.internal;

import dev.pystep.StepRun;
import dev.pystep.spi.HeldRows;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.CollectionConverters;

/** Makes batches of one task's rows. Only the fields that the step reads become Arrow, and the others wait in {@link HeldRows}. */
final class TaskInput {
    private static final long MOST_HELD_BYTES = 32 << 20;

    private final Iterator<InternalRow> rows;
    private final HeldRows<UnsafeRow> held;
    private final Schema converted;
    private final UnsafeProjection whole;
    private final UnsafeProjection read;
    private long heldBytes;

    TaskInput(Iterator<InternalRow> rows, StructType type, Schema schema) {
        this.rows = rows;
        held = new HeldRows<>(schema);
        converted = held.converted();
        whole = UnsafeProjection.create(type);
        List<Expression> fields = converted.getFields().stream()
                .map(field -> type.fieldIndex(field.getName()))
                .<Expression>map(at -> new BoundReference(at, type.fields()[at].dataType(), true))
                .toList();
        read = UnsafeProjection.create(CollectionConverters.asScala(fields).toSeq());
    }

    boolean hasNext() {
        return rows.hasNext();
    }

    /** The next rows, which the caller closes. */
    VectorSchemaRoot next(BufferAllocator allocator) {
        List<UnsafeRow> taken = new ArrayList<>();
        try (VectorSchemaRoot batch =
                Conversions.batch(held.isActive() ? readFields(taken) : rows, converted, allocator)) {
            return held.add(taken, batch, allocator);
        }
    }

    /** Gives the fields that the step reads, and puts a copy of each whole row into the list. */
    private Iterator<InternalRow> readFields(List<UnsafeRow> taken) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return (taken.isEmpty() || !isFull()) && rows.hasNext();
            }

            @Override
            public InternalRow next() {
                InternalRow row = rows.next();
                UnsafeRow copy = (row instanceof UnsafeRow packed ? packed : whole.apply(row)).copy();
                taken.add(copy);
                heldBytes += copy.getSizeInBytes();
                return read.apply(copy);
            }
        };
    }

    /** Whether the run must be flushed. It does not see the held bytes, and so would ask for more rows. */
    boolean isFull() {
        return heldBytes > MOST_HELD_BYTES;
    }

    /** The source row of each of the batch's rows; empty if the batch needs nothing from them. */
    List<UnsafeRow> sourcesOf(VectorSchemaRoot batch) {
        return SourceRows.areNeeded(batch.getSchema()) ? held.sourcesOf(batch) : List.of();
    }

    void release(StepRun run) {
        held.release(run).forEach(row -> heldBytes -= row.getSizeInBytes());
    }
}

package dev.pystep.spark.internal;

import dev.pystep.spi.HeldRows;
import dev.pystep.spi.types.Lineage;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.function.Function;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Puts results and failed rows together with their source rows, which have the values of the stand-ins. */
final class SourceRows {
    private SourceRows() {}

    static boolean areNeeded(Schema fields) {
        return fields.getFields().stream().anyMatch(Lineage::isStandIn);
    }

    /**
     * The rows of batches with these fields, each after its source row if that is needed.
     *
     * @param batches gives the next batch or null, and adds the batch's source rows to the queue
     */
    static Iterator<InternalRow> join(Schema fields, Function<Queue<UnsafeRow>, @Nullable VectorSchemaRoot> batches) {
        Queue<UnsafeRow> sources = new ArrayDeque<>();
        Iterator<InternalRow> rows = Conversions.rows(() -> batches.apply(sources));
        JoinedRow both = new JoinedRow();
        return !areNeeded(fields)
                ? rows
                : new Iterator<>() {
                    @Override
                    public boolean hasNext() {
                        return rows.hasNext();
                    }

                    @Override
                    public InternalRow next() {
                        InternalRow row = rows.next();
                        return both.apply(sources.remove(), row);
                    }
                };
    }

    /** Makes a Dataset of what {@link #join} gives, in which each stand-in has the source row's value. */
    static Dataset<Row> dataset(SparkSession spark, JavaRDD<InternalRow> rows, StructType input, Schema fields) {
        StructType converted = SparkTypes.toSpark(
                new Schema(fields.getFields().stream()
                        .filter(HeldRows::isConverted)
                        .toList()),
                "");
        if (!areNeeded(fields)) {
            return Conversions.dataset(spark, rows, converted);
        }
        List<StructField> both = new ArrayList<>(
                List.of(SparkTypes.toSpark(SparkTypes.toArrow(input, ""), "").fields()));
        both.addAll(List.of(converted.fields()));
        // The two halves may have the same names.
        StructType numbered = new StructType();
        for (StructField field : both) {
            numbered = numbered.add("c" + numbered.size(), field.dataType(), true, field.metadata());
        }
        List<Column> columns = new ArrayList<>();
        for (Field field : fields.getFields()) {
            String name = field.getName();
            if (!Lineage.is(field)) {
                int at = Lineage.isStandIn(field) ? input.fieldIndex(name) : input.size() + converted.fieldIndex(name);
                columns.add(Job.column("c" + at).as(name, both.get(at).metadata()));
            }
        }
        return Conversions.dataset(spark, rows, numbered).select(columns.toArray(Column[]::new));
    }

    /** Writes each row's size and bytes into one array, which Spark caches far more cheaply than the rows. A repeat has the size 0. */
    @SuppressWarnings("ReferenceEquality") // A repeated source row is the same object.
    static byte[] pack(List<UnsafeRow> rows) {
        int[] sizes = new int[rows.size()];
        int total = 0;
        for (int i = 0; i < sizes.length; i++) {
            sizes[i] = i > 0 && rows.get(i) == rows.get(i - 1) ? 0 : rows.get(i).getSizeInBytes();
            total = Math.addExact(total, Long.BYTES + sizes[i]);
        }
        ByteBuffer bytes = ByteBuffer.allocate(total);
        for (int i = 0; i < sizes.length; i++) {
            // A size takes eight bytes, since Spark's rows must stay aligned.
            bytes.putLong(sizes[i]).put(rows.get(i).getBytes(), 0, sizes[i]);
        }
        return bytes.array();
    }

    static void unpack(byte[] packed, int fields, Queue<UnsafeRow> rows) {
        ByteBuffer bytes = ByteBuffer.wrap(packed);
        UnsafeRow row = new UnsafeRow(fields);
        while (bytes.hasRemaining()) {
            int size = (int) bytes.getLong();
            if (size > 0) {
                row = new UnsafeRow(fields);
                row.pointTo(packed, (long) Platform.BYTE_ARRAY_OFFSET + bytes.position(), size);
                bytes.position(bytes.position() + size);
            }
            rows.add(row);
        }
    }
}

package dev.pystep.spark.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.CollectionConverters;

/** One task's rows, for a step that gives one for each. The fields that it does not touch never become Arrow: they wait here. */
final class Bypass implements Iterator<InternalRow> {
    private static final long MOST_BYTES = 32 << 20;

    private final Iterator<InternalRow> rows;
    private final UnsafeProjection whole;
    private final UnsafeProjection touched;
    private final Deque<UnsafeRow> waiting = new ArrayDeque<>();
    private long bytes;

    Bypass(Iterator<InternalRow> rows, StructType input, Set<String> untouched) {
        this.rows = rows;
        whole = UnsafeProjection.create(input);
        List<Expression> fields = Stream.of(input.fields())
                .filter(field -> !untouched.contains(field.name()))
                .<Expression>map(field -> new BoundReference(input.fieldIndex(field.name()), field.dataType(), true))
                .toList();
        touched = UnsafeProjection.create(CollectionConverters.asScala(fields).toSeq());
    }

    /** The step sees few of the bytes, and so cannot know when to catch up. */
    static boolean isFull(Iterator<InternalRow> rows) {
        return rows instanceof Bypass bypass && bypass.bytes > MOST_BYTES;
    }

    @Override
    public boolean hasNext() {
        return rows.hasNext();
    }

    /** The fields that the step gets. */
    @Override
    public InternalRow next() {
        InternalRow row = rows.next();
        UnsafeRow kept = (row instanceof UnsafeRow packed ? packed : whole.apply(row)).copy();
        waiting.add(kept);
        bytes += kept.getSizeInBytes();
        return touched.apply(kept);
    }

    /** Each row as it came in, and then its result. */
    Iterator<InternalRow> joined(Iterator<InternalRow> results) {
        JoinedRow both = new JoinedRow();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return results.hasNext();
            }

            @Override
            public InternalRow next() {
                InternalRow result = results.next();
                UnsafeRow came = waiting.removeFirst();
                bytes -= came.getSizeInBytes();
                return both.apply(came, result);
            }
        };
    }

    /** Joined rows as the step would have given them: the input's fields that stay, and then the new ones. */
    static Dataset<Row> dataset(
            SparkSession spark,
            JavaRDD<InternalRow> joined,
            StructType input,
            Set<String> untouched,
            StructType results) {
        StructType both = new StructType();
        for (StructField field : Stream.concat(Stream.of(input.fields()), Stream.of(results.fields()))
                .toList()) {
            both = both.add("c" + both.size(), field.dataType());
        }
        List<String> given = List.of(input.fieldNames());
        List<String> made = List.of(results.fieldNames());
        Column[] columns = Stream.concat(given.stream(), made.stream())
                .distinct()
                .filter(name -> untouched.contains(name) || made.contains(name))
                .map(name -> Job.column("c"
                                + (untouched.contains(name) ? given.indexOf(name) : given.size() + made.indexOf(name)))
                        .as(name))
                .toArray(Column[]::new);
        return Conversions.dataset(spark, joined, both).select(columns);
    }
}

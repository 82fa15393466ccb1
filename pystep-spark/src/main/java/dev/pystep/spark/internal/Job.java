package dev.pystep.spark.internal;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.SplitStep;
import dev.pystep.StepListener;
import dev.pystep.StepStats;
import dev.pystep.spi.HeldRows;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.BufferedIterator;
import scala.jdk.javaapi.CollectionConverters;

/** The driver's side of one step: judges it, arranges its input, and makes Datasets of what its tasks give. */
public record Job(SparkSession spark, PythonStep step, Log log) {
    private static final String NUMBER = "pystep row number";

    /** What the script prints as it loads, each worker will print again. */
    private static final StepListener SILENT = new StepListener() {
        @Override
        public void log(String name, String line) {}
    };

    public Job {
        if (!(spark instanceof org.apache.spark.sql.classic.SparkSession)) {
            throw PystepException.invalid("pystep runs in Spark's driver, and not through Spark Connect");
        }
    }

    /** Starts a task's share from its partition. */
    private interface Sharing<T> extends Serializable {
        PartitionRun start(PartitionRun.Order order, int partition, Iterator<T> input);
    }

    public Result overRows(Dataset<Row> input, Map<String, Dataset<Row>> tables, List<Column> orderBy) {
        if (!orderBy.isEmpty() && step.mode() != Mode.PARTITION && step.mode() != Mode.VARIABLES) {
            throw PystepException.invalid("`order_by` applies to mode partition, variables only");
        }
        Schema fields = fieldsOf(input, "The input of step '" + step.name() + "'");
        Map<String, StructType> types = typesOf(tables);
        Map<String, List<byte[]>> lookUps = new HashMap<>();
        tables.forEach((name, table) ->
                lookUps.put(name, new ArrayList<>(Conversions.bytesOf(table).collect())));
        PartitionRun.Order order;
        try (PythonRuntime python = PythonRuntime.start(SILENT)) {
            Map<String, Field> byName = new HashMap<>();
            fields.getFields().forEach(field -> byName.put(field.getName(), field));
            Schema pushed = HeldRows.schemaFor(
                    step,
                    python.fieldUse(step),
                    List.of(input.columns()),
                    name -> Objects.requireNonNull(byName.get(name)));
            order = order(python, pushed, input.schema(), types, lookUps);
        }
        JavaRDD<InternalRow> all =
                Conversions.rowsOf(arranged(input, order.step().isWhole(), orderBy));
        return run(
                order,
                all,
                (given, partition, rows) ->
                        new PartitionRun(given, partition, rows, name -> Collections.emptyIterator()));
    }

    /** Each key's rows in one task, in order. Ties keep the order of the input's tasks, so that a repeat gives the same. */
    private Dataset<Row> arranged(Dataset<Row> input, boolean isWhole, List<Column> orderBy) {
        List<Column> keys = step.partitionBy().stream().map(Job::column).toList();
        if (keys.isEmpty() && !isWhole) {
            return input;
        }
        Dataset<Row> numbered = input.withColumn(NUMBER, functions.monotonically_increasing_id());
        Column[] order = Stream.of(keys, orderBy, List.of(column(NUMBER)))
                .flatMap(List::stream)
                .toArray(Column[]::new);
        return (isWhole ? numbered.repartition(1) : numbered.repartition(keys.toArray(Column[]::new)))
                .sortWithinPartitions(order)
                .drop(NUMBER);
    }

    public static Column column(String name) {
        return functions.col(quoted(name));
    }

    public static String quoted(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    /** The sources are read side by side, and shuffled to the one task, which gets them one after another. */
    public Result overTables(Map<String, Dataset<Row>> sources) {
        Map<String, StructType> types = typesOf(sources);
        Schema only = sources.size() == 1 ? fieldsOf(sources.values().iterator().next(), "") : new Schema(List.of());
        PartitionRun.Order order;
        try (PythonRuntime python = PythonRuntime.start(SILENT)) {
            order = order(python, only, SparkTypes.toSpark(only, ""), types, Map.of());
        }
        JavaRDD<Tuple2<String, byte[]>> all = context().emptyRDD();
        for (Map.Entry<String, Dataset<Row>> source : sources.entrySet()) {
            String name = source.getKey();
            all = all.union(Conversions.bytesOf(source.getValue()).map(batch -> new Tuple2<>(name, batch)));
        }
        JavaRDD<Tuple2<String, byte[]>> inOrder = all.mapPartitionsWithIndex(
                        (partition, batches) -> {
                            long[] place = {(long) partition << 32};
                            return Conversions.<Tuple2<Long, Tuple2<String, byte[]>>>untilNull(
                                    () -> batches.hasNext() ? new Tuple2<>(place[0]++, batches.next()) : null);
                        },
                        false)
                .mapToPair(placed -> placed)
                .repartitionAndSortWithinPartitions(new HashPartitioner(1))
                .values();
        return run(order, inOrder, (given, partition, batches) -> {
            BufferedIterator<Tuple2<String, byte[]>> rest =
                    CollectionConverters.asScala(batches).buffered();
            return new PartitionRun(
                    given,
                    partition,
                    Collections.emptyIterator(),
                    name -> Conversions.untilNull(
                            () -> rest.hasNext() && rest.head()._1().equals(name)
                                    ? rest.next()._2()
                                    : null));
        });
    }

    private static Schema fieldsOf(Dataset<Row> rows, String owner) {
        if (rows.isStreaming()) {
            throw PystepException.invalid(owner + " is a stream: apply the step in foreachBatch");
        }
        return SparkTypes.toArrow(rows.schema(), owner);
    }

    private static Map<String, StructType> typesOf(Map<String, Dataset<Row>> tables) {
        Map<String, StructType> types = new LinkedHashMap<>();
        tables.forEach((name, table) -> {
            fieldsOf(table, "The table '" + name + "'");
            types.put(name, table.schema());
        });
        return types;
    }

    private JavaSparkContext context() {
        return JavaSparkContext.fromSparkContext(spark.sparkContext());
    }

    private PartitionRun.Order order(
            PythonRuntime python,
            Schema input,
            StructType rowType,
            Map<String, StructType> types,
            Map<String, List<byte[]>> lookUps) {
        try (BufferAllocator allocator = new RootAllocator()) {
            SplitStep split = new Shipment(new byte[0], types, lookUps)
                    .withTables(
                            name -> Collections.emptyIterator(),
                            allocator,
                            tables -> python.split(step, input, tables));
            // This refuses a type that Spark cannot hold, before any task starts.
            SparkTypes.toSpark(split.output(), "The output of step '" + step.name() + "'");
            byte[] files = context().isLocal() ? new byte[0] : Shipment.pack(split.files());
            return new PartitionRun.Order(
                    UUID.randomUUID(),
                    split,
                    rowType,
                    context().broadcast(new Shipment(files, types, lookUps)),
                    log,
                    spark.sparkContext().collectionAccumulator());
        } catch (IOException | UncheckedIOException e) {
            throw new PystepException(
                    PystepException.Code.DATA,
                    "Cannot ship the files of step '" + step.name() + "': " + e.getMessage(),
                    e);
        }
    }

    private Result result(
            PartitionRun.Order order,
            JavaRDD<InternalRow> output,
            JavaRDD<InternalRow> failed,
            @Nullable KeptRows kept) {
        return new Result(
                order,
                SourceRows.dataset(spark, output, order.input(), order.step().output()),
                SourceRows.dataset(spark, failed, order.input(), order.step().failedRows()),
                kept);
    }

    private <T> Result run(PartitionRun.Order order, JavaRDD<T> input, Sharing<T> sharing) {
        SplitStep split = order.step();
        if (!split.toleratesFailures()) {
            JavaRDD<InternalRow> rows = input.mapPartitionsWithIndex(
                    (partition, each) -> sharing.start(order, partition, each).rows(), false);
            return result(order, rows, context().emptyRDD(), null);
        }
        Schema failed = split.failedRows();
        int fields = failed.getFields().indexOf(failed.findField("error_row"));
        JavaRDD<KeptRows.Chunk> chunks = input.mapPartitionsWithIndex(
                (partition, each) -> KeptRows.of(sharing.start(order, partition, each), partition, fields), false);
        try {
            KeptRows kept = new KeptRows(chunks);
            Result result = result(
                    order,
                    kept.rows(KeptRows.Kind.OUTPUT, order, step.name()),
                    kept.rows(KeptRows.Kind.FAILED, order, step.name()),
                    kept);
            // Throws if too many rows have failed.
            result.stats();
            return result;
        } catch (RuntimeException e) {
            chunks.unpersist(false);
            throw TaskFailure.in(e).map(RuntimeException.class::cast).orElse(e);
        }
    }

    /** See {@link dev.pystep.spark.SparkResult}. */
    public record Result(
            PartitionRun.Order order,
            Dataset<Row> output,
            Dataset<Row> failed,
            @Nullable KeptRows kept) {
        public StepStats stats() {
            Map<Integer, PartitionRun.Done> first = new TreeMap<>();
            order.done().value().forEach(done -> first.putIfAbsent(done.partition(), done));
            Collection<PartitionRun.Done> tasks = first.values();
            long start =
                    tasks.stream().mapToLong(PartitionRun.Done::start).min().orElse(0);
            long end = tasks.stream().mapToLong(PartitionRun.Done::end).max().orElse(0);
            return order.step()
                    .total(
                            tasks.stream().map(PartitionRun.Done::tally).toList(),
                            (int) tasks.stream()
                                    .map(PartitionRun.Done::slot)
                                    .distinct()
                                    .count(),
                            Duration.ofMillis(end - start));
        }

        public void close() {
            Optional.ofNullable(kept).ifPresent(KeptRows::release);
            order.shipment().unpersist(false);
            Slot.retire(order.job());
        }
    }
}

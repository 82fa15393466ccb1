package dev.pystep.spark.pipeline;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonStep;
import dev.pystep.StepStats;
import dev.pystep.io.Format;
import dev.pystep.io.Place;
import dev.pystep.io.SortKey;
import dev.pystep.pipeline.InputStats;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.RunListener;
import dev.pystep.spark.internal.Job;
import dev.pystep.spi.util.Spelling;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Makes a Dataset of each step of a pipeline. The rows of one that could be read twice are kept, so that each step runs once. */
final class SparkFlow {
    private final SparkSession spark;
    private final Pipeline pipeline;
    private final SparkInputs inputs;
    private final Map<String, Dataset<Row>> sources = new HashMap<>();
    private final Map<Place, Dataset<Row>> outputs = new LinkedHashMap<>();
    private final Map<String, Job.Result> results = new LinkedHashMap<>();
    private final List<Dataset<Row>> unread = new ArrayList<>();

    SparkFlow(SparkSession spark, Pipeline pipeline, SparkInputs inputs) {
        this.spark = spark;
        this.pipeline = pipeline;
        this.inputs = inputs;
    }

    interface Writer {
        void write(Dataset<Row> rows, Place place) throws IOException;
    }

    /** Opens the inputs that a step reads, which comes before {@link #run}. */
    Map<String, Dataset<Row>> openInputs() throws IOException {
        for (Map.Entry<String, Place> input : pipeline.inputs().entrySet()) {
            if (!pipeline.readersOf(input.getKey()).isEmpty()) {
                sources.put(input.getKey(), inputs.open(input.getValue()));
            }
        }
        return Map.copyOf(sources);
    }

    void run(Writer writer, RunListener listener) throws IOException {
        try {
            pipeline.steps().forEach(this::add);
            for (Pipeline.Step step : pipeline.steps()) {
                if (step.sql() != null) {
                    listener.progress(count(step, listener));
                }
            }
            for (Map.Entry<Place, Dataset<Row>> output : outputs.entrySet()) {
                writer.write(output.getValue(), output.getKey());
            }
            unread.forEach(
                    rows -> rows.write().format("noop").mode(SaveMode.Append).save());
            // Only now has each step seen all its rows.
            for (Pipeline.Step step : pipeline.steps()) {
                Job.Result result = results.get(step.name());
                if (result != null && step.from().size() == 1) {
                    reportInput(step.from().get(0), result.stats().rowsIn(), listener);
                }
            }
        } finally {
            results.values().forEach(result -> listener.progress(result.stats()));
        }
    }

    private Dataset<Row> source(String name) {
        return Objects.requireNonNull(sources.get(name));
    }

    private void add(Pipeline.Step step) {
        Dataset<Row> rows;
        if (step.sql() != null) {
            Map<String, Dataset<Row>> read = new LinkedHashMap<>();
            step.from().forEach(name -> read.put(name, source(name)));
            rows = new SparkSql(spark, step.sql()).over(read, sources.keySet());
        } else {
            Job.Result result = apply(step, Objects.requireNonNull(step.python()));
            results.put(step.name(), result);
            addOutput(step.errorOutput(), result.failed());
            rows = result.output();
        }
        List<Pipeline.Step> readers = pipeline.readersOf(step.name());
        long readings = readers.stream()
                        .mapToLong(reader -> reader.sql() != null ? 2 : reader.timesItReads(step.name()))
                        .sum()
                + (step.output() == null ? 0 : 1);
        if (readings > 1 || step.sql() != null) {
            rows.persist();
        }
        if (readings == 0) {
            unread.add(rows);
        }
        sources.put(step.name(), rows);
        addOutput(step.output(), rows);
    }

    private void addOutput(@Nullable Place place, Dataset<Row> rows) {
        if (place != null && !place.isStandard() && place.format() != Format.PARQUET) {
            TextParts.check(rows.schema(), place);
        }
        if (place != null) {
            outputs.put(place, rows);
        }
    }

    private Job.Result apply(Pipeline.Step step, PythonStep python) {
        Map<String, Dataset<Row>> tables = new LinkedHashMap<>();
        step.tables().forEach((variable, name) -> tables.put(variable, source(name)));
        Job job = new Job(spark, python, inputs.log());
        if (python.mode() == Mode.TABLE) {
            return job.overTables(tables);
        }
        Dataset<Row> input = concatenated(step.from());
        return job.overRows(
                input,
                tables,
                step.order().stream()
                        .skip(python.partitionBy().size())
                        .map(key -> order(key, input, step.name()))
                        .toList());
    }

    private static Column order(SortKey key, Dataset<Row> input, String step) {
        List<String> names = List.of(input.columns());
        if (!names.contains(key.field())) {
            throw PystepException.invalid("Step '" + step + "' cannot sort by the field '" + key.field()
                    + "', since there is none" + Spelling.advice(key.field(), names));
        }
        Column field = Job.column(key.field());
        if (key.descending()) {
            return key.nullsLast() ? field.desc_nulls_last() : field.desc_nulls_first();
        }
        return key.nullsLast() ? field.asc_nulls_last() : field.asc_nulls_first();
    }

    /** A union would widen types, and match fields by their places. */
    private Dataset<Row> concatenated(List<String> names) {
        String first = source(names.get(0)).schema().catalogString();
        for (String name : names) {
            String other = source(name).schema().catalogString();
            if (!other.equals(first)) {
                throw PystepException.invalid("The sources' fields disagree: " + names.get(0) + " is " + first
                        + ", but " + name + " is " + other + ". Make them agree in a `sql` step");
            }
        }
        return names.stream().map(this::source).reduce(Dataset::union).orElseThrow();
    }

    /** A malformed line ends a run on Spark, so a source that was read to its end has none. Tasks count no skipped lines. */
    private void reportInput(String source, long rows, RunListener listener) {
        Place input = pipeline.inputs().get(source);
        if (input != null) {
            listener.read(new InputStats(source, rows, input.format().isDelimited() ? null : 0L, 0L));
        }
    }

    /** Runs a query, whose rows are then kept. */
    private StepStats count(Pipeline.Step step, RunListener listener) {
        long start = System.nanoTime();
        long rowsIn = 0;
        for (String name : step.from()) {
            long rows = source(name).count();
            reportInput(name, rows, listener);
            rowsIn += rows;
        }
        return new StepStats(
                step.name(),
                rowsIn,
                source(step.name()).count(),
                0,
                0,
                0,
                Duration.ofNanos(System.nanoTime() - start),
                List.of());
    }
}

package dev.pystep.spark;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonStep;
import dev.pystep.StepStats;
import dev.pystep.spark.internal.Job;
import dev.pystep.spark.internal.Log;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs a {@link PythonStep} over a Dataset. The driver and each executor need a Python, and no PySpark. */
public final class SparkSteps {
    private SparkSteps() {}

    /** The step must declare its fields. In mode table, the script finds the input in the variable {@code input}. */
    public static SparkResult apply(Dataset<Row> input, PythonStep step) {
        return apply(input, step, Map.of());
    }

    /**
     * The same with look-up tables, by their variables, which are broadcast.
     *
     * @param orderBy the order of the rows in each partition
     */
    public static SparkResult apply(
            Dataset<Row> input, PythonStep step, Map<String, Dataset<Row>> tables, Column... orderBy) {
        Job job = new Job(input.sparkSession(), step, new Log(message -> message));
        if (step.mode() != Mode.TABLE) {
            return new JobResult(job.overRows(input, tables, List.of(orderBy)));
        }
        if (tables.containsKey("input") || orderBy.length > 0) {
            throw PystepException.invalid("In mode table, the input is the table 'input', and has no `orderBy`");
        }
        Map<String, Dataset<Row>> sources = new LinkedHashMap<>(Map.of("input", input));
        sources.putAll(tables);
        return new JobResult(job.overTables(sources));
    }

    /** A step in mode table, as one task, over any number of whole tables. */
    public static SparkResult apply(SparkSession spark, PythonStep step, Map<String, Dataset<Row>> sources) {
        if (step.mode() != Mode.TABLE) {
            throw new IllegalArgumentException("A step in mode " + step.mode() + " needs an input");
        }
        return new JobResult(new Job(spark, step, new Log(message -> message)).overTables(sources));
    }

    private record JobResult(Job.Result result) implements SparkResult {
        @Override
        public Dataset<Row> output() {
            return result.output();
        }

        @Override
        public Dataset<Row> failed() {
            return result.failed();
        }

        @Override
        public StepStats stats() {
            return result.stats();
        }

        @Override
        public void close() {
            result.close();
        }
    }
}

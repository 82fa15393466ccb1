package dev.pystep.spark.pipeline;

import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.RowStream;
import dev.pystep.io.Scratch;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.formats.Formats;
import dev.pystep.io.storage.Staging;
import dev.pystep.io.storage.Urls;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.RunListener;
import dev.pystep.pipeline.Secrets;
import dev.pystep.spark.internal.Conversions;
import dev.pystep.spark.internal.Log;
import dev.pystep.spark.internal.Slot;
import dev.pystep.spark.internal.SparkTypes;
import dev.pystep.spark.internal.TaskFailure;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkThrowable;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;

/** One run of a pipeline on Spark, in a driver that spark-submit has started. */
public final class SparkRun implements AutoCloseable {
    private final Pipeline pipeline;
    private final RunListener listener;
    private final Secrets secrets;
    private final TempFolder folder = TempFolder.create();
    private final Staging streams = new Staging();
    private volatile @Nullable SparkOutputs outputs;
    private volatile @Nullable TempFolder downloads;

    public SparkRun(Pipeline pipeline, RunListener listener, Secrets secrets) {
        this.pipeline = pipeline;
        this.listener = listener;
        this.secrets = secrets;
    }

    /** Runs every step, and commits the outputs once all have succeeded. */
    public void execute(Staging.StandardOutput standardOutput) {
        pipeline.inputs().values().forEach(input -> Folders.check(input, true));
        pipeline.outputs().forEach(output -> Folders.check(output, false));
        try (PythonRuntime python = PythonRuntime.start(listener)) {
            pipeline.steps().stream()
                    .map(Pipeline.Step::python)
                    .filter(Objects::nonNull)
                    .forEach(python::check);
            execute(python, standardOutput);
        }
    }

    /** The runtime serves only for checks, since each step on Spark starts workers of its own. */
    private void execute(PythonRuntime python, Staging.StandardOutput standardOutput) {
        try (BufferAllocator allocator = new RootAllocator();
                Duck duck = new Duck(new Scratch(folder, allocator));
                SparkSession spark = start()) {
            run(spark, duck, python, standardOutput);
        } catch (Exception e) {
            throw TaskFailure.in(e).map(SparkRun::withRemedy).orElseGet(() -> explain(e));
        }
    }

    private static PystepException withRemedy(PystepException failure) {
        return failure.code() != PystepException.Code.SCRIPT
                ? failure
                : new PystepException(
                        failure.code(),
                        failure.getMessage() + "\nRows have no numbers on Spark: `error_output` shows those that fail.",
                        failure);
    }

    private static SparkSession start() {
        if (!org.apache.spark.package$.MODULE$.SPARK_VERSION().matches("4\\.[1-9].*")) {
            throw PystepException.invalid(
                    "pystep needs Spark 4.1, and this is " + org.apache.spark.package$.MODULE$.SPARK_VERSION());
        }
        SparkConf settings = new SparkConf()
                // Else Spark writes instants in a form that others read without their zone, guesses types from the
                // names of folders,
                // and replaces ${name} in a query's text.
                .set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
                .set("spark.sql.sources.partitionColumnTypeInference.enabled", "false")
                .set("spark.sql.variable.substitute", "false")
                .set("spark.sql.session.timeZone", "UTC")
                .set("spark.sql.ansi.enabled", "true")
                // Else "price" would be that word on Spark, and the column elsewhere.
                .set("spark.sql.ansi.doubleQuotedIdentifiers", "true")
                // Else a query could read a file as csv.`path`, with Spark's guesses and from the wrong folder.
                .set("spark.sql.runSQLOnFiles", "false")
                .set("spark.ui.showConsoleProgress", "false");
        if (settings.get("spark.master").startsWith("local")) {
            settings.setIfMissing("spark.ui.enabled", "false").setIfMissing("spark.driver.host", "127.0.0.1");
        }
        return SparkSession.builder().config(settings).getOrCreate();
    }

    private void run(SparkSession spark, Duck duck, PythonRuntime python, Staging.StandardOutput standardOutput)
            throws IOException {
        Configuration hadoop = spark.sparkContext().hadoopConfiguration();
        SparkOutputs folders = new SparkOutputs(hadoop);
        outputs = folders;
        List<Path> taken = new ArrayList<>();
        for (Place input : pipeline.inputs().values()) {
            Folders.matches(input, hadoop).forEach(found -> taken.add(found.getPath()));
        }
        for (Place output : pipeline.outputs()) {
            if (!output.isStandard()) {
                folders.check(output, taken);
                taken.addAll(Folders.pathsOf(output));
            }
        }
        pipeline.steps().stream()
                .map(Pipeline.Step::sql)
                .filter(Objects::nonNull)
                .forEach(sql -> new SparkSql(spark, sql).check());
        downloads = pipeline.downloads().fetch((url, target) -> download(url, target, hadoop));
        try {
            SparkFlow flow = new SparkFlow(spark, pipeline, new SparkInputs(spark, duck, new Log(secrets::mask)));
            new SparkSqlCheck(spark).check(pipeline, flow.openInputs(), python);
            python.close();
            flow.run(
                    (rows, place) -> {
                        if (place.isStandard()) {
                            collect(rows, place, duck);
                        } else {
                            folders.write(rows, place);
                        }
                    },
                    listener);
        } finally {
            Slot.retireAll();
        }
        streams.commit(standardOutput, folders::commit);
    }

    private static void download(String url, java.nio.file.Path target, Configuration hadoop) throws IOException {
        if (!Folders.isHadoops(url)) {
            Urls.download(url, target);
            return;
        }
        try (InputStream bytes = new Path(url).getFileSystem(hadoop).open(new Path(url))) {
            Files.copy(bytes, target);
        }
    }

    /** Standard output is the driver's, which fetches one task's rows at a time. */
    private void collect(Dataset<Row> rows, Place place, Duck duck) throws IOException {
        Schema fields = SparkTypes.toArrow(rows.schema(), "The last step");
        JavaRDD<byte[]> batches = Conversions.bytesOf(rows).persist(StorageLevel.MEMORY_AND_DISK());
        batches.count();
        BufferAllocator allocator = duck.scratch().allocator();
        try (RowStream all =
                RowStream.of(Conversions.reader(batches.toLocalIterator(), fields, allocator), allocator)) {
            Formats.write(all, place, streams.stage(place), duck.scratch());
        }
    }

    /** Spark's own innermost words, without its stack traces. */
    private static PystepException explain(Exception failure) {
        List<Throwable> causes = Stream.iterate((Throwable) failure, Objects::nonNull, Throwable::getCause)
                .toList();
        Throwable reported = causes.stream()
                .filter(SparkThrowable.class::isInstance)
                .reduce((outer, inner) -> inner)
                .orElse(failure);
        Throwable last = causes.get(causes.size() - 1);
        String message = Stream.of(reported, last)
                .distinct()
                .map(IoErrors::explain)
                .distinct()
                .collect(Collectors.joining(": "));
        if (last instanceof SparkThrowable raised && "USER_RAISED_EXCEPTION".equals(raised.getCondition())) {
            return new PystepException(
                    PystepException.Code.DATA,
                    String.valueOf(raised.getMessageParameters().get("errorMessage")),
                    failure);
        }
        boolean isWrong = last instanceof AnalysisException || last instanceof UnsupportedFileSystemException;
        return new PystepException(
                isWrong ? PystepException.Code.INVALID : PystepException.Code.DATA,
                "Spark failed: " + message,
                failure);
    }

    /** Removes all that was not committed. Another thread may call this as the JVM ends, which ends Spark and the workers. */
    @Override
    public void close() {
        Optional.ofNullable(outputs).ifPresent(SparkOutputs::close);
        streams.close();
        folder.close();
        Optional.ofNullable(downloads).ifPresent(TempFolder::close);
    }
}

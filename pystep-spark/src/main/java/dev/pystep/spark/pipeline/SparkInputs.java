package dev.pystep.spark.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.Batches;
import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.Scratch;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.formats.DeclaredText;
import dev.pystep.spark.internal.Conversions;
import dev.pystep.spark.internal.Log;
import dev.pystep.spark.internal.SparkTypes;
import dev.pystep.spark.internal.TaskFailure;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.util.AutoCloseables;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/** Opens a pipeline's inputs as Datasets. */
record SparkInputs(SparkSession spark, Duck duck, Log log) {
    Dataset<Row> open(Place place) throws IOException {
        Configuration hadoop = spark.sparkContext().hadoopConfiguration();
        List<FileStatus> found = Folders.matches(place, hadoop);
        return place.format() == Format.PARQUET
                ? new ParquetFolders(spark, place).open(found)
                : text(place, filesIn(place, found, hadoop), hadoop);
    }

    private static List<FileStatus> filesIn(Place place, List<FileStatus> found, Configuration hadoop)
            throws IOException {
        List<FileStatus> files = new ArrayList<>();
        for (FileStatus each : found) {
            List<FileStatus> within = each.isFile()
                    ? List.of(each)
                    : Stream.of(each.getPath()
                                    .getFileSystem(hadoop)
                                    .listStatus(each.getPath(), path -> !Folders.isHidden(path)))
                            .sorted()
                            .toList();
            if (within.stream().anyMatch(FileStatus::isDirectory)) {
                throw PystepException.invalid(
                        "Cannot read " + place.label() + ": it has folders in it. Name its files with a pattern");
            }
            files.addAll(within);
        }
        return files;
    }

    /** Spark's own parsers round decimals and replace bad bytes in silence. So it gives each file to a task, and pystep parses that. */
    private Dataset<Row> text(Place place, List<FileStatus> files, Configuration hadoop) throws IOException {
        Path first = files.stream()
                .filter(file -> file.getLen() > 0)
                .map(FileStatus::getPath)
                .findFirst()
                .orElse(null);
        DeclaredText text;
        try (InputStream start = first == null ? InputStream.nullInputStream() : Codecs.open(first, hadoop)) {
            text = new DeclaredText(place, start, duck);
        } catch (IOException e) {
            throw IoErrors.unreadable(first == null ? place.label() : first.getName(), IoErrors.explain(e), e);
        }
        StructType fields = SparkTypes.toSpark(text.fields(), "The input " + place.label());
        JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
        Broadcast<SerializableConfiguration> settings = context.broadcast(new SerializableConfiguration(hadoop));
        List<URI> uris = files.stream().map(file -> file.getPath().toUri()).toList();
        Log masks = log;
        JavaRDD<InternalRow> rows = context.parallelize(uris, Math.max(1, uris.size()))
                .flatMap(uri -> read(text, new Path(uri), settings.value().value(), masks));
        Dataset<Row> all = Conversions.dataset(spark, rows, fields);
        long most = spark.sessionState().conf().filesMaxPartitionBytes();
        boolean isLopsided =
                files.size() < context.defaultParallelism() && files.stream().anyMatch(file -> file.getLen() > most);
        return isLopsided ? all.repartition(context.defaultParallelism()) : all;
    }

    private static Iterator<InternalRow> read(DeclaredText text, Path file, Configuration hadoop, Log log) {
        TempFolder folder = TempFolder.create();
        Conversions.atTaskEnd(folder::close);
        try (InputStream bytes = Codecs.open(file, hadoop)) {
            Batches batches =
                    text.read(file.getName(), bytes, new Duck(new Scratch(folder, Conversions.taskAllocator())));
            Conversions.atTaskEnd(() -> AutoCloseables.closeNoChecked(batches));
            return Conversions.rows(() -> {
                try {
                    return batches.next();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (PystepException e) {
            throw TaskFailure.of(e, log);
        } catch (IOException e) {
            throw TaskFailure.of(IoErrors.unreadable(file.getName(), IoErrors.explain(e), e), log);
        }
    }
}

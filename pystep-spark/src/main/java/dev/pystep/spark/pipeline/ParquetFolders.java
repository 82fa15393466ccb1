package dev.pystep.spark.pipeline;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.parquet.ArrowFooter;
import dev.pystep.io.parquet.ParquetCheck;
import dev.pystep.spark.internal.Job;
import dev.pystep.spark.internal.SparkTypes;
import dev.pystep.spi.types.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.Metadata;

/** A Parquet input as Spark reads it, without what that would skip or change in silence. */
record ParquetFolders(SparkSession spark, Place place) {
    Dataset<Row> open(List<FileStatus> found) throws IOException {
        Configuration hadoop = spark.sparkContext().hadoopConfiguration();
        List<FileStatus> files = new ArrayList<>();
        for (FileStatus each : found) {
            if (each.isFile() && Folders.isHidden(each.getPath())) {
                throw refusal("Spark would skip " + each.getPath().getName()
                        + ", since its name starts with _ or a dot: rename it");
            }
            addFiles(each, hadoop, files);
        }
        // On a remote file system each check mostly waits, so several run at once.
        files.parallelStream()
                .flatMap(file -> problemOf(file, hadoop).stream())
                .findFirst()
                .ifPresent(why -> {
                    throw refusal(why);
                });
        // Else the fields of one file would stand for all, and any others be lost.
        Dataset<Row> rows = spark.read()
                .option("mergeSchema", true)
                .parquet(found.stream()
                        .map(each -> Folders.literal(each.getPath()))
                        .toArray(String[]::new));
        if (rows.inputFiles().length < files.size()) {
            throw refusal("Spark would skip some of its folders. Name its files with a pattern");
        }
        try (ParquetFileReader first = ParquetFileReader.open(HadoopInputFile.fromStatus(files.get(0), hadoop))) {
            return withFooter(rows, first.getFileMetaData());
        }
    }

    private static Optional<String> problemOf(FileStatus file, Configuration hadoop) {
        try (FSDataInputStream bytes = file.getPath().getFileSystem(hadoop).open(file.getPath())) {
            ParquetCheck.check(
                    position -> {
                        bytes.seek(position);
                        return bytes;
                    },
                    file.getLen());
            return Optional.empty();
        } catch (IOException e) {
            return Optional.of(file.getPath().getName() + ": " + IoErrors.explain(e));
        }
    }

    private static void addFiles(FileStatus path, Configuration hadoop, List<FileStatus> files) throws IOException {
        if (path.isFile()) {
            files.add(path);
            return;
        }
        for (FileStatus child :
                path.getPath().getFileSystem(hadoop).listStatus(path.getPath(), each -> !Folders.isHidden(each))) {
            addFiles(child, hadoop, files);
        }
    }

    private Dataset<Row> withFooter(Dataset<Row> rows, FileMetaData footer) {
        Map<String, Field> known = new HashMap<>();
        ArrowFooter.withSmallOffsets(
                        ArrowFooter.decode(footer.getKeyValueMetaData().getOrDefault(ArrowFooter.KEY, "")))
                .forEach(field -> known.put(field.getName(), field));
        footer.getSchema().getColumns().forEach(column -> {
            String name = column.getPath()[0];
            boolean isSparks = footer.getKeyValueMetaData().containsKey("org.apache.spark.version");
            if (column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.INT96 && !isSparks) {
                throw refusal("Spark would drop the nanoseconds of the INT96 field '" + name
                        + "': convert it on the local engine");
            }
            if (column.getPath().length == 1
                    && LogicalTypeAnnotation.jsonType()
                            .equals(column.getPrimitiveType().getLogicalTypeAnnotation())) {
                known.put(name, FieldTypes.field(name, "json"));
            }
        });
        known.forEach((name, field) -> {
            if (SparkTypes.has(field, type -> type.kind() == Kind.DURATION)) {
                throw refusal(
                        "Spark would take the duration '" + name + "' for a number: convert it on the local engine");
            }
        });
        return rows.select(Stream.of(rows.schema().fields())
                .map(field -> {
                    Metadata more = known.containsKey(field.name())
                            ? SparkTypes.metadataOf(known.get(field.name()))
                            : Metadata.empty();
                    return Job.column(field.name()).as(field.name(), more.isEmpty() ? field.metadata() : more);
                })
                .toArray(Column[]::new));
    }

    private PystepException refusal(String why) {
        return PystepException.invalid("Cannot read " + place.label() + ": " + why);
    }
}

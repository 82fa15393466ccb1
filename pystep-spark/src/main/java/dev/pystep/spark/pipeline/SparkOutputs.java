package dev.pystep.spark.pipeline;

import dev.pystep.PystepException;
import dev.pystep.internal.TempFolder;
import dev.pystep.pipeline.files.Format;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.Staging;
import dev.pystep.spark.internal.Job;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Folders of part files in the making. Each takes its target's place only once all are written. Any thread may close this. */
final class SparkOutputs implements AutoCloseable {
    private static final String DONE = "_SUCCESS";

    /** The folder holds the new output, and during the commit the old one. */
    private record Staged(
            Place place,
            FileSystem system,
            Path target,
            Path folder,
            @Nullable TempFolder local) {
        Path fresh() {
            return new Path(folder, "new");
        }

        Path old() {
            return new Path(folder, "old");
        }
    }

    private final Configuration hadoop;
    private final List<Staged> staged = new ArrayList<>();
    private boolean closed;

    SparkOutputs(Configuration hadoop) {
        this.hadoop = hadoop;
    }

    /** Refuses an output whose replacing would take anything but an earlier output. */
    void check(Place place, List<Path> others) throws IOException {
        Path target = Folders.pathsOf(place).get(0);
        FileSystem system = target.getFileSystem(hadoop);
        if (others.stream().anyMatch(other -> isWithin(other, target) || isWithin(target, other))) {
            throw PystepException.invalid(
                    "Cannot write " + place.label() + ": it overlaps an input or another output. Choose another name");
        }
        if (system.exists(target) && system.getFileStatus(target).isDirectory()) {
            for (FileStatus file : system.listStatus(target)) {
                if (file.isDirectory() || !file.getPath().getName().matches("part-.*|" + DONE + "|\\..*\\.crc")) {
                    throw PystepException.invalid("Cannot write " + place.label() + ": that folder has "
                            + file.getPath().getName() + ", which is no part of an earlier output");
                }
            }
        }
    }

    private static boolean isWithin(Path path, Path folder) {
        return Stream.iterate(path, Objects::nonNull, Path::getParent).anyMatch(folder::equals);
    }

    /** Refuses, before any row runs, the fields that the format cannot hold. */
    static void checkFields(StructType fields, Place place) {
        for (StructField field : place.format().isDelimited() ? fields.fields() : new StructField[0]) {
            DataType type = field.dataType();
            if (type instanceof BinaryType
                    || type instanceof StructType
                    || type instanceof ArrayType
                    || type instanceof MapType) {
                throw PystepException.invalid("Cannot write " + place.label() + ": Spark's CSV cannot hold the field '"
                        + field.name() + "' of type " + type.sql() + ". Write Parquet");
            }
        }
    }

    void write(Dataset<Row> rows, Place place) throws IOException {
        String folder = stage(place).fresh().toString();
        if (place.format() == Format.PARQUET) {
            rows.write().parquet(folder);
            return;
        }
        // Spark's defaults keep only milliseconds, trim text, and leave out nulls.
        DataFrameWriter<Row> writer = guarded(rows, place)
                .write()
                .option("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX")
                .option("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS")
                .option("compression", place.gzip() ? "gzip" : "none");
        if (place.format().isJson()) {
            writer.option("ignoreNullFields", false).json(folder);
            return;
        }
        writer.option("header", true)
                .option(
                        "sep",
                        String.valueOf(Objects.requireNonNullElse(
                                        place.options().delimiter(), place.format() == Format.TSV ? '\t' : ','))
                                .replace("\\", "\\\\"))
                .option("escape", "\"")
                .option("ignoreLeadingWhiteSpace", false)
                .option("ignoreTrailingWhiteSpace", false)
                .csv(folder);
    }

    /** Spark's CSV writer leaves out a row whose only value is null. */
    private static Dataset<Row> guarded(Dataset<Row> rows, Place place) {
        if (!place.format().isDelimited() || rows.columns().length != 1) {
            return rows;
        }
        String name = rows.columns()[0];
        Column refusal = functions.raise_error(functions.lit("Spark's CSV would lose a row of " + place.label()
                + " whose only value is null: write Parquet, or add a field"));
        return rows.select(functions.coalesce(Job.column(name), refusal).as(name));
    }

    private synchronized Staged stage(Place place) throws IOException {
        requireOpen();
        Path target = Folders.pathsOf(place).get(0);
        // One on this machine is cleared by a later run, even if this one is killed.
        TempFolder local = place.path() == null
                ? null
                : TempFolder.createIn(Staging.nearestFolder(Staging.realPath(place.path())), ".pystep-");
        Path folder = local == null
                ? new Path(target.getParent(), ".pystep-" + UUID.randomUUID())
                : new Path("file", null, local.path().toString());
        Staged output = new Staged(place, target.getFileSystem(hadoop), target, folder, local);
        staged.add(output);
        return output;
    }

    private void requireOpen() {
        if (closed) {
            throw new PystepException(PystepException.Code.CANCELLED, "The run was cancelled");
        }
    }

    synchronized void commit() {
        requireOpen();
        Deque<Staged> begun = new ArrayDeque<>();
        try {
            for (Staged output : staged) {
                begun.push(output);
                output.system.mkdirs(output.target.getParent());
                if (output.system.exists(output.target)) {
                    move(output, output.target, output.old());
                }
                move(output, output.fresh(), output.target);
            }
        } catch (IOException e) {
            String label = begun.getFirst().place.label();
            begun.forEach(this::undo);
            throw new PystepException(PystepException.Code.DATA, "Cannot write " + label + ": " + e.getMessage(), e);
        }
    }

    private void undo(Staged output) {
        try {
            if (!output.system.exists(output.fresh())) {
                move(output, output.target, output.fresh());
            }
            if (output.system.exists(output.old())) {
                move(output, output.old(), output.target);
            }
        } catch (IOException e) {
            // Its folder has the only copy of the old output, and so stays.
            staged.remove(output);
        }
    }

    private static void move(Staged output, Path from, Path to) throws IOException {
        if (!output.system.rename(from, to)) {
            throw new IOException("cannot move " + from + " to " + to);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        for (Staged output : staged) {
            try {
                if (output.local != null) {
                    output.local.close();
                } else {
                    output.system.delete(output.folder, true);
                }
            } catch (IOException e) {
                // What is left is hidden, and no output.
            }
        }
    }
}

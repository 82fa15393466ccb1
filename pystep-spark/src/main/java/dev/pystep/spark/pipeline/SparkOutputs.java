package dev.pystep.spark.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.storage.Staging;
import dev.pystep.spi.util.TempFolder;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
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
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** Folders of part files in the making. Each takes its target's place only once all are written. Any thread may close this. */
final class SparkOutputs implements AutoCloseable {
    /** The names that Spark gives its files, and Hadoop their checksums. */
    private static final String PART = "\\.?(part-\\d{5,}-[-\\p{XDigit}]{36}-c\\d+\\..*|_SUCCESS(\\.crc)?)";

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
        try {
            requireReplaceable(system, target);
        } catch (IOException e) {
            throw PystepException.invalid("Cannot write " + place.label() + ": " + e.getMessage());
        }
    }

    /** Gives one of the files that hold the old rows, or null if there is none. */
    private static @Nullable Path requireReplaceable(FileSystem system, Path target) throws IOException {
        if (!system.exists(target)) {
            return null;
        }
        FileStatus old = system.getFileStatus(target);
        FileStatus part = old.isFile() ? old : null;
        for (FileStatus file : old.isFile() ? new FileStatus[0] : system.listStatus(target)) {
            if (file.isDirectory() || !file.getPath().getName().matches(PART)) {
                throw new IOException(
                        "that folder has " + file.getPath().getName() + ", which is no part of an earlier output");
            }
            part = Folders.isHidden(file.getPath()) ? part : file;
        }
        if (Stream.of(old, part)
                .anyMatch(each ->
                        each != null && !each.getPermission().getUserAction().implies(FsAction.WRITE))) {
            throw new IOException("it is read-only");
        }
        return part == null ? null : part.getPath();
    }

    private static boolean isWithin(Path path, Path folder) {
        return Stream.iterate(path, Objects::nonNull, Path::getParent).anyMatch(folder::equals);
    }

    void write(Dataset<Row> rows, Place place) throws IOException {
        Staged output = stage(place);
        Dataset<Row> checked = rows;
        if (output.local != null && !rows.sparkSession().sparkContext().isLocal()) {
            String mark = Files.createFile(output.local.path().resolve("seen")).toString();
            checked = rows.filter(seesFolder(mark, place.label()));
        }
        if (place.format() == Format.PARQUET) {
            checked.write().parquet(output.fresh().toString());
        } else {
            TextParts.write(checked, place, output.fresh().toString());
        }
    }

    /** An executor on another machine would write to its own disk, and those rows be missing here. */
    private static Column seesFolder(String mark, String label) {
        boolean[] isSeen = {false};
        UDF0<Boolean> check = () -> {
            if (!isSeen[0] && !new File(mark).exists()) {
                throw new PystepException(
                        PystepException.Code.DATA,
                        "Cannot write " + label
                                + ": the executors do not share this machine's folder. Use hdfs:, s3a: or a shared mount");
            }
            isSeen[0] = true;
            return true;
        };
        return functions.udf(check, DataTypes.BooleanType).asNondeterministic().apply();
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
        if (local == null && output.system.exists(target)) {
            // Until the commit, the new rows do not have the old ones' permissions.
            output.system.mkdirs(folder, new FsPermission(FsAction.ALL, FsAction.NONE, FsAction.NONE));
        }
        return output;
    }

    private void requireOpen() {
        if (closed) {
            throw PystepException.cancelled();
        }
    }

    synchronized void commit() {
        requireOpen();
        for (Staged output : staged) {
            try {
                Path oldPart = requireReplaceable(output.system, output.target);
                PartAttributes.copy(output.system, output.target, oldPart, output.fresh());
            } catch (IOException e) {
                throw IoErrors.unwritable(output.place.label(), IoErrors.explain(e), e);
            }
        }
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

package dev.pystep.spark.internal;

import dev.pystep.PystepException;
import dev.pystep.SplitStep;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.util.AutoCloseables;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.spark.sql.types.StructType;

/**
 * What executors need beside the step.
 *
 * @param files a zip of the step's files under their absolute paths; empty where executors share the driver's process
 * @param fields of each whole table
 * @param lookUps the batches of each one that is broadcast
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Shipment(byte[] files, Map<String, StructType> fields, Map<String, List<byte[]>> lookUps)
        implements Serializable {
    private static final long MOST_BYTES = 1L << 30;

    /** An empty extra block, as the mark of a file that can be run. */
    private static final byte[] EXECUTABLE = {'p', 'x', 0, 0};

    static byte[] pack(List<Path> paths) throws IOException {
        Set<Path> all = new LinkedHashSet<>();
        for (Path path : paths) {
            try (Stream<Path> below = Files.walk(path.normalize(), FileVisitOption.FOLLOW_LINKS)) {
                below.filter(file -> !file.toString().contains("__pycache__")).forEach(all::add);
            }
        }
        if (all.stream().mapToLong(file -> file.toFile().length()).sum() > MOST_BYTES) {
            throw PystepException.invalid(
                    "A step's libraries and resources may take 1 GiB on Spark: put larger files where the executors can read them");
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            zip.setLevel(Deflater.BEST_SPEED);
            for (Path file : all) {
                ZipEntry entry = new ZipEntry(file.getRoot().relativize(file) + (Files.isDirectory(file) ? "/" : ""));
                entry.setExtra(Files.isExecutable(file) ? EXECUTABLE : null);
                zip.putNextEntry(entry);
                if (!Files.isDirectory(file)) {
                    Files.copy(file, zip);
                }
            }
        }
        return bytes.toByteArray();
    }

    /** The step with its files below this folder. */
    SplitStep unpack(SplitStep step, Path folder) throws IOException {
        if (files.length == 0) {
            return step;
        }
        try (ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(files))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                Path file = folder.resolve(entry.getName());
                Files.createDirectories(entry.isDirectory() ? file : file.getParent());
                if (!entry.isDirectory()) {
                    Files.copy(zip, file);
                    file.toFile().setExecutable(entry.getExtra() != null);
                }
            }
        }
        SplitStep moved = step.moved(path -> folder.resolve(path.getRoot().relativize(path.normalize())));
        Files.createDirectories(moved.folder());
        return moved;
    }

    /** Opens every table for as long as it is used. Those that are no look-ups have the batches that the function gives. */
    <T> T withTables(
            Function<String, Iterator<byte[]>> sources,
            BufferAllocator allocator,
            Function<Map<String, ArrowReader>, T> use) {
        Map<String, ArrowReader> tables = new LinkedHashMap<>();
        fields.forEach((name, type) -> tables.put(
                name,
                Conversions.reader(
                        lookUps.containsKey(name) ? lookUps.get(name).iterator() : sources.apply(name),
                        SparkTypes.toArrow(type, "The table '" + name + "'"),
                        allocator)));
        try {
            return use.apply(tables);
        } finally {
            AutoCloseables.closeNoChecked(AutoCloseables.all(tables.values()));
        }
    }
}

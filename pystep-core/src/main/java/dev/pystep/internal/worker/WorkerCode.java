package dev.pystep.internal.worker;

import dev.pystep.PystepException;
import dev.pystep.spi.util.TempFolder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.jspecify.annotations.Nullable;

/**
 * The worker's Python package, unpacked. It stays in the user's cache, where Python keeps its bytecode: compiling that anew would take
 * most of a worker's start. Where there is no cache to write to, it goes into a temporary folder.
 */
final class WorkerCode implements AutoCloseable {
    private final Path path;
    private @Nullable TempFolder temporary;

    WorkerCode() {
        try (InputStream resource = Objects.requireNonNull(WorkerCode.class.getResourceAsStream("worker.zip"))) {
            byte[] zip = resource.readAllBytes();
            Path cached = cached(zip);
            if (cached == null) {
                temporary = TempFolder.create();
                unpack(zip, temporary.path());
            }
            path = cached != null ? cached : Objects.requireNonNull(temporary).path();
        } catch (IOException e) {
            close();
            throw new PystepException(PystepException.Code.ENVIRONMENT, "Cannot unpack the Python worker: " + e, e);
        }
    }

    private static @Nullable Path cached(byte[] zip) {
        String given = Objects.requireNonNullElse(System.getenv("XDG_CACHE_HOME"), "");
        Path cache = given.isEmpty()
                ? Path.of(Objects.requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")), ".cache")
                : Path.of(given);
        CRC32 sum = new CRC32();
        sum.update(zip);
        Path folder = cache.resolve("pystep").resolve("worker-" + Long.toHexString(sum.getValue()) + "-" + zip.length);
        if (cache.isAbsolute() && !Files.exists(folder)) {
            try (TempFolder staging =
                    TempFolder.createIn(Files.createDirectories(cache.resolve("pystep")), ".pystep-")) {
                Files.move(unpack(zip, staging.path().resolve("worker")), folder, StandardCopyOption.ATOMIC_MOVE);
            } catch (IOException | PystepException e) {
                // Another process was quicker, or the cache is read-only.
            }
        }
        return cache.isAbsolute() && Files.isReadable(folder.resolve("__main__.py")) ? folder : null;
    }

    private static Path unpack(byte[] bytes, Path folder) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(bytes))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                Path file = folder.resolve(entry.getName());
                if (!entry.isDirectory()) {
                    Files.createDirectories(Objects.requireNonNull(file.getParent()));
                    Files.copy(zip, file);
                }
            }
        }
        return folder;
    }

    Path path() {
        return path;
    }

    @Override
    public void close() {
        if (temporary != null) {
            temporary.close();
        }
    }
}

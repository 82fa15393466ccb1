package dev.pystep.io.storage;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Zip archives, with the checks that the library leaves to its caller: checksums, and names that occur twice. */
public final class ZipArchive {
    private ZipArchive() {}

    static <T> T read(Path file, String name, Urls.Reading<T> reading) throws IOException {
        try (ZipFile archive = open(file)) {
            List<ZipArchiveEntry> found = entries(archive, file).stream()
                    .filter(entry -> ArchiveUrl.normalized(entry.getName()).equals(name))
                    .toList();
            if (found.size() != 1) {
                throw ArchiveUrl.notOneEntry(found.size());
            }
            ZipArchiveEntry entry = found.get(0);
            if (entry.isDirectory() || entry.isUnixSymlink()) {
                throw ArchiveUrl.notAFile(entry.isDirectory());
            }
            return read(archive, entry, reading);
        }
    }

    /** Checks every entry, for a format such as xlsx that another library reads. */
    public static void verify(Path file) throws IOException {
        try (ZipFile archive = open(file)) {
            Set<String> names = new HashSet<>();
            for (ZipArchiveEntry entry : entries(archive, file)) {
                if (!entry.isDirectory() && !names.add(entry.getName())) {
                    throw new IOException("it is damaged: it has " + entry.getName() + " twice");
                }
                read(archive, entry, unused -> true);
            }
        }
    }

    private static ZipFile open(Path file) throws IOException {
        try {
            return ZipFile.builder().setPath(file).get();
        } catch (IOException e) {
            throw Files.isReadable(file) ? new IOException("it is no zip archive, or was damaged or cut short", e) : e;
        }
    }

    private static List<ZipArchiveEntry> entries(ZipFile archive, Path file) throws IOException {
        List<ZipArchiveEntry> entries = Collections.list(archive.getEntries());
        try (InputStream bytes = Files.newInputStream(file)) {
            byte[] start = bytes.readNBytes(30);
            // Only the last archive's directory is found. A split archive's marker takes the first four bytes.
            if (!entries.isEmpty()
                    && ZipArchiveInputStream.matches(start, start.length)
                    && entries.stream().allMatch(entry -> entry.getLocalHeaderOffset() > 4)) {
                throw Concatenation.refusal("zip");
            }
        }
        return entries;
    }

    private static <T> T read(ZipFile archive, ZipArchiveEntry entry, Urls.Reading<T> reading) throws IOException {
        try (CheckedInputStream bytes = new CheckedInputStream(archive.getInputStream(entry), new CRC32())) {
            T result = reading.of(CloseShieldInputStream.wrap(bytes));
            bytes.transferTo(OutputStream.nullOutputStream());
            if (bytes.getChecksum().getValue() != entry.getCrc()) {
                throw new IOException("it is damaged: " + entry.getName() + " has the wrong CRC");
            }
            return result;
        }
    }
}

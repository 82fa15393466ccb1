package dev.pystep.io.storage;

import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URL of a file within another, spelled as in Commons VFS: {@code zip:ARCHIVE!/ENTRY}, where the archive is a URL too.
 * VFS's own readers are not used, because they give part of a damaged or concatenated file without a word.
 */
record ArchiveUrl(String scheme, String archive, String entry) {
    private static final Pattern URL = Pattern.compile("(?is)(zip|[jwesp]ar|ejb3|tar|tgz|tbz2|gz|bz2):(.*)");

    /** Empty for a URL of another kind. */
    static Optional<ArchiveUrl> parse(String url) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String rest = parts.group(2);
        int mark = rest.lastIndexOf('!');
        return Optional.of(new ArchiveUrl(
                parts.group(1).toLowerCase(Locale.ROOT),
                mark < 0 ? rest : rest.substring(0, mark),
                mark < 0 ? "" : normalized(Urls.decoded(rest.substring(mark + 1)))));
    }

    /** Archives spell one name in several ways, such as {@code a.csv}, {@code ./a.csv} and {@code /a.csv}. */
    static String normalized(String name) {
        return ("/" + name.replace('\\', '/') + "/").replaceAll("/(\\.?/)+", "/");
    }

    static IOException notOneEntry(int found) {
        return new IOException(
                found == 0
                        ? "there is no such file"
                        : "the archive has " + found + " entries of that name. Unpack it, and name the one to read");
    }

    static IOException notAFile(boolean isFolder) {
        return new IOException(isFolder ? "it is a folder" : "it is a link or a special file. Name the file itself");
    }

    <T> T read(Urls.Reading<T> reading) throws IOException {
        return switch (scheme) {
            case "gz", "bz2" -> readArchive(reading);
            case "tar", "tgz", "tbz2" -> readArchive(bytes -> TarArchive.read(bytes, entry, reading));
            default -> readZip(reading);
        };
    }

    private <T> T readArchive(Urls.Reading<T> reading) throws IOException {
        return Urls.read(archive, bytes -> {
            try (InputStream plain =
                    switch (scheme) {
                        case "gz", "tgz" -> Decompressor.gzip(bytes);
                        case "bz2", "tbz2" -> Decompressor.bzip2(bytes);
                        default -> bytes;
                    }) {
                return reading.of(plain);
            }
        });
    }

    /** A zip file has its directory at the end, so one that is not local is copied first. */
    private <T> T readZip(Urls.Reading<T> reading) throws IOException {
        Optional<Path> local = Urls.localPath(archive).filter(Files::isRegularFile);
        if (local.isPresent()) {
            return ZipArchive.read(local.get(), entry, reading);
        }
        try (TempFolder folder = TempFolder.create()) {
            Path copy = folder.path().resolve("archive");
            Urls.download(archive, copy);
            return ZipArchive.read(copy, entry, reading);
        }
    }
}

package dev.pystep.io.storage;

import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.Scratch;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** One file of an input, on this machine, where it can be read as often as needed. */
public record InputFile(String label, Path path, Place place) {
    /** Copies what is remote, or can be read only once. */
    public static List<InputFile> of(Place place, InputStream standardInput, Scratch scratch) throws IOException {
        if (place.files().size() > 1) {
            return place.files().stream()
                    .map(file -> new InputFile(String.valueOf(file.getFileName()), file, place))
                    .toList();
        }
        Path path = place.path();
        if (path != null && Files.isRegularFile(path)) {
            return List.of(new InputFile(place.label(), path, place));
        }
        Path copy = scratch.newFile();
        if (place.location() instanceof Place.Url remote) {
            Urls.download(remote.url(), copy);
        } else {
            try (InputStream bytes = path == null ? standardInput : Files.newInputStream(path)) {
                Files.copy(bytes, copy);
            }
        }
        return List.of(new InputFile(place.label(), copy, place));
    }

    /** Compression is told by the first bytes, since a server or a pipe may have undone it. */
    public boolean isCompressed() throws IOException {
        try (InputStream bytes = Files.newInputStream(path)) {
            byte[] start = bytes.readNBytes(2);
            // Even no text at all takes some bytes in gzip.
            if (place.gzip() && place.files().contains(path) && start.length < 2) {
                throw IoErrors.cutShort();
            }
            return Arrays.equals(start, new byte[] {0x1F, (byte) 0x8B});
        }
    }

    /** Its content, decompressed. The caller closes the stream. */
    public InputStream bytes() throws IOException {
        boolean gzip = isCompressed();
        InputStream bytes = new BufferedInputStream(Files.newInputStream(path), 1 << 16);
        return gzip ? Decompressor.gzip(bytes) : bytes;
    }
}

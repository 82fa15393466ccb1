package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One file of an input, on this machine, where it can be read as often as needed. */
record InputFile(String label, Path path, Place place) {
    /** Copies what is remote, or can be read only once. */
    static List<InputFile> of(Place place, InputStream standardInput, Duck duck) throws IOException {
        if (place.files().size() > 1) {
            return place.files().stream()
                    .map(file -> new InputFile(String.valueOf(file.getFileName()), file, place))
                    .toList();
        }
        Path path = place.path();
        if (path != null && Files.isRegularFile(path)) {
            return List.of(new InputFile(place.label(), path, place));
        }
        Path copy = duck.newFile();
        if (place.location() instanceof Place.Url remote) {
            Urls.download(remote.url(), copy);
        } else {
            try (InputStream bytes = path == null ? standardInput : Files.newInputStream(path)) {
                Files.copy(bytes, copy);
            }
        }
        return List.of(new InputFile(place.label(), copy, place));
    }

    /** Its text as UTF-8. Compression is told by the first bytes, since a server or a pipe may have undone it. */
    InputStream text() throws IOException {
        InputStream bytes = new BufferedInputStream(Files.newInputStream(path), 1 << 16);
        try {
            bytes.mark(2);
            boolean gzip = bytes.read() == 0x1F && bytes.read() == 0x8B;
            bytes.reset();
            // Even no text at all takes some bytes in gzip.
            if (place.gzip() && place.files().contains(path) && Files.size(path) < 2) {
                throw Failures.cutShort();
            }
            return Texts.asUtf8(
                    gzip ? Decompressor.gzip(bytes) : bytes, place.options().encoding());
        } catch (IOException e) {
            bytes.close();
            throw e;
        }
    }

    PystepException unreadable(Exception cause) {
        return Source.unreadable(
                label, Duck.explain(cause instanceof EOFException ? Failures.cutShort() : cause), cause);
    }
}

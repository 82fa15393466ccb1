package dev.pystep.io.text;

import dev.pystep.io.IoErrors;
import dev.pystep.io.Scratch;
import dev.pystep.io.storage.InputFile;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.input.BOMInputStream;

/**
 * A text file in UTF-8 that several threads can read, each from a position of its own.
 *
 * @param start where the text begins, after any byte-order mark
 * @param savedAs the encoding of the user's file
 */
public record TextFile(String label, Path path, long start, long size, Charset savedAs, boolean hasBom) {
    /** A test may set this property, to have even a small file read in many splits. */
    private static final String SPLIT_BYTES = "pystep.split.bytes";

    private static final int READ_BYTES = 64 << 10;

    /** A file that is compressed, or in another encoding, is first copied as plain UTF-8. */
    public static TextFile of(InputFile file, Scratch scratch) throws IOException {
        try (InputStream bytes = file.bytes()) {
            BOMInputStream marked = Texts.marked(bytes);
            Charset charset = Texts.charsetOf(marked, file.place().options().encoding());
            boolean isPlain = charset.equals(StandardCharsets.UTF_8) && !file.isCompressed();
            Path path = isPlain ? file.path() : scratch.newFile();
            if (!isPlain) {
                Files.copy(Texts.asUtf8(marked, charset), path);
            }
            long start = isPlain && marked.hasBOM() ? marked.getBOM().length() : 0;
            return new TextFile(file.label(), path, start, Files.size(path), charset, marked.hasBOM());
        }
    }

    /** About how many bytes make a split. */
    public static int splitBytes() {
        return Integer.getInteger(SPLIT_BYTES, 2 << 20);
    }

    /** The caller closes the stream. */
    public InputStream open(long position) throws IOException {
        FileInputStream text = new FileInputStream(path.toFile());
        text.skipNBytes(position);
        return text;
    }

    /** Fills the start of the array with so many bytes from this position. */
    public void read(long position, byte[] bytes, int length) throws IOException {
        try (InputStream text = open(position)) {
            // Each call copies through a native buffer of its own size, which is cheap only while it is small.
            for (int at = 0; at < length; at += READ_BYTES) {
                int wanted = Math.min(READ_BYTES, length - at);
                if (text.readNBytes(bytes, at, wanted) < wanted) {
                    throw IoErrors.changed(null);
                }
            }
        }
    }

    /** For one thread. */
    public Texts checker() {
        return new Texts(!savedAs.equals(StandardCharsets.UTF_8));
    }
}

package dev.pystep.io.storage;

import dev.pystep.io.IoErrors;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads all the members of gzip or bzip2 data, and fails on anything else after them but padding. The JDK's reader ends
 * in silence at a damaged member, and those of Commons Compress refuse the zeros that BSD tar pads its output with.
 */
public final class Decompressor extends InputStream {
    private final InputStream compressed;
    private final IOFunction<InputStream, InputStream> decoder;
    private @Nullable InputStream member;

    private Decompressor(InputStream bytes, IOFunction<InputStream, InputStream> decoder) {
        // A decoder needs mark() to give back what it has read beyond its member.
        compressed = new BufferedInputStream(bytes, 1 << 16);
        this.decoder = decoder;
    }

    public static InputStream gzip(InputStream bytes) {
        return new Decompressor(bytes, GzipCompressorInputStream::new);
    }

    public static InputStream bzip2(InputStream bytes) {
        return new Decompressor(bytes, BZip2CompressorInputStream::new);
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        try {
            if (member == null) {
                member = openMember();
            }
            int read;
            while ((read = member.read(target, offset, length)) < 0 && skipPadding()) {
                member.close();
                member = openLaterMember();
            }
            return read;
        } catch (EOFException e) {
            throw IoErrors.cutShort();
        }
    }

    private InputStream openMember() throws IOException {
        return decoder.apply(CloseShieldInputStream.wrap(compressed));
    }

    private InputStream openLaterMember() throws IOException {
        try {
            return openMember();
        } catch (EOFException e) {
            throw IoErrors.cutShort();
        } catch (IOException e) {
            throw new IOException("what follows its first compressed data is damaged: " + IoErrors.explain(e), e);
        }
    }

    /** Gives false at the end of the data. */
    private boolean skipPadding() throws IOException {
        int next;
        do {
            compressed.mark(1);
            next = compressed.read();
        } while (next == 0);
        compressed.reset();
        return next > 0;
    }

    @Override
    public void close() throws IOException {
        try (compressed) {
            if (member != null) {
                member.close();
            }
        }
    }
}

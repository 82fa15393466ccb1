package dev.pystep.spark.pipeline;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;

/** Reads Zstandard data. The library's own stream can miss that a frame after the first was cut short. */
final class WholeFrames extends InputStream {
    private final ReadableByteChannel source;
    private final ZstdDecompressCtx decoder = new ZstdDecompressCtx();
    private final ByteBuffer packed = ByteBuffer.allocateDirect(1 << 17).flip();
    private final ByteBuffer plain = ByteBuffer.allocateDirect(1 << 17).flip();
    private boolean betweenFrames;

    WholeFrames(InputStream bytes) {
        source = Channels.newChannel(bytes);
    }

    @Override
    public int read() throws IOException {
        return fill() ? Byte.toUnsignedInt(plain.get()) : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (!fill()) {
            return -1;
        }
        int read = Math.min(length, plain.remaining());
        plain.get(target, offset, read);
        return read;
    }

    /** Gives false at the end of the data. */
    private boolean fill() throws IOException {
        while (!plain.hasRemaining()) {
            boolean ended = false;
            if (!packed.hasRemaining()) {
                ended = source.read(packed.clear()) < 0;
                packed.flip();
            }
            if (ended && betweenFrames) {
                return false;
            }
            try {
                betweenFrames = decoder.decompressDirectByteBufferStream(plain.clear(), packed);
            } catch (ZstdException e) {
                throw new IOException("it is damaged: " + e.getMessage(), e);
            } finally {
                plain.flip();
            }
            if (ended && !betweenFrames && !plain.hasRemaining()) {
                throw new IOException("it ends too early, and so was cut short");
            }
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        try (source) {
            decoder.close();
        }
    }
}

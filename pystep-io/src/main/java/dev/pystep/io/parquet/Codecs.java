package dev.pystep.io.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;
import org.xerial.snappy.Snappy;

/** Compresses and decompresses pages. A codec's library is loaded when its first page comes. */
final class Codecs {
    /** A page may claim this size unchecked. Room for more is made only as far as its compressed bytes bear the claim out. */
    private static final int TRUSTED_BYTES = 8 << 20;

    /** Neither Snappy nor LZ4 can shrink anything by more than this factor. */
    private static final long BEST_BLOCK_RATIO = 256;

    private static final int ZSTD_LEVEL = 3;

    private Codecs() {}

    static CompressionCodec named(String name) {
        return switch (name) {
            case "snappy" -> CompressionCodec.SNAPPY;
            case "zstd" -> CompressionCodec.ZSTD;
            case "gzip" -> CompressionCodec.GZIP;
            case "lz4" -> CompressionCodec.LZ4_RAW;
            case "none" -> CompressionCodec.UNCOMPRESSED;
            default -> throw new IllegalArgumentException("There is no compression named " + name);
        };
    }

    /** The same codec if pystep can write it, and otherwise Snappy. */
    static CompressionCodec writable(CompressionCodec codec) {
        return switch (codec) {
            case LZO, BROTLI, LZ4 -> CompressionCodec.SNAPPY;
            default -> codec;
        };
    }

    /** Appends the compressed form of the page. */
    static void compress(CompressionCodec codec, byte[] page, int size, Bytes out) throws IOException {
        switch (codec) {
            case UNCOMPRESSED -> out.add(page, 0, size);
            case SNAPPY -> {
                byte[] target = out.reserve(Snappy.maxCompressedLength(size));
                out.size += Snappy.compress(page, 0, size, target, out.size);
            }
            case ZSTD -> {
                int room = Math.toIntExact(Zstd.compressBound(size));
                out.size += (int) Zstd.compressByteArray(out.reserve(room), out.size, room, page, 0, size, ZSTD_LEVEL);
            }
            case LZ4_RAW -> {
                LZ4Compressor lz4 = LZ4Factory.fastestInstance().fastCompressor();
                int room = lz4.maxCompressedLength(size);
                out.size += lz4.compress(page, 0, size, out.reserve(room), out.size, room);
            }
            case GZIP -> {
                try (OutputStream gzip = new GZIPOutputStream(out.asStream(), 1 << 16)) {
                    gzip.write(page, 0, size);
                }
            }
            default -> throw new IllegalArgumentException("Cannot compress with " + codec);
        }
    }

    /** Appends what the compressed bytes hold, which must be of the given size. */
    static void decompress(CompressionCodec codec, ByteReader in, int size, Bytes out) throws ParquetException {
        if (codec == CompressionCodec.LZO) {
            throw new ParquetException("it is compressed with LZO, which pystep cannot read");
        }
        int start = out.size;
        try {
            // Some writers store nothing at all for an empty page, which is not valid in every codec.
            if (size > 0) {
                expand(codec, in, size, out);
            }
        } catch (IOException | RuntimeException e) {
            throw ParquetException.damaged("a page cannot be decompressed");
        }
        ParquetException.check(out.size - start == size, "a page does not have the size that its header gives");
    }

    private static void expand(CompressionCodec codec, ByteReader in, int size, Bytes out) throws IOException {
        int length = in.remaining();
        boolean plausible = size <= BEST_BLOCK_RATIO * length;
        switch (codec) {
            case UNCOMPRESSED -> out.add(in.array, in.position, length);
            case SNAPPY -> {
                // The library writes as many bytes as the block says, without looking at the target's size.
                if (plausible && Snappy.uncompressedLength(in.array, in.position, length) == size) {
                    out.size += Snappy.uncompress(in.array, in.position, length, out.reserve(size), out.size);
                }
            }
            case LZ4_RAW, LZ4 -> {
                if (plausible && codec == CompressionCodec.LZ4 && hasHadoopFrames(in, size)) {
                    while (in.remaining() > 0) {
                        int blockSize = bigEndianInt(in);
                        expandLz4(in.slice(bigEndianInt(in)), blockSize, out);
                    }
                } else if (plausible) {
                    expandLz4(in, size, out);
                }
            }
            case ZSTD -> {
                if (size <= TRUSTED_BYTES) {
                    byte[] target = out.reserve(size);
                    out.size += (int) Zstd.decompressByteArray(target, out.size, size, in.array, in.position, length);
                } else {
                    drain(new ZstdInputStreamNoFinalizer(stream(in)), size, out);
                }
            }
            case GZIP -> drain(new GZIPInputStream(stream(in), 1 << 16), size, out);
            case BROTLI -> drain(new BrotliInputStream(stream(in)), size, out);
            case LZO -> throw new IllegalArgumentException("Cannot decompress LZO");
        }
    }

    private static void expandLz4(ByteReader in, int size, Bytes out) {
        out.size += LZ4Factory.fastestInstance()
                .safeDecompressor()
                .decompress(in.array, in.position, in.remaining(), out.reserve(size), out.size, size);
    }

    /** Under the old name LZ4, Hadoop puts two sizes before each block, whereas other writers stored one bare block. */
    private static boolean hasHadoopFrames(ByteReader page, int size) throws ParquetException {
        ByteReader in = new ByteReader(page.array, page.position, page.end);
        long total = 0;
        while (in.remaining() >= 2 * Integer.BYTES) {
            total += Integer.toUnsignedLong(bigEndianInt(in));
            int length = bigEndianInt(in);
            if (length < 0 || length > in.remaining()) {
                return false;
            }
            in.skip(length);
        }
        return total == size && in.remaining() == 0;
    }

    private static int bigEndianInt(ByteReader in) throws ParquetException {
        return Integer.reverseBytes(Bytes.getInt(in.array, in.skip(Integer.BYTES)));
    }

    private static InputStream stream(ByteReader in) {
        return new ByteArrayInputStream(in.array, in.position, in.remaining());
    }

    /** Asks for one byte more than is expected, so that the stream reaches its checksum and a longer page is noticed. */
    private static void drain(InputStream stream, int size, Bytes out) throws IOException {
        try (stream) {
            for (long left = size + 1L; left > 0; ) {
                int step = (int) Math.min(left, TRUSTED_BYTES);
                int read = stream.readNBytes(out.reserve(step), out.size, step);
                out.size += read;
                left = read < step ? 0 : left - read;
            }
        }
    }
}

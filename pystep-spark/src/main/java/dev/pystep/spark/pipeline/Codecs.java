package dev.pystep.spark.pipeline;

import dev.pystep.io.storage.Decompressor;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import org.apache.commons.io.FilenameUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.BlockDecompressorStream;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Opens compressed text. Several of Hadoop's decoders take data that was cut short for complete, and are avoided. */
final class Codecs {
    private Codecs() {}

    static InputStream open(Path file, Configuration hadoop) throws IOException {
        CompressionCodec codec = new CompressionCodecFactory(hadoop).getCodec(file);
        FSDataInputStream bytes = file.getFileSystem(hadoop).open(file);
        return switch (FilenameUtils.getExtension(file.getName()).toLowerCase(Locale.ROOT)) {
            case "gz", "gzip" -> Decompressor.gzip(bytes);
            case "bz2" -> Decompressor.bzip2(bytes);
            case "zst", "zstd" -> new WholeFrames(bytes);
            case "lz4", "snappy" -> codec == null ? bytes : new WholeBlocks(bytes, codec);
            default -> codec == null ? bytes : codec.createInputStream(bytes);
        };
    }

    /** Hadoop's own format for LZ4 and Snappy. It marks no end, so a cut between two blocks cannot be seen. */
    private static final class WholeBlocks extends BlockDecompressorStream {
        private final FSDataInputStream bytes;
        private long endOfData;

        WholeBlocks(FSDataInputStream bytes, CompressionCodec codec) throws IOException {
            super(bytes, codec.createDecompressor());
            this.bytes = bytes;
        }

        @Override
        protected int getCompressedData() throws IOException {
            try {
                int length = super.getCompressedData();
                endOfData = bytes.getPos();
                return length;
            } catch (EOFException e) {
                throw incomplete();
            }
        }

        @Override
        protected int decompress(byte[] target, int offset, int length) throws IOException {
            int read = super.decompress(target, offset, length);
            // Only the header of an empty block may follow the data.
            if (read < 0 && ((bytes.getPos() - endOfData) % Integer.BYTES != 0 || bytes.read() >= 0)) {
                throw incomplete();
            }
            return read;
        }

        /** This is no EOFException, which the superclass would swallow. */
        private static IOException incomplete() {
            return new IOException("it is damaged, or was cut short");
        }
    }
}

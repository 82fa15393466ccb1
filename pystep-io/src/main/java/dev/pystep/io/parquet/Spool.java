package dev.pystep.io.parquet;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Encoded pages that wait for their place in the file. They are kept outside the heap, where they cost the garbage collector nothing,
 * and past a limit in a temporary file, since a row group's size is only an estimate until it is written.
 */
final class Spool implements Closeable {
    private static final int BLOCK_BYTES = 256 << 10;
    private static final int MOST_BLOCKS = 256;

    private final Queue<ByteBuffer> idleBlocks;
    private final Path output;
    private final List<ByteBuffer> blocks = new ArrayList<>();
    private @Nullable FileChannel overflow;
    private long size;

    Spool(Queue<ByteBuffer> idleBlocks, Path output) {
        this.idleBlocks = idleBlocks;
        this.output = output;
    }

    /** A new, empty file on the same disk as the output. */
    static Path temporaryBeside(Path output) throws IOException {
        return Files.createTempFile(output.toAbsolutePath().getParent(), ".pystep-", ".tmp");
    }

    long size() {
        return size;
    }

    void add(Bytes bytes) throws IOException {
        for (int from = 0; from < bytes.size; ) {
            int offset = (int) (size % BLOCK_BYTES);
            int length = Math.min(bytes.size - from, BLOCK_BYTES - offset);
            if (size >= (long) MOST_BLOCKS * BLOCK_BYTES) {
                FileOutput.write(ByteBuffer.wrap(bytes.array, from, length), overflow());
            } else {
                if (offset == 0) {
                    ByteBuffer idle = idleBlocks.poll();
                    blocks.add(idle == null ? ByteBuffer.allocateDirect(BLOCK_BYTES) : idle);
                }
                blocks.get(blocks.size() - 1).put(offset, bytes.array, from, length);
            }
            from += length;
            size += length;
        }
    }

    private FileChannel overflow() throws IOException {
        if (overflow == null) {
            overflow = FileChannel.open(
                    temporaryBeside(output),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        }
        return overflow;
    }

    /** Writes a part of the spool at the channel's position. */
    void transferTo(long start, long length, FileChannel target) throws IOException {
        long inMemory = (long) MOST_BLOCKS * BLOCK_BYTES;
        long end = start + length;
        long at = start;
        while (at < Math.min(end, inMemory)) {
            int offset = (int) (at % BLOCK_BYTES);
            int step = (int) Math.min(end - at, BLOCK_BYTES - offset);
            FileOutput.write(blocks.get((int) (at / BLOCK_BYTES)).slice(offset, step), target);
            at += step;
        }
        if (at < end) {
            FileOutput.transfer(overflow(), at - inMemory, end - at, target);
        }
    }

    @Override
    public void close() throws IOException {
        idleBlocks.addAll(blocks);
        blocks.clear();
        if (overflow != null) {
            overflow.close();
        }
    }
}

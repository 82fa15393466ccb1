package dev.pystep.io.json;

import dev.pystep.io.text.TextFile;
import java.io.IOException;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/** Holds the text of splits. Buffers are used again, since new ones of this size keep the garbage collector busy. */
final class SplitBuffers {
    private static final int MOST_BYTES_REUSED = 4 << 20;
    private static final Queue<byte[]> SPARE =
            new ArrayBlockingQueue<>(Runtime.getRuntime().availableProcessors() + 1);

    private SplitBuffers() {}

    /** So many bytes from this position, with the padding that a cursor needs. */
    static byte[] read(TextFile file, long position, int length) throws IOException {
        int padded = length + JsonCursor.PADDING;
        byte[] bytes = SPARE.poll();
        if (bytes == null || bytes.length < padded) {
            // The next split may be a little longer.
            bytes = new byte[padded + padded / 16];
        }
        file.read(position, bytes, length);
        Arrays.fill(bytes, length, padded, (byte) 0);
        return bytes;
    }

    /** Takes back the cursor's buffer, if it has one. */
    static void release(JsonCursor cursor) {
        if (cursor.bytes.length > 0 && cursor.bytes.length <= MOST_BYTES_REUSED) {
            SPARE.offer(cursor.bytes);
        }
        cursor.bytes = cursor.text = new byte[0];
    }
}

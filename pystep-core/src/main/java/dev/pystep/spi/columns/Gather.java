package dev.pystep.spi.columns;

import java.nio.ByteBuffer;
import org.apache.arrow.memory.ArrowBuf;

/**
 * Takes many scattered rows from one vector. It copies the vector into arrays first, since the JVM reads those several times as fast as
 * it reads a buffer value by value.
 */
final class Gather {
    /** At least this many bytes are copied for each value, which spares the processor a mispredicted branch for each. */
    private static final int SHORT_BYTES = 32;

    private Gather() {}

    /** Takes values that have eight bytes each. */
    static void longs(ArrowBuf data, int rows, int[] places, NewBuffers out) {
        long[] all = new long[rows];
        Vectors.view(data).asLongBuffer().get(all);
        long[] chosen = new long[places.length];
        for (int at = 0; at < places.length; at++) {
            chosen[at] = all[places[at]];
        }
        Vectors.view(out.add((long) Long.BYTES * places.length)).asLongBuffer().put(chosen);
    }

    /** Takes text or bytes whose offsets have four bytes. */
    static void bytes(ArrowBuf offsetBuffer, ArrowBuf data, int rows, int[] places, NewBuffers out) {
        int[] offsets = new int[rows + 1];
        Vectors.view(offsetBuffer).asIntBuffer().get(offsets);
        int[] ends = endsOf(offsets, places);
        byte[] all = new byte[Math.addExact(offsets[rows], SHORT_BYTES)];
        data.getBytes(0, all, 0, offsets[rows]);
        byte[] chosen = new byte[Math.addExact(ends[places.length], SHORT_BYTES)];
        copy(all, offsets, places, chosen, ends);
        out.add(Parts.of(ends, ends.length));
        out.add(ByteBuffer.wrap(chosen, 0, ends[places.length]));
    }

    private static int[] endsOf(int[] offsets, int[] places) {
        int[] ends = new int[places.length + 1];
        for (int at = 0; at < places.length; at++) {
            ends[at + 1] = Math.addExact(ends[at], offsets[places[at] + 1] - offsets[places[at]]);
        }
        return ends;
    }

    private static void copy(byte[] all, int[] offsets, int[] places, byte[] chosen, int[] ends) {
        for (int at = 0; at < places.length; at++) {
            System.arraycopy(
                    all, offsets[places[at]], chosen, ends[at], Math.max(SHORT_BYTES, ends[at + 1] - ends[at]));
        }
    }
}

package dev.pystep.spi.columns;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntPredicate;

/** The byte strings that columns travel as. */
public final class Parts {
    /** As a validity bitmap: no value is null. As the offsets of text: its values are joined by NUL. */
    public static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Parts() {}

    public static ByteBuffer allocate(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** A part that holds the first {@code count} numbers. */
    public static ByteBuffer of(int[] numbers, int count) {
        ByteBuffer part = allocate(Integer.BYTES * count);
        part.asIntBuffer().put(numbers, 0, count);
        return part;
    }

    /** Reads a part's integers as little-endian, whatever byte order its buffer is set to. */
    public static int[] integersOf(ByteBuffer part) {
        int[] numbers = new int[part.remaining() / Integer.BYTES];
        part.duplicate().order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(numbers);
        return numbers;
    }

    public static ByteBuffer bitmap(int bits, IntPredicate isSet) {
        byte[] bytes = new byte[Vectors.bitmapBytes(bits)];
        for (int at = 0; at < bits; at++) {
            if (isSet.test(at)) {
                bytes[at >> 3] = (byte) (bytes[at >> 3] | (1 << (at & 7)));
            }
        }
        return ByteBuffer.wrap(bytes);
    }

    public static boolean bit(ByteBuffer bitmap, int at) {
        return ((bitmap.get(at >> 3) >> (at & 7)) & 1) != 0;
    }

    /** The index of the first NUL from here on, or the end. */
    static int nextNul(byte[] bytes, int from, int end) {
        int at = from;
        // Eight bytes at a time: only a zero byte borrows from its top bit without having had it.
        for (; at + Long.BYTES <= end; at += Long.BYTES) {
            long word = (long) LONGS.get(bytes, at);
            long zeros = (word - 0x0101010101010101L) & ~word & 0x8080808080808080L;
            if (zeros != 0) {
                return at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
            }
        }
        while (at < end && bytes[at] != 0) {
            at++;
        }
        return at;
    }
}

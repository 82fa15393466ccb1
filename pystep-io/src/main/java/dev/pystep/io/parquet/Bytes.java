package dev.pystep.io.parquet;

import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing array of bytes, and little-endian access to any array. */
final class Bytes {
    /** Arrays have this many spare bytes at the end, so that a loop may read or write that many at once wherever a value starts. */
    static final int PADDING = 32;

    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    byte[] array = new byte[PADDING];
    int size;

    static int getInt(byte[] bytes, int at) {
        return (int) INTS.get(bytes, at);
    }

    static long getLong(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    static void putInt(byte[] bytes, int at, int value) {
        INTS.set(bytes, at, value);
    }

    static void putLong(byte[] bytes, int at, long value) {
        LONGS.set(bytes, at, value);
    }

    /** The array itself or a longer copy of it, with room for so many bytes and the padding. */
    static byte[] grown(byte[] bytes, long size) {
        if (size + PADDING <= bytes.length) {
            return bytes;
        }
        long ample = Math.min(bytes.length + Math.min(bytes.length, 64L << 20), Integer.MAX_VALUE - PADDING);
        return Arrays.copyOf(bytes, Math.toIntExact(Math.max(size + PADDING, ample)));
    }

    static int[] grown(int[] numbers, int size) {
        return size <= numbers.length ? numbers : Arrays.copyOf(numbers, Math.max(size, numbers.length / 2 * 3));
    }

    Bytes clear() {
        size = 0;
        return this;
    }

    /** Makes room for so many further bytes, and returns the array. */
    byte[] reserve(long more) {
        if (size == 0 && more + PADDING > array.length) {
            // Pages of one column are of much the same size, so doubling would only waste memory.
            array = new byte[Math.toIntExact(more + PADDING + Math.min(more / 4, 1 << 20))];
        }
        array = grown(array, size + more);
        return array;
    }

    void add(int value) {
        reserve(1)[size++] = (byte) value;
    }

    void add(byte[] bytes, int from, int length) {
        System.arraycopy(bytes, from, reserve(length), size, length);
        size += length;
    }

    void addVarint(int value) {
        int rest = value;
        for (; (rest & ~0x7F) != 0; rest >>>= 7) {
            add(rest | 0x80);
        }
        add(rest);
    }

    OutputStream asStream() {
        return new OutputStream() {
            @Override
            public void write(int value) {
                add(value);
            }

            @Override
            public void write(byte[] bytes, int from, int length) {
                add(bytes, from, length);
            }
        };
    }
}

package dev.pystep.io;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Works on text eight bytes at a time, as little-endian longs. A loop over single bytes is slow mostly because the processor cannot
 * foresee where it ends, and these need no such loop.
 */
public final class Words {
    /** Times a byte, this gives a word with that byte in each place. */
    public static final long ONES = 0x0101010101010101L;

    /** The top bit of each byte. */
    public static final long TOPS = 0x8080808080808080L;

    private static final int SHORT_COPY = 32;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Words() {}

    /** The array must have eight bytes from this position on. */
    public static long get(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    /** Gives zeros for the bytes past the array's end. */
    public static long getPadded(byte[] bytes, int at) {
        return at <= bytes.length - Long.BYTES
                ? get(bytes, at)
                : get(Arrays.copyOfRange(bytes, at, at + Long.BYTES), 0);
    }

    public static void set(byte[] bytes, int at, long word) {
        LONGS.set(bytes, at, word);
    }

    /** How many of the word's first bytes are ASCII digits. */
    public static int leadingDigits(long word) {
        long values = word ^ (ONES * '0');
        return Long.numberOfTrailingZeros(((values + ONES * (0x80 - 10)) | values) & TOPS) >>> 3;
    }

    /** The number that the word's first so many digits spell. */
    public static int parseDigits(long word, int count) {
        // In two steps, since Java would take a shift by 64 for one by 0.
        int half = 4 * (Long.BYTES - count);
        long digits = (word & (ONES * 0x0F)) << half << half;
        long twos = (digits * 10 + (digits >>> 8)) & 0x00FF_00FF_00FF_00FFL;
        long fours = (twos * 100 + (twos >>> 16)) & 0x0000_FFFF_0000_FFFFL;
        return (int) (fours * 10_000 + (fours >>> 32));
    }

    /** Copies bytes to the end of a text that is being built, and may overwrite what follows them in the target. */
    public static void append(byte[] source, int from, byte[] target, int at, int length) {
        // Copying the same number of bytes for all short texts spares the processor a mispredicted branch for each.
        boolean hasRoom = from <= source.length - SHORT_COPY && at <= target.length - SHORT_COPY;
        System.arraycopy(source, from, target, at, hasRoom ? Math.max(length, SHORT_COPY) : length);
    }
}

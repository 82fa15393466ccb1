package dev.pystep.io.text;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** UTF-8 text in the making. */
public final class ByteBuilder {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long EIGHT_DIGITS = 100_000_000;

    private byte[] bytes = new byte[1 << 12];
    private int length;

    /** Only the first {@link #length} bytes count, and only until the next call. */
    public byte[] array() {
        return bytes;
    }

    public int length() {
        return length;
    }

    /** Forgets all but so many bytes. */
    public void truncate(int kept) {
        length = kept;
    }

    private void reserve(int more) {
        if (more > bytes.length - length) {
            grow(more);
        }
    }

    private void grow(int more) {
        bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(length, more), bytes.length + (bytes.length >> 1)));
    }

    public ByteBuilder put(int ascii) {
        reserve(1);
        bytes[length++] = (byte) ascii;
        return this;
    }

    public void put(byte[] text) {
        put(text, 0, text.length);
    }

    public void put(byte[] text, int from, int to) {
        reserve(to - from);
        System.arraycopy(text, from, bytes, length, to - from);
        length += to - from;
    }

    public void put(String text) {
        put(text.getBytes(StandardCharsets.UTF_8));
    }

    public void putLong(long number) {
        if (number == Long.MIN_VALUE) {
            put(Long.toString(number));
            return;
        }
        if (number < 0) {
            put('-');
        }
        putDigits(Math.abs(number), 1);
    }

    /** A number that is not negative, with zeros before it up to this width. */
    public ByteBuilder putDigits(long number, int width) {
        if (number >= EIGHT_DIGITS || width > Long.BYTES) {
            return putDigits(number / EIGHT_DIGITS, Math.max(1, width - Long.BYTES))
                    .putDigits(number % EIGHT_DIGITS, Long.BYTES);
        }
        // Each step halves all groups of digits at once, dividing by a multiplication, until every byte holds one
        // digit.
        long fours = (number / 10_000) | ((number % 10_000) << 32);
        long hundreds = ((fours * 10_486) >>> 20) & 0x7F_0000_007FL;
        long twos = hundreds | ((fours - 100 * hundreds) << 16);
        long tens = ((twos * 103) >>> 10) & 0x000F_000F_000F_000FL;
        long digits = tens | ((twos - 10 * tens) << 8);
        int zeros = Math.min(Long.numberOfTrailingZeros(digits) / Byte.SIZE, Long.BYTES - width);
        reserve(Long.BYTES);
        WORDS.set(bytes, length, (digits | 0x3030_3030_3030_3030L) >>> (zeros * Byte.SIZE));
        length += Long.BYTES - zeros;
        return this;
    }

    /** A point and so many places, without the zeros at their end but for the first so many. */
    public void putFraction(long fraction, int places, int leastPlaces) {
        if (fraction != 0 || leastPlaces > 0) {
            int shortest = put('.').length + leastPlaces;
            putDigits(fraction, places);
            while (length > shortest && bytes[length - 1] == '0') {
                length--;
            }
        }
    }
}

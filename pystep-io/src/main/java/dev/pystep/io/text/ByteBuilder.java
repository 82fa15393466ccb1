package dev.pystep.io.text;

import dev.pystep.io.Words;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** UTF-8 text in the making. */
public final class ByteBuilder {
    private static final long ZEROS = Words.ONES * '0';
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
        Words.append(text, from, bytes, length, to - from);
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
        long digits = digitsOf((int) number);
        int zeros = Math.min(Long.numberOfTrailingZeros(digits) / Byte.SIZE, Long.BYTES - width);
        return putWord((digits | ZEROS) >>> (zeros * Byte.SIZE), Long.BYTES - zeros);
    }

    /** The value of each of a number's eight digits in a byte, the first one lowest. */
    static long digitsOf(int number) {
        // Each step halves all groups of digits at once, dividing by a multiplication.
        long fours = (number / 10_000) | ((long) (number % 10_000) << 32);
        long hundreds = ((fours * 10_486) >>> 20) & 0x7F_0000_007FL;
        long twos = hundreds | ((fours - 100 * hundreds) << 16);
        long tens = ((twos * 103) >>> 10) & 0x000F_000F_000F_000FL;
        return tens | ((twos - 10 * tens) << 8);
    }

    /** Appends the first {@code count} bytes of a little-endian word. */
    ByteBuilder putWord(long word, int count) {
        reserve(Long.BYTES);
        Words.set(bytes, length, word);
        length += count;
        return this;
    }

    /** A point and so many places, without the zeros at their end but for the first so many. */
    public void putFraction(long fraction, int places, int leastPlaces) {
        if (fraction != 0 || leastPlaces > 0) {
            int shortest = put('.').length + leastPlaces;
            putDigits(fraction, places);
            for (int zeros = Long.BYTES; zeros == Long.BYTES && length >= Long.BYTES; length -= zeros) {
                long last = Words.get(bytes, length - Long.BYTES) ^ ZEROS;
                zeros = Math.min(Long.numberOfLeadingZeros(last) / Byte.SIZE, length - shortest);
            }
            while (length < Long.BYTES && length > shortest && bytes[length - 1] == '0') {
                length--;
            }
        }
    }
}

package dev.pystep.io.text;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** UTF-8 text in the making. */
public final class ByteBuilder {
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
            bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(length, more), bytes.length + (bytes.length >> 1)));
        }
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
        int digits = 1;
        for (long limit = 10; digits < 19 && number >= limit; limit *= 10) {
            digits++;
        }
        digits = Math.max(digits, width);
        reserve(digits);
        long rest = number;
        for (int at = length + digits - 1; at >= length; at--) {
            long tens = rest / 10;
            bytes[at] = (byte) ('0' + rest - 10 * tens);
            rest = tens;
        }
        length += digits;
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

package dev.pystep.io.parquet;

import java.util.Arrays;

/** Decodes the hybrid of run-length encoding and bit-packing, which holds levels, dictionary indexes and booleans. */
final class RleDecoder {
    private final ByteReader in;
    private final int bitWidth;
    private final int limit;
    private long left;
    private boolean packed;
    private int repeated;
    private long bit;

    /** Every number must be less than the limit. */
    RleDecoder(ByteReader in, int bitWidth, int limit) throws ParquetException {
        ParquetException.check(bitWidth <= Integer.SIZE, "a page has numbers of more than 32 bits");
        this.in = in;
        this.bitWidth = bitWidth;
        this.limit = limit;
    }

    /** Decodes single bits that have no header, as PLAIN booleans are stored. */
    static RleDecoder ofBits(ByteReader in) throws ParquetException {
        RleDecoder decoder = new RleDecoder(in, 1, 2);
        decoder.startPacked(in.remaining());
        return decoder;
    }

    static int bitWidth(int highest) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(highest);
    }

    /** Returns true if it is known without counting that all the numbers are the highest that is allowed. */
    boolean read(int[] target, int count) throws ParquetException {
        boolean allHighest = true;
        for (int at = 0; at < count; ) {
            while (left == 0) {
                startRun();
            }
            int end = at + (int) Math.min(left, count - at);
            if (packed) {
                ParquetException.check(unpack(target, at, end), "a level or a dictionary index is out of range");
            } else {
                Arrays.fill(target, at, end, repeated);
            }
            allHighest &= !packed && repeated == limit - 1;
            left -= end - at;
            at = end;
        }
        return allHighest;
    }

    private void startRun() throws ParquetException {
        long header = in.readVarint() & 0xFFFFFFFFL;
        if ((header & 1) == 1) {
            startPacked(header >>> 1);
            return;
        }
        int bytes = (bitWidth + 7) / 8;
        long value = Bytes.getLong(in.array, in.skip(bytes)) & ((1L << (8 * bytes)) - 1);
        ParquetException.check(value < limit, "a level or a dictionary index is out of range");
        packed = false;
        repeated = (int) value;
        left = header >>> 1;
    }

    private void startPacked(long groups) throws ParquetException {
        // Some writers leave out the unused bytes of the last group of eight.
        long bytes = Math.min(groups * bitWidth, in.remaining());
        packed = true;
        bit = 8L * in.skip(bytes);
        left = bitWidth == 0 ? 8 * groups : 8 * bytes / bitWidth;
    }

    /** Returns whether all the numbers are in range. */
    private boolean unpack(int[] target, int from, int to) {
        byte[] bytes = in.array;
        int width = bitWidth;
        int mask = (int) ((1L << width) - 1);
        int highest = limit - 1;
        int signs = 0;
        int start = (int) (bit >>> 3);
        int at = (int) bit & 7;
        int i = from;
        // Wherever it starts in a byte, one word holds four numbers of up to 14 bits.
        for (int end = width <= 14 ? to - 3 : from; i < end; i += 4, at += 4 * width) {
            long word = Bytes.getLong(bytes, start + (at >>> 3)) >>> (at & 7);
            int first = (int) word & mask;
            int second = (int) (word >>> width) & mask;
            int third = (int) (word >>> (2 * width)) & mask;
            int fourth = (int) (word >>> (3 * width)) & mask;
            target[i] = first;
            target[i + 1] = second;
            target[i + 2] = third;
            target[i + 3] = fourth;
            signs |= (highest - first) | (highest - second) | (highest - third) | (highest - fourth);
        }
        for (; i < to; i++, at += width) {
            int value = (int) (Bytes.getLong(bytes, start + (at >>> 3)) >>> (at & 7)) & mask;
            target[i] = value;
            signs |= value | (highest - value);
        }
        bit = 8L * start + at;
        return signs >= 0;
    }
}

package dev.pystep.io.csv;

import static dev.pystep.io.Words.ONES;
import static dev.pystep.io.Words.TOPS;

import dev.pystep.io.Words;
import java.util.Arrays;

/**
 * The positions of all bytes in a text that may give it structure: the delimiter's first byte, quotes, and the control characters up to
 * the carriage return. Finding them first, 64 bytes at a time and almost without branches, is simdjson's way.
 */
final class StructuralIndex {
    private static final int BLOCK = Long.SIZE;
    private static final long LOW_BITS = ~TOPS;

    /** Ascending. The last one is the text's end. */
    int[] positions = new int[2 * BLOCK];

    private final long delimiters;

    StructuralIndex(byte delimiter) {
        delimiters = ONES * (delimiter & 0xFF);
    }

    void build(byte[] text, int from, int to) {
        int count = 0;
        int block = from;
        for (; to - block >= BLOCK; block += BLOCK) {
            count = add(maskOf(text, block), block, count);
        }
        long rest = text.length - block >= BLOCK
                ? maskOf(text, block)
                : maskOf(Arrays.copyOfRange(text, block, block + BLOCK), 0);
        count = add(rest & ((1L << (to - block)) - 1), block, count);
        positions[count] = to;
    }

    /** Whether the text has a byte that would be in its index. */
    boolean findsAny(byte[] text, int from, int to) {
        for (int at = from; at < to; at += Long.BYTES) {
            long hits = hits(Words.getPadded(text, at));
            if (hits != 0) {
                return at + (Long.numberOfTrailingZeros(hits) >>> 3) < to;
            }
        }
        return false;
    }

    /** The top bit of each such byte. Each sum carries into the top bit of the bytes that are not the ones sought. */
    private long hits(long word) {
        long low = word & LOW_BITS;
        long other = word ^ delimiters;
        long noDelimiter = ((other & LOW_BITS) + LOW_BITS) | other;
        long noQuote = (low ^ (ONES * '"')) + LOW_BITS;
        long noControl = low + ONES * (0x7F - '\r');
        return ~(noDelimiter & ((noQuote & noControl) | word)) & TOPS;
    }

    /** A bit for each byte of the block. */
    private long maskOf(byte[] text, int block) {
        long mask = 0;
        for (int at = 0; at < BLOCK; at += Long.BYTES) {
            // The product has the top bits of all bytes side by side in its highest byte.
            mask |= (hits(Words.get(text, block + at)) * 0x0002_0408_1020_4081L) >>> 56 << at;
        }
        return mask;
    }

    private int add(long mask, int block, int count) {
        if (positions.length - count <= BLOCK) {
            positions = Arrays.copyOf(positions, count + (count >> 1) + 2 * BLOCK);
        }
        int[] found = positions;
        int end = count + Long.bitCount(mask);
        long rest = mask;
        int at = count;
        // Eight at a time, whether or not there are so many. The next block overwrites those that are too many.
        do {
            for (int i = 0; i < 8; i++) {
                found[at + i] = block + Long.numberOfTrailingZeros(rest);
                rest &= rest - 1;
            }
            at += 8;
        } while (at < end);
        return end;
    }
}

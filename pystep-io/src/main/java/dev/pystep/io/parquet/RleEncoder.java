package dev.pystep.io.parquet;

import java.util.Arrays;

/** Encodes numbers in the hybrid of run-length encoding and bit-packing. */
final class RleEncoder {
    private static final int GROUP = 8;

    private RleEncoder() {}

    static void encode(int[] numbers, int count, int bitWidth, Bytes out) {
        for (int at = 0; at < count; ) {
            int run = nextRun(numbers, at, count);
            if (run > at) {
                pack(numbers, at, run, bitWidth, out);
            }
            at = run < count ? endOfRun(numbers, run, count) : count;
            if (at > run) {
                repeat(numbers[run], at - run, bitWidth, out);
            }
        }
    }

    /** Bit-packed numbers come in whole groups, so a run can start only where a group would. */
    private static int nextRun(int[] numbers, int from, int count) {
        for (int at = from; at + GROUP <= count; at += GROUP) {
            int differences = 0;
            for (int i = 1; i < GROUP; i++) {
                differences |= numbers[at] ^ numbers[at + i];
            }
            if (differences == 0) {
                return at;
            }
        }
        return count;
    }

    private static int endOfRun(int[] numbers, int from, int count) {
        int at = from + GROUP;
        while (at < count && numbers[at] == numbers[from]) {
            at++;
        }
        return at;
    }

    static void repeat(int number, int times, int bitWidth, Bytes out) {
        out.addVarint(times << 1);
        Bytes.putInt(out.reserve(Integer.BYTES), out.size, number);
        out.size += (bitWidth + 7) / 8;
    }

    private static void pack(int[] numbers, int from, int to, int bitWidth, Bytes out) {
        int groups = (to - from + GROUP - 1) / GROUP;
        out.addVarint(groups << 1 | 1);
        byte[] bytes = out.reserve((long) groups * bitWidth);
        int at = out.size;
        out.size += groups * bitWidth;
        long pending = 0;
        int bits = 0;
        for (int i = from; i < to; i++) {
            pending |= (long) numbers[i] << bits;
            bits += bitWidth;
            Bytes.putLong(bytes, at, pending);
            at += bits >>> 3;
            pending >>>= bits & ~7;
            bits &= 7;
        }
        // The last group is filled up with zeros.
        Arrays.fill(bytes, Math.min(at + (bits + 7) / 8, out.size), out.size, (byte) 0);
    }
}

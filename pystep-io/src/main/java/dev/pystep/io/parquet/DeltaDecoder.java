package dev.pystep.io.parquet;

/** Decodes integers in the DELTA_BINARY_PACKED encoding one at a time, so that a damaged count cannot make it allocate anything. */
final class DeltaDecoder {
    private final ByteReader in;
    private final int miniblocks;
    private final long miniblockSize;
    private long left;
    private long last;
    private boolean started;
    private long minDelta;
    private int bitWidths;
    private int miniblock;
    private int bitWidth;
    private long leftInMiniblock;
    private long bit;

    DeltaDecoder(ByteReader in) throws ParquetException {
        this.in = in;
        long blockSize = in.readVarint();
        long count = in.readVarint();
        ParquetException.check(
                count > 0 && blockSize >= count && blockSize <= Integer.MAX_VALUE && blockSize % (8 * count) == 0,
                "a page of deltas has an impossible block size");
        miniblocks = (int) count;
        miniblockSize = blockSize / count;
        miniblock = miniblocks;
        left = in.readVarint();
        last = in.readZigzag();
    }

    /** Returns a decoder of the integers that start here, and moves the reader to what follows them. */
    static DeltaDecoder split(ByteReader in) throws ParquetException {
        int start = in.position;
        DeltaDecoder skipper = new DeltaDecoder(in);
        for (long deltas = skipper.left - 1; deltas > 0; deltas -= skipper.miniblockSize) {
            skipper.startMiniblock(deltas);
        }
        return new DeltaDecoder(new ByteReader(in.array, start, in.position));
    }

    long next() throws ParquetException {
        ParquetException.check(left > 0, "a page ends before its values do");
        if (started) {
            if (leftInMiniblock == 0) {
                startMiniblock(left);
            }
            leftInMiniblock--;
            last += minDelta + unpack();
        }
        started = true;
        left--;
        return last;
    }

    private void startMiniblock(long deltas) throws ParquetException {
        if (miniblock == miniblocks) {
            minDelta = in.readZigzag();
            bitWidths = in.skip(miniblocks);
            miniblock = 0;
        }
        bitWidth = in.array[bitWidths + miniblock++] & 0xFF;
        ParquetException.check(bitWidth <= Long.SIZE, "a page has deltas of more than 64 bits");
        leftInMiniblock = miniblockSize;
        // Some writers leave out the padding of the last miniblock.
        long needed = (Math.min(deltas, miniblockSize) * bitWidth + 7) / 8;
        bit = 8L * in.skip(Math.max(needed, Math.min(miniblockSize / 8 * bitWidth, in.remaining())));
    }

    private long unpack() {
        int at = (int) (bit >>> 3);
        int shift = (int) (bit & 7);
        bit += bitWidth;
        long word = Bytes.getLong(in.array, at) >>> shift;
        if (shift + bitWidth > Long.SIZE) {
            word |= (long) in.array[at + Long.BYTES] << (Long.SIZE - shift);
        }
        return bitWidth == Long.SIZE ? word : word & ((1L << bitWidth) - 1);
    }
}

package dev.pystep.io.parquet;

/**
 * Values of one physical type, side by side in an array, without nulls. They are either a view of a page or collected by appending. A
 * boolean takes a byte.
 */
final class Values {
    /** The width of values that each have their own length. */
    static final int VARIABLE = -1;

    /** In the PLAIN encoding, each value of variable width follows its length. */
    static final int PLAIN_PREFIX = 4;

    /** False and true, so that a bit can serve as the id of its value. */
    static final Values BOOLEANS = new Values();

    static {
        BOOLEANS.allocate(1, 2)[1] = 1;
    }

    int width;

    /** The bytes before each value of variable width: none as in Arrow, or {@link #PLAIN_PREFIX}. */
    int prefix;

    byte[] data = new byte[Bytes.PADDING];

    /** Where the first value of fixed width starts. */
    int base;

    /** Where the prefix of each value of variable width starts, and then where the last value ends. */
    int[] offsets = new int[1];

    int count;

    /** No value of variable width is longer than this. */
    int longest;

    /** Empties this, and keeps its arrays for values of the given form. */
    Values reset(int newWidth, int newPrefix) {
        width = newWidth;
        prefix = newWidth == VARIABLE ? newPrefix : 0;
        base = 0;
        offsets[0] = 0;
        count = 0;
        longest = 0;
        return this;
    }

    /** Empties this, and makes room for so many values of fixed width, which the caller then sets in the returned array. */
    byte[] allocate(int newWidth, int newCount) {
        reset(newWidth, 0);
        count = newCount;
        data = Bytes.grown(data, (long) newWidth * newCount);
        return data;
    }

    /** Becomes a view of the next values of a page in the PLAIN encoding. */
    void viewPlain(ByteReader page, int newWidth, int newCount) throws ParquetException {
        reset(newWidth, PLAIN_PREFIX);
        data = page.array;
        count = newCount;
        if (width != VARIABLE) {
            base = page.skip((long) width * count);
            return;
        }
        ParquetException.check(count <= page.remaining() / PLAIN_PREFIX, "a page ends before its values do");
        offsets = Bytes.grown(offsets, count + 1);
        page.skip(findOffsets(page.position, page.end) - page.position);
    }

    private int findOffsets(int from, int end) throws ParquetException {
        byte[] bytes = data;
        int[] starts = offsets;
        int at = from;
        int most = 0;
        for (int i = 0, n = count; i < n; i++) {
            starts[i] = at;
            int length = Bytes.getInt(bytes, at);
            at += PLAIN_PREFIX;
            if (length < 0 || length > end - at) {
                throw ParquetException.damaged("a value is longer than its page");
            }
            most = Math.max(most, length);
            at += length;
        }
        starts[count] = at;
        longest = most;
        return at;
    }

    int start(int index) {
        return width == VARIABLE ? offsets[index] + prefix : base + index * width;
    }

    int end(int index) {
        return width == VARIABLE ? offsets[index + 1] : base + (index + 1) * width;
    }

    /** The bytes that appended values take, with their prefixes. */
    int size() {
        return width == VARIABLE ? offsets[count] : count * width;
    }

    /** Compares bytes as unsigned numbers. For short values this is quicker than the JDK's own comparison. */
    static int compare(byte[] one, int from, int to, byte[] other, int otherFrom, int otherTo) {
        int length = Math.min(to - from, otherTo - otherFrom);
        int at = 0;
        for (; at <= length - Long.BYTES; at += Long.BYTES) {
            long a = Bytes.getLong(one, from + at);
            long b = Bytes.getLong(other, otherFrom + at);
            if (a != b) {
                return Long.compareUnsigned(Long.reverseBytes(a), Long.reverseBytes(b));
            }
        }
        while (at < length && one[from + at] == other[otherFrom + at]) {
            at++;
        }
        return at < length
                ? (one[from + at] & 0xFF) - (other[otherFrom + at] & 0xFF)
                : (to - from) - (otherTo - otherFrom);
    }

    /** Replaces these values by bytes that each hold eight of the booleans, from the lowest bit up, and returns their array. */
    byte[] packBits(byte[] booleans, int booleanCount) {
        byte[] bits = allocate(1, (booleanCount + 7) / 8);
        for (int at = 0; at < booleanCount; at += Byte.SIZE) {
            long flags =
                    Bytes.getLong(booleans, at) & (0x0101010101010101L >>> (8 * Math.max(0, at + 8 - booleanCount)));
            // The product has the lowest bit of each byte side by side in its highest byte.
            bits[at >>> 3] = (byte) ((flags * 0x0102040810204080L) >>> 56);
        }
        return bits;
    }

    /** A value of one to eight bytes as a signed little-endian number. */
    long integer(int index) {
        int unused = Long.SIZE - Byte.SIZE * width;
        return Bytes.getLong(data, base + index * width) << unused >> unused;
    }

    /** Whether the chosen values take more than so many bytes. */
    boolean exceed(int[] ids, int from, int to, long bytes) {
        if ((long) (to - from) * (width == VARIABLE ? longest : width) <= bytes) {
            return false;
        }
        long total = 0;
        for (int i = from; i < to && total <= bytes; i++) {
            total += end(ids[i]) - start(ids[i]);
        }
        return total > bytes;
    }

    /** Appends one value. */
    void append(byte[] bytes, int from, int length) {
        int at = size();
        data = Bytes.grown(data, (long) at + prefix + length);
        Bytes.putInt(data, at, length);
        System.arraycopy(bytes, from, data, at + prefix, length);
        count++;
        if (width == VARIABLE) {
            offsets = Bytes.grown(offsets, count + 1);
            offsets[count] = at + prefix + length;
            longest = Math.max(longest, length);
        }
    }

    /** Appends the source's values at {@code ids[from]} to {@code ids[to - 1]}. */
    void append(Values source, int[] ids, int from, int to) {
        if (width == VARIABLE && source.width == VARIABLE) {
            offsets = Bytes.grown(offsets, count + to - from + 1);
            longest = Math.max(longest, source.longest);
            gatherVariable(source, ids, from, to);
        } else if (width == VARIABLE) {
            for (int i = from; i < to; i++) {
                append(source.data, source.start(ids[i]), source.width);
            }
        } else {
            data = Bytes.grown(data, ((long) count + to - from) * width);
            if (ids == ColumnData.IN_ORDER) {
                System.arraycopy(source.data, source.start(from), data, size(), (to - from) * width);
            } else if (width <= Long.BYTES) {
                gatherWords(source.data, source.base, ids, from, to);
            } else {
                gatherWide(source.data, source.base, ids, from, to);
            }
            count += to - from;
        }
    }

    /** Copies a whole word for each value. Whatever is too much is overwritten by the next value, or falls into the padding. */
    private void gatherWords(byte[] source, int start, int[] ids, int from, int to) {
        byte[] target = data;
        int step = width;
        for (int i = from, at = size(); i < to; i++, at += step) {
            Bytes.putLong(target, at, Bytes.getLong(source, start + ids[i] * step));
        }
    }

    private void gatherWide(byte[] source, int start, int[] ids, int from, int to) {
        for (int i = from, at = size(); i < to; i++, at += width) {
            System.arraycopy(source, start + ids[i] * width, data, at, width);
        }
    }

    private void gatherVariable(Values source, int[] ids, int from, int to) {
        byte[] bytes = source.data;
        int[] starts = source.offsets;
        int skipped = source.prefix;
        int added = prefix;
        int[] ends = offsets;
        byte[] target = data;
        int n = count;
        int at = ends[n];
        for (int i = from; i < to; i++) {
            int start = starts[ids[i]] + skipped;
            int length = starts[ids[i] + 1] - start;
            if (length > target.length - at - Bytes.PADDING - added) {
                target = Bytes.grown(target, (long) at + added + length);
            }
            // Without a prefix, the value overwrites this.
            Bytes.putInt(target, at, length);
            // Copying the same number of bytes for all short values spares the processor a mispredicted branch for
            // each.
            System.arraycopy(bytes, start, target, at + added, Math.max(length, Bytes.PADDING));
            at += added + length;
            ends[++n] = at;
        }
        data = target;
        count = n;
    }

    /** Removes the first values of those that were appended. */
    void removeFirst(int removed) {
        int bytes = width == VARIABLE ? offsets[removed] : removed * width;
        System.arraycopy(data, bytes, data, 0, size() - bytes);
        count -= removed;
        for (int i = 0; width == VARIABLE && i <= count; i++) {
            offsets[i] = offsets[i + removed] - bytes;
        }
    }
}

package dev.pystep.io.parquet;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Collects the distinct values of a column chunk, and gives each its index. */
final class DictionaryBuilder {
    private static final int FIRST_CAPACITY = 1 << 10;
    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    /** The distinct values in the PLAIN encoding. */
    final Values values = new Values();

    /** An open-addressed table of indexes plus one, so that 0 is a free slot. */
    private int[] table = {};

    private int capacity;

    /** For each distinct value, the value itself if it fits in a word, and otherwise its hash. */
    private long[] keys = {};

    /** The dictionary that the last values came from, and for each of its entries the index here plus one, or 0 before its first use. */
    private @Nullable Values source;

    private int[] translated = {};

    void reset(int width) {
        values.reset(width, Values.PLAIN_PREFIX);
        source = null;
        resize(FIRST_CAPACITY);
    }

    /** Puts the indexes of some of the entries' values into the target, and adds the values that are new. */
    void lookUp(ColumnData entries, int from, int to, int[] target, int at) {
        if (!entries.hasDictionary) {
            lookUpEach(entries.values, entries.ids, from, to, target, at);
            return;
        }
        if (source != entries.values) {
            source = entries.values;
            translated = Bytes.grown(translated, source.count);
            Arrays.fill(translated, 0, source.count, 0);
        }
        translate(entries.values, entries.ids, from, to, target, at);
    }

    private void lookUpEach(Values given, int[] ids, int from, int to, int[] target, int at) {
        int lastId = -1;
        int index = 0;
        for (int i = from; i < to; i++) {
            // A row that is repeated need not be looked up again.
            if (ids[i] != lastId) {
                lastId = ids[i];
                index = indexOf(given, lastId);
            }
            target[at + i - from] = index;
        }
    }

    private void translate(Values given, int[] ids, int from, int to, int[] target, int at) {
        int[] known = translated;
        for (int i = from; i < to; i++) {
            if (known[ids[i]] == 0) {
                known[ids[i]] = indexOf(given, ids[i]) + 1;
            }
            target[at + i - from] = known[ids[i]] - 1;
        }
    }

    int indexOf(Values given, int id) {
        byte[] data = given.data;
        int start = given.start(id);
        int length = given.end(id) - start;
        boolean isExact = length < Long.BYTES || values.width == Long.BYTES;
        long key = length < Long.BYTES
                ? (Bytes.getLong(data, start) & ((1L << (8 * length)) - 1)) | (long) length << 56
                : isExact ? Bytes.getLong(data, start) : hash(data, start, length);
        int slot = slotOf(key);
        for (int found; (found = table[slot] - 1) >= 0; slot = (slot + 1) & (capacity - 1)) {
            if (keys[found] == key
                    && (isExact
                            || Values.compare(
                                            data,
                                            start,
                                            start + length,
                                            values.data,
                                            values.start(found),
                                            values.end(found))
                                    == 0)) {
                return found;
            }
        }
        int index = values.count;
        values.append(data, start, length);
        keys[index] = key;
        table[slot] = index + 1;
        if (2 * values.count == capacity) {
            resize(4 * capacity);
        }
        return index;
    }

    /** The hash is negative, so it never equals the key of a short value. */
    private static long hash(byte[] data, int start, int length) {
        long hash = length;
        int last = start + length - Long.BYTES;
        for (int at = start; at < last; at += Long.BYTES) {
            hash = Long.rotateLeft((hash ^ Bytes.getLong(data, at)) * SPREAD, 29);
        }
        return (hash ^ Bytes.getLong(data, last)) * SPREAD | Long.MIN_VALUE;
    }

    private int slotOf(long key) {
        return (int) (((key ^ (key >>> 32)) * SPREAD) >>> Long.numberOfLeadingZeros(capacity - 1L));
    }

    private void resize(int newCapacity) {
        capacity = newCapacity;
        table = table.length < capacity ? new int[capacity] : table;
        keys = keys.length < capacity / 2 ? Arrays.copyOf(keys, capacity / 2) : keys;
        Arrays.fill(table, 0, capacity, 0);
        for (int index = 0; index < values.count; index++) {
            int slot = slotOf(keys[index]);
            while (table[slot] != 0) {
                slot = (slot + 1) & (capacity - 1);
            }
            table[slot] = index + 1;
        }
    }
}

package dev.pystep.io.parquet;

import java.util.stream.IntStream;

/**
 * Consecutive entries of one column in Parquet's own model. Each entry has a repetition and a definition level, and those at the highest
 * definition level have a value. Pages are decoded into this form and vectors are shredded into it, so the writer takes both alike.
 */
final class ColumnData {
    /** So many entries are decoded or encoded at a time, which keeps them in the processor's cache. */
    static final int WINDOW = 4096;

    /** The ids of at most {@link #WINDOW} values that are used as they stand. Nobody writes to this array. */
    static final int[] IN_ORDER = IntStream.range(0, WINDOW).toArray();

    int maxRepetition;
    int maxDefinition;

    /** These are set only if the column is repeated. */
    int[] repetitions = {};

    int[] definitions = {};
    int count;

    Values values = new Values();

    /** For each entry that has a value, the index of that value in {@link #values}. */
    int[] ids = IN_ORDER;

    int valueCount;

    /** Whether the values are a dictionary, which stays as it is while further entries refer to it. */
    boolean hasDictionary;

    /** The first entry that has not been consumed, and the number of values before it. */
    int position;

    int valuePosition;

    /** Empties this, except for its values, and prepares it for the entries of a column. */
    ColumnData reset(ColumnDescriptor column) {
        maxRepetition = column.maxRepetition();
        maxDefinition = column.maxDefinition();
        return clear();
    }

    ColumnData clear() {
        count = 0;
        valueCount = 0;
        position = 0;
        valuePosition = 0;
        return this;
    }

    void reserve(int entries) {
        definitions = Bytes.grown(definitions, entries);
        repetitions = maxRepetition == 0 ? repetitions : Bytes.grown(repetitions, entries);
    }

    boolean startsRow(int entry) {
        return maxRepetition == 0 || repetitions[entry] == 0;
    }

    /** The entry after so many rows that start at the given one. */
    int afterRows(int from, int rows) {
        if (maxRepetition == 0) {
            return from + rows;
        }
        int at = from;
        for (int left = rows; at < count && (repetitions[at] != 0 || left-- > 0); ) {
            at++;
        }
        return at;
    }

    int rowsIn(int from, int to) {
        return maxRepetition == 0 ? to - from : occurrences(repetitions, from, to, 0);
    }

    int valuesIn(int from, int to) {
        return valueCount == count ? to - from : occurrences(definitions, from, to, maxDefinition);
    }

    static int occurrences(int[] levels, int from, int to, int level) {
        int found = 0;
        for (int i = from; i < to; i++) {
            // This has no branch, which nulls at random places would make slow.
            found += ((levels[i] ^ level) - 1) >>> 31;
        }
        return found;
    }

    /** Moves the end of the next entries back until their values take at most so many bytes, or only one entry is left. */
    int limit(int end, long bytes) {
        int limited = end;
        while (limited - position > 1
                && values.exceed(ids, valuePosition, valuePosition + valuesIn(position, limited), bytes)) {
            limited = position + (limited - position) / 2;
        }
        return limited;
    }

    /** Consumes the source's entries up to the end, and appends their levels. The caller appends their values. */
    void takeLevels(ColumnData source, int end) {
        int entries = end - source.position;
        int taken = source.valuesIn(source.position, end);
        reserve(count + entries);
        System.arraycopy(source.definitions, source.position, definitions, count, entries);
        if (maxRepetition > 0) {
            System.arraycopy(source.repetitions, source.position, repetitions, count, entries);
        }
        count += entries;
        valueCount += taken;
        source.position = end;
        source.valuePosition += taken;
    }

    /** Consumes the source's entries up to the end, and appends copies of them. Copied values are in order, and need no ids. */
    void take(ColumnData source, int end) {
        int firstValue = source.valuePosition;
        takeLevels(source, end);
        values.append(source.values, source.ids, firstValue, source.valuePosition);
    }

    /** Removes the first of the entries that were copied here. */
    void removeFirst(int entries) {
        int removed = valuesIn(0, entries);
        values.removeFirst(removed);
        count -= entries;
        valueCount -= removed;
        System.arraycopy(definitions, entries, definitions, 0, count);
        if (maxRepetition > 0) {
            System.arraycopy(repetitions, entries, repetitions, 0, count);
        }
    }
}

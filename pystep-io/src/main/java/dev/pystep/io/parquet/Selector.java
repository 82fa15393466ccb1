package dev.pystep.io.parquet;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Takes chosen rows of a column from the origin's pages to a writer, as levels and physical values, without making vectors of them. */
final class Selector {
    /** So many rows of a repeated column are copied out of their pages at a time, unless they have more than so many bytes. */
    private static final int COPIED_ROWS = 1024;

    private static final long COPIED_BYTES = 1 << 20;

    private final ColumnReader.Buffers buffers;
    private final ColumnData picked = new ColumnData();
    private final int[] entries = new int[ColumnData.WINDOW];
    private final int[] valuesBefore = new int[ColumnData.WINDOW + 1];
    private final int[] entriesBefore = new int[COPIED_ROWS + 1];
    private int[] ids = new int[ColumnData.WINDOW];

    /** The rows of a repeated column that are at hand, which start with the given one. */
    private final ColumnData copied = new ColumnData();

    private long firstCopied;
    private int copiedRows;

    Selector(Bytes stored) {
        buffers = new ColumnReader.Buffers(stored);
    }

    /** Writes the rows of the slices for one column of the origin's field at this position. */
    void select(List<Slice> slices, int position, ColumnDescriptor column, ChunkWriter out) throws IOException {
        for (int at = 0; at < slices.size(); ) {
            InputGroup group = Objects.requireNonNull(slices.get(at).group());
            try (FileChannel channel = group.file.open()) {
                ColumnReader reader =
                        new ColumnReader(group, channel, group.file.fields.get(position), column, buffers);
                reader.startNear(slices.get(at).firstRow());
                firstCopied = 0;
                copiedRows = 0;
                for (; at < slices.size() && slices.get(at).group() == group; at++) {
                    long[] rows = slices.get(at).sourceRows();
                    for (int i = 0; i < rows.length; out.write(picked)) {
                        picked.reset(column).reserve(ColumnData.WINDOW);
                        i = column.maxRepetition() == 0 ? pickFlat(reader, rows, i) : pickRepeated(reader, rows, i);
                        picked.ids = ids;
                    }
                }
            }
        }
    }

    /** Picks as many of the rows as are in one window, and returns the index of the first that is left. */
    private int pickFlat(ColumnReader reader, long[] rows, int from) {
        ColumnData window = reader.skipTo(rows[from]);
        int count = findEntries(rows, from, rows[from] - window.position, window.count);
        picked.count = count;
        picked.values = window.values;
        picked.hasDictionary = window.hasDictionary;
        if (window.valueCount == window.count) {
            Arrays.fill(picked.definitions, 0, count, window.maxDefinition);
            pickIds(window.ids, count);
            picked.valueCount = count;
        } else {
            picked.valueCount = pickWithNulls(window, count);
            pickIds(window.ids, picked.valueCount);
        }
        return from + count;
    }

    private int findEntries(long[] rows, int from, long firstRow, int windowSize) {
        int[] found = entries;
        int most = Math.min(found.length, rows.length - from);
        int count = 0;
        for (; count < most && rows[from + count] - firstRow < windowSize; count++) {
            found[count] = (int) (rows[from + count] - firstRow);
        }
        return count;
    }

    private void pickIds(int[] source, int count) {
        int[] chosen = entries;
        int[] target = ids;
        for (int i = 0; i < count; i++) {
            target[i] = source[chosen[i]];
        }
    }

    /** Picks the levels, and replaces the chosen entries by the numbers of their values. Returns how many have one. */
    private int pickWithNulls(ColumnData window, int count) {
        int[] levels = window.definitions;
        int[] before = valuesBefore;
        before[0] = 0;
        for (int i = 0; i < window.count; i++) {
            before[i + 1] = before[i] + (((levels[i] ^ window.maxDefinition) - 1) >>> 31);
        }
        int values = 0;
        for (int i = 0; i < count; i++) {
            int entry = entries[i];
            picked.definitions[i] = levels[entry];
            entries[values] = before[entry];
            values += before[entry + 1] - before[entry];
        }
        return values;
    }

    /** A row of a repeated column may span pages and be wanted more than once, so it is picked from a copy. */
    private int pickRepeated(ColumnReader reader, long[] rows, int from) {
        if (rows[from] >= firstCopied + copiedRows) {
            copyRows(reader, rows[from], (int) Math.min(COPIED_ROWS, rows[rows.length - 1] - rows[from] + 1));
        }
        picked.values = copied.values;
        picked.hasDictionary = false;
        int at = from;
        for (; at < rows.length && rows[at] < firstCopied + copiedRows && picked.count < ColumnData.WINDOW; at++) {
            int row = (int) (rows[at] - firstCopied);
            int firstId = picked.valueCount;
            copied.position = entriesBefore[row];
            picked.takeLevels(copied, entriesBefore[row + 1]);
            ids = Bytes.grown(ids, picked.valueCount);
            for (int i = firstId; i < picked.valueCount; i++) {
                ids[i] = valuesBefore[row] + i - firstId;
            }
        }
        return at;
    }

    private void copyRows(ColumnReader reader, long first, int rows) {
        reader.skipTo(first);
        copied.reset(reader.column()).values.reset(reader.column().width(), 0);
        firstCopied = first;
        copiedRows = reader.copyRows(copied, rows, COPIED_BYTES);
        valuesBefore[0] = 0;
        for (int row = 0; row < copiedRows; row++) {
            entriesBefore[row + 1] = copied.afterRows(entriesBefore[row], 1);
            valuesBefore[row + 1] = valuesBefore[row] + copied.valuesIn(entriesBefore[row], entriesBefore[row + 1]);
        }
    }
}

package dev.pystep.io.parquet;

import java.io.IOException;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/**
 * Writes one column chunk: it cuts entries into pages, and uses a dictionary for as long as that pays. The dictionary is always a new
 * one, so the values of rows that were dropped do not stay in the file.
 */
final class ChunkWriter {
    private static final int PAGE_BYTES = 256 << 10;
    private static final int PAGE_ENTRIES = 32_768;

    /** After so many runs of equal values, their repeats tell roughly how many distinct values the column has. */
    private static final int SAMPLE_RUNS = 2048;

    /** If that many values have fewer runs, a dictionary pays in any case. */
    private static final int SAMPLE_VALUES = 8 * SAMPLE_RUNS;

    private static final long MOST_EXPECTED_DISTINCT = 32_768;

    /** A dictionary may outgrow this size only if its entries are used at least twice on average. */
    private static final int SMALL_DICTIONARY_BYTES = 1 << 20;

    private static final int MOST_DICTIONARY_BYTES = 32 << 20;

    /** The arrays of a writer, which the next writer may use again to spare the garbage collector. */
    static final class Buffers {
        private final PageWriter pages = new PageWriter();
        private final DictionaryBuilder dictionary = new DictionaryBuilder();
        private final ColumnData indexed = new ColumnData();
        private final ColumnData plain = new ColumnData();
        private int[] indexes = {};
    }

    private final ColumnDescriptor column;
    private final Spool out;
    private final Buffers buffers;
    private final PageWriter pages;
    private final DictionaryBuilder dictionary;
    private final MinMax minMax;
    private final boolean hasCategories;
    private boolean usesDictionary;
    private long indexedValues;
    private boolean isSampling = true;
    private long runs;
    private long nulls;

    /** If there are categories, the dictionary starts with all of them in their order, which is what pandas reads them from. */
    ChunkWriter(
            ColumnDescriptor column, CompressionCodec codec, @Nullable Values categories, Spool out, Buffers buffers)
            throws ParquetException {
        this.column = column;
        this.out = out;
        this.buffers = buffers;
        pages = buffers.pages;
        dictionary = buffers.dictionary;
        minMax = new MinMax(column);
        hasCategories = categories != null;
        usesDictionary = column.type() != Type.BOOLEAN;
        pages.start(codec);
        dictionary.reset(column.width());
        buffers.indexed.reset(column);
        buffers.plain.reset(column).values.reset(column.width(), Values.PLAIN_PREFIX);
        for (int i = 0; categories != null && i < categories.count; i++) {
            dictionary.indexOf(categories, i);
        }
    }

    /** Consumes the entries, which must be whole rows. */
    void write(ColumnData entries) throws IOException {
        while (entries.position < entries.count) {
            int end = entries.limit(Math.min(entries.count, entries.position + ColumnData.WINDOW), PAGE_BYTES);
            end = entries.afterRows(end, 0);
            if (usesDictionary) {
                addIndexes(entries, end);
            } else {
                ColumnData page = buffers.plain;
                page.take(entries, end);
                if (page.count >= PAGE_ENTRIES || page.values.size() >= PAGE_BYTES) {
                    flushPlain();
                }
            }
        }
    }

    private void addIndexes(ColumnData entries, int end) throws IOException {
        ColumnData page = buffers.indexed;
        int from = entries.valuePosition;
        int at = page.valueCount;
        page.takeLevels(entries, end);
        buffers.indexes = Bytes.grown(buffers.indexes, page.valueCount);
        dictionary.lookUp(entries, from, entries.valuePosition, buffers.indexes, at);

        indexedValues += page.valueCount - at;
        int bytes = dictionary.values.size();
        boolean tooLarge = dictionary.values.count > 1
                && (bytes > MOST_DICTIONARY_BYTES || (bytes > SMALL_DICTIONARY_BYTES && !pays()));
        boolean tooMany = isSampling && expectsTooMany(at, page.valueCount);
        if ((!hasCategories && (tooLarge || tooMany)) || pages.waitingBytes() > MOST_DICTIONARY_BYTES) {
            endDictionary(false);
        } else if (page.count >= PAGE_ENTRIES) {
            flushIndexes();
        }
    }

    private boolean pays() {
        return indexedValues >= 2L * dictionary.values.count;
    }

    /** Adds indexes to the sample. Runs are counted and not values, since the codec shrinks neighbouring repeats more cheaply. */
    private boolean expectsTooMany(int from, int to) {
        runs += countRuns(buffers.indexes, from, to);
        isSampling = runs < SAMPLE_RUNS && indexedValues < SAMPLE_VALUES;
        // Among n values that are drawn at random from N, about n * n / 2N are repeats.
        long repeats = runs - dictionary.values.count;
        return runs >= SAMPLE_RUNS && 2 * MOST_EXPECTED_DISTINCT * repeats < runs * runs;
    }

    private static int countRuns(int[] indexes, int from, int to) {
        int count = 0;
        for (int i = from; i < to; i++) {
            count += i == 0 ? 1 : -(indexes[i] ^ indexes[i - 1]) >>> 31;
        }
        return count;
    }

    private void endDictionary(boolean isWanted) throws IOException {
        usesDictionary = false;
        if (isWanted || pages.waitingBytes() > 0) {
            flushIndexes();
            pages.writeDictionary(dictionary.values, out);
            if (!hasCategories) {
                minMax.update(dictionary.values);
            }
        } else {
            // No page refers to the dictionary yet, so the chunk can do without it.
            ColumnData page = buffers.indexed;
            page.values = dictionary.values;
            page.ids = buffers.indexes;
            write(page);
        }
    }

    private void flushIndexes() throws IOException {
        ColumnData page = buffers.indexed;
        if (page.count == 0) {
            return;
        }
        if (hasCategories) {
            // Some categories may be unused, and must not count as the least or greatest value.
            Values used = new Values().reset(column.width(), 0);
            used.append(dictionary.values, buffers.indexes, 0, page.valueCount);
            minMax.update(used);
        }
        nulls += page.count - page.valueCount;
        pages.writeIndexes(page, buffers.indexes, dictionary.values.count);
        page.clear();
    }

    private void flushPlain() throws IOException {
        ColumnData page = buffers.plain;
        if (page.count == 0) {
            return;
        }
        minMax.update(page.values);
        nulls += page.count - page.valueCount;
        pages.writePlain(page, column.type(), out);
        page.clear().values.reset(column.width(), Values.PLAIN_PREFIX);
    }

    /** Returns the chunk's metadata, with offsets from the chunk's start. */
    ColumnMetaData finish() throws IOException {
        if (usesDictionary) {
            endDictionary(hasCategories || (indexedValues > 0 && pays()));
        }
        flushPlain();
        Statistics statistics = new Statistics().setNull_count(nulls);
        minMax.addTo(statistics);
        return pages.describe(column).setStatistics(statistics);
    }
}

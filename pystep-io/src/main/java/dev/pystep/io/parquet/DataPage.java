package dev.pystep.io.parquet;

import java.util.Arrays;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/** Decodes the levels and values of one data page, a window at a time. */
final class DataPage {
    private final ColumnDescriptor column;
    private final ByteReader body;
    private final Encoding encoding;
    private final @Nullable Values dictionary;
    private final ValueDecoder.Buffers buffers;
    private final @Nullable RleDecoder repetitions;
    private final @Nullable RleDecoder definitions;
    private @Nullable ValueDecoder values;
    private int left;

    DataPage(
            PageHeader header,
            ByteReader body,
            ColumnDescriptor column,
            @Nullable Values dictionary,
            ValueDecoder.Buffers buffers)
            throws ParquetException {
        this.column = column;
        this.body = body;
        this.dictionary = dictionary;
        this.buffers = buffers;
        left = PageReader.entriesOf(header);
        if (header.getType() == PageType.DATA_PAGE) {
            DataPageHeader page = header.getData_page_header();
            repetitions = levels(page.getRepetition_level_encoding(), column.maxRepetition());
            definitions = levels(page.getDefinition_level_encoding(), column.maxDefinition());
            encoding = page.getEncoding();
        } else {
            DataPageHeaderV2 page = header.getData_page_header_v2();
            repetitions = levels(body.slice(page.getRepetition_levels_byte_length()), column.maxRepetition());
            definitions = levels(body.slice(page.getDefinition_levels_byte_length()), column.maxDefinition());
            encoding = page.getEncoding();
        }
    }

    private @Nullable RleDecoder levels(Encoding levelEncoding, int highest) throws ParquetException {
        if (highest == 0) {
            return null;
        }
        if (levelEncoding == Encoding.BIT_PACKED) {
            return levels(repacked(RleDecoder.bitWidth(highest)), highest);
        }
        ParquetException.check(levelEncoding == Encoding.RLE, "a page has an encoding that levels cannot have");
        return levels(body.prefixedSlice(), highest);
    }

    private static @Nullable RleDecoder levels(ByteReader bytes, int highest) throws ParquetException {
        return highest == 0 ? null : new RleDecoder(bytes, RleDecoder.bitWidth(highest), highest + 1);
    }

    /** The oldest writers packed levels from the highest bit down. This encodes them again in the usual way. */
    private ByteReader repacked(int bitWidth) throws ParquetException {
        int start = body.skip(((long) left * bitWidth + 7) / 8);
        int[] levels = new int[left];
        for (long bit = 0; bit < (long) left * bitWidth; bit++) {
            int at = (int) (bit / bitWidth);
            levels[at] = levels[at] << 1 | (body.array[start + (int) (bit >>> 3)] >> (7 - (bit & 7)) & 1);
        }
        Bytes encoded = new Bytes();
        RleEncoder.encode(levels, left, bitWidth, encoded);
        return new ByteReader(encoded.array, 0, encoded.size);
    }

    /** The entries that have not been read. */
    int left() {
        return left;
    }

    /** Replaces the window's entries by the next ones, of which it takes at most so many. */
    void read(ColumnData window, int most) throws ParquetException {
        int count = Math.min(Math.min(left, most), ValueDecoder.windowFor(encoding, body.end));
        left -= count;
        window.clear().reserve(count);
        window.count = count;
        if (repetitions != null) {
            repetitions.read(window.repetitions, count);
        }
        if (definitions == null) {
            Arrays.fill(window.definitions, 0, count, 0);
        }
        window.valueCount = definitions == null || definitions.read(window.definitions, count)
                ? count
                : ColumnData.occurrences(window.definitions, 0, count, column.maxDefinition());
        if (window.valueCount == 0) {
            // A page of nulls need not have even the header of its encoding.
            window.values = new Values().reset(column.width(), 0);
            window.hasDictionary = false;
            return;
        }
        if (values == null) {
            values = new ValueDecoder(encoding, body, column, dictionary, buffers);
        }
        values.read(window);
    }
}

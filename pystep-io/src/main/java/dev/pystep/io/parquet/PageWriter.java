package dev.pystep.io.parquet;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Type;

/** Encodes and compresses the pages of a column chunk, and keeps the counts for its metadata. */
final class PageWriter {
    private final Bytes body = new Bytes();
    private final Bytes compressed = new Bytes();
    private final Bytes header = new Bytes();
    private final Values bits = new Values();

    /** Pages of indexes wait here, since their dictionary must come before them and is still growing. */
    private final Bytes waiting = new Bytes();

    private CompressionCodec codec = CompressionCodec.UNCOMPRESSED;
    private int indexPages;
    private int plainPages;
    private long dictionaryBytes;
    private long storedBytes;
    private long uncompressedBytes;
    private long entries;

    void start(CompressionCodec newCodec) {
        codec = newCodec;
        waiting.clear();
        indexPages = 0;
        plainPages = 0;
        dictionaryBytes = 0;
        storedBytes = 0;
        uncompressedBytes = 0;
        entries = 0;
    }

    int waitingBytes() {
        return waiting.size;
    }

    void writeIndexes(ColumnData page, int[] indexes, int dictionarySize) throws IOException {
        addLevels(page);
        int bitWidth = Math.max(1, RleDecoder.bitWidth(Math.max(0, dictionarySize - 1)));
        body.add(bitWidth);
        RleEncoder.encode(indexes, page.valueCount, bitWidth, body);
        seal(dataHeader(page, Encoding.RLE_DICTIONARY), body.array, body.size);
        waiting.add(header.array, 0, header.size);
        waiting.add(compressed.array, 0, compressed.size);
        indexPages++;
    }

    /** Writes the dictionary, and then the pages that were waiting for it. */
    void writeDictionary(Values dictionary, Spool out) throws IOException {
        PageHeader page = new PageHeader()
                .setType(PageType.DICTIONARY_PAGE)
                .setDictionary_page_header(new DictionaryPageHeader(dictionary.count, Encoding.PLAIN));
        seal(page, dictionary.data, dictionary.size());
        dictionaryBytes = header.size + (long) compressed.size;
        out.add(header);
        out.add(compressed);
        out.add(waiting);
        waiting.clear();
    }

    void writePlain(ColumnData page, Type type, Spool out) throws IOException {
        addLevels(page);
        if (type == Type.BOOLEAN) {
            body.add(bits.packBits(page.values.data, page.valueCount), 0, (page.valueCount + 7) / 8);
        } else {
            body.add(page.values.data, 0, page.values.size());
        }
        seal(dataHeader(page, Encoding.PLAIN), body.array, body.size);
        out.add(header);
        out.add(compressed);
        plainPages++;
    }

    private void addLevels(ColumnData page) {
        body.clear();
        entries += page.count;
        addLevels(page.repetitions, page.count, page.maxRepetition, false);
        addLevels(page.definitions, page.count, page.maxDefinition, page.valueCount == page.count);
    }

    private void addLevels(int[] levels, int count, int highest, boolean allHighest) {
        if (highest == 0) {
            return;
        }
        int start = body.size;
        body.reserve(Integer.BYTES);
        body.size += Integer.BYTES;
        if (allHighest) {
            RleEncoder.repeat(highest, count, RleDecoder.bitWidth(highest), body);
        } else {
            RleEncoder.encode(levels, count, RleDecoder.bitWidth(highest), body);
        }
        Bytes.putInt(body.array, start, body.size - start - Integer.BYTES);
    }

    private static PageHeader dataHeader(ColumnData page, Encoding encoding) {
        return new PageHeader()
                .setType(PageType.DATA_PAGE)
                .setData_page_header(new DataPageHeader(page.count, encoding, Encoding.RLE, Encoding.RLE));
    }

    /** Compresses a page's content, and completes and encodes its header. */
    private void seal(PageHeader page, byte[] content, int size) throws IOException {
        Codecs.compress(codec, content, size, compressed.clear());
        page.setUncompressed_page_size(size)
                .setCompressed_page_size(compressed.size)
                .setCrc(PageReader.checksum(compressed));
        Thrift.write(page, header.clear());
        storedBytes += header.size + (long) compressed.size;
        uncompressedBytes += header.size + (long) size;
    }

    /** The chunk's metadata without statistics, with offsets from the chunk's start. */
    ColumnMetaData describe(ColumnDescriptor column) {
        List<Encoding> encodings = new ArrayList<>(List.of(Encoding.PLAIN, Encoding.RLE));
        ColumnMetaData chunk = new ColumnMetaData(
                column.type(),
                encodings,
                column.path(),
                codec,
                entries,
                uncompressedBytes,
                storedBytes,
                dictionaryBytes);
        // By these counts a reader knows whether the dictionary has all the values, and so can skip the chunk by it.
        if (indexPages > 0) {
            encodings.add(Encoding.RLE_DICTIONARY);
            chunk.setDictionary_page_offset(0);
            chunk.addToEncoding_stats(new PageEncodingStats(PageType.DICTIONARY_PAGE, Encoding.PLAIN, 1));
            chunk.addToEncoding_stats(new PageEncodingStats(PageType.DATA_PAGE, Encoding.RLE_DICTIONARY, indexPages));
        }
        if (plainPages > 0) {
            chunk.addToEncoding_stats(new PageEncodingStats(PageType.DATA_PAGE, Encoding.PLAIN, plainPages));
        }
        return chunk;
    }
}

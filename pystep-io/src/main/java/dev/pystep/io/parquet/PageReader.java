package dev.pystep.io.parquet;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.zip.CRC32;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/** Goes through the pages of one column chunk. */
final class PageReader {
    private static final int USUAL_HEADER_BYTES = 512;

    /** Headers are large only if they have long values as statistics. */
    private static final int MOST_HEADER_BYTES = 16 << 20;

    /** The compressed bytes of a larger page are not kept, so that its reader holds the page only once. */
    private static final int MOST_KEPT_BYTES = 8 << 20;

    /** Where a page's header is, and how many entries the pages before it have. */
    record Mark(long position, long entries) {}

    private final FileChannel channel;
    private final ColumnMetaData chunk;
    private final long dataEnd;
    private final Bytes buffer;

    /** Where the chunk's first page is. */
    final long start;

    private Mark current;
    private Mark next;
    private long body;

    /** The buffer holds nothing between calls, so the readers of one thread may share it. */
    PageReader(FileChannel channel, ColumnMetaData chunk, long dataEnd, Bytes buffer) {
        this.channel = channel;
        this.chunk = chunk;
        this.dataEnd = dataEnd;
        this.buffer = buffer;
        // Some writers give 0 for a page that does not exist.
        long dictionary = chunk.getDictionary_page_offset();
        long data = chunk.getData_page_offset();
        start = dictionary > 0 && (dictionary < data || data == 0) ? dictionary : data;
        current = new Mark(start, 0);
        next = current;
    }

    /** The page whose header was read last. */
    Mark current() {
        return current;
    }

    /** What follows that page. */
    Mark following() {
        return next;
    }

    void seek(Mark page) {
        next = page;
    }

    /** Returns null after the last page. */
    @Nullable
    PageHeader nextHeader() throws IOException {
        // The count is the better guide where there is one, since old writers left the dictionary's header out of the
        // size.
        long expected = chunk.getNum_values();
        if (expected > 0 ? next.entries == expected : next.position - start >= chunk.getTotal_compressed_size()) {
            return null;
        }
        current = next;
        PageHeader header = readHeader(current.position);
        int size = header.getCompressed_page_size();
        ParquetException.check(
                size >= 0 && size <= dataEnd - body && header.getUncompressed_page_size() >= 0,
                "a page has an impossible size");
        int entries = entriesOf(header);
        ParquetException.check(
                entries >= 0 && (expected == 0 || entries <= expected - current.entries),
                "a page has an impossible number of values");
        next = new Mark(body + size, current.entries + entries);
        return header;
    }

    private PageHeader readHeader(long position) throws IOException {
        ParquetException.check(position >= Integer.BYTES && position < dataEnd, "a page lies outside the file");
        long most = Math.min(dataEnd - position, MOST_HEADER_BYTES);
        for (long length = USUAL_HEADER_BYTES; ; length *= 32) {
            ByteReader bytes = ParquetFile.read(channel, position, (int) Math.min(length, most), buffer);
            PageHeader header = new PageHeader();
            if (Thrift.read(bytes, header)) {
                body = position + bytes.position;
                return header;
            }
            ParquetException.check(length < most, "a page's header cannot be parsed");
        }
    }

    /** The entries of a data page, and 0 for any other page. */
    static int entriesOf(PageHeader header) {
        return switch (header.getType()) {
            case DATA_PAGE ->
                header.isSetData_page_header() ? header.getData_page_header().getNum_values() : -1;
            case DATA_PAGE_V2 ->
                header.isSetData_page_header_v2()
                        ? header.getData_page_header_v2().getNum_values()
                        : -1;
            case DICTIONARY_PAGE, INDEX_PAGE -> 0;
        };
    }

    /** Decompresses the page whose header was read last into the target. */
    ByteReader readBody(PageHeader header, Bytes target) throws IOException {
        int size = header.getCompressed_page_size();
        Bytes bytes = size <= MOST_KEPT_BYTES ? buffer : new Bytes();
        ByteReader stored = ParquetFile.read(channel, body, size, bytes);
        if (header.isSetCrc()) {
            ParquetException.check(checksum(bytes) == header.getCrc(), "a page does not match its checksum");
        }
        target.clear();
        CompressionCodec codec = chunk.getCodec();
        if (header.getType() == PageType.DATA_PAGE_V2) {
            // The levels of these pages are never compressed.
            DataPageHeaderV2 page = header.getData_page_header_v2();
            int levels = page.getRepetition_levels_byte_length() + page.getDefinition_levels_byte_length();
            target.add(stored.array, stored.skip(levels), levels);
            codec = page.isIs_compressed() ? codec : CompressionCodec.UNCOMPRESSED;
        }
        Codecs.decompress(codec, stored, header.getUncompressed_page_size() - target.size, target);
        return new ByteReader(target.array, 0, target.size);
    }

    static int checksum(Bytes stored) {
        CRC32 crc = new CRC32();
        crc.update(stored.array, 0, stored.size);
        return (int) crc.getValue();
    }
}

package dev.pystep.io.parquet;

import java.io.IOException;
import java.nio.channels.FileChannel;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/**
 * A column chunk that is ready to be placed in the output.
 *
 * @param metadata its metadata, with offsets from the chunk's start
 * @param origin the file whose bytes are to be copied, or null if they are in a spool
 * @param start where the bytes are in that file or spool
 */
record Chunk(ColumnMetaData metadata, @Nullable ParquetFile origin, long start) {
    /** Prepares to copy a chunk as it is. Going through its page headers finds its true size, and most kinds of damage. */
    static Chunk copyOf(InputGroup group, FileChannel channel, int index, ColumnDescriptor column, Bytes buffer) {
        ColumnMetaData original = group.chunk(index);
        PageReader pages = new PageReader(channel, original, group.file.dataEnd, buffer);
        ColumnMetaData metadata = new ColumnMetaData(original);
        metadata.unsetDictionary_page_offset();
        metadata.unsetIndex_page_offset();
        metadata.unsetBloom_filter_offset();
        metadata.unsetBloom_filter_length();
        metadata.setData_page_offset(0);
        try {
            for (PageHeader header; (header = pages.nextHeader()) != null; ) {
                if (header.getType() == PageType.DICTIONARY_PAGE) {
                    metadata.setDictionary_page_offset(0)
                            .setData_page_offset(pages.following().position() - pages.start);
                }
            }
            long entries = pages.following().entries();
            ParquetException.check(
                    column.maxRepetition() > 0 ? entries >= group.rows : entries == group.rows,
                    "a column does not have as many rows as its row group");
            metadata.setNum_values(entries)
                    .setTotal_compressed_size(pages.following().position() - pages.start);
        } catch (IOException e) {
            throw group.file.unreadable(column, e);
        }
        return new Chunk(metadata, group.file, pages.start);
    }

    long size() {
        return metadata.getTotal_compressed_size();
    }
}

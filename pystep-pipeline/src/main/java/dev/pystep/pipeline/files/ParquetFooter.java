package dev.pystep.pipeline.files;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/** A Parquet file's footer, from which its top-level columns can be carried into another file without decoding. */
record ParquetFooter(FileChannel file, FileMetaData content, Map<String, Column> columns) {
    static final byte[] MAGIC = "PAR1".getBytes(StandardCharsets.US_ASCII);

    /** A top-level column: its subtree of the schema, and which of a row group's chunks are its leaves. */
    record Column(List<SchemaElement> elements, int firstChunk, int endChunk) {}

    /** The caller closes the file. */
    static ParquetFooter read(FileChannel file) throws IOException {
        ByteBuffer length = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        long end = file.size() - MAGIC.length - Integer.BYTES;
        file.read(length, end);
        file.position(end - length.getInt(0));
        FileMetaData content = Util.readFileMetaData(new BufferedInputStream(Channels.newInputStream(file)));
        Map<String, Column> columns = new LinkedHashMap<>();
        List<SchemaElement> schema = content.getSchema();
        for (int at = 1, chunk = 0; at < schema.size(); ) {
            int first = at;
            int firstChunk = chunk;
            for (int open = 1; open > 0; at++) {
                open += schema.get(at).getNum_children() - 1;
                chunk += schema.get(at).getNum_children() == 0 ? 1 : 0;
            }
            columns.put(schema.get(first).getName(), new Column(schema.subList(first, at), firstChunk, chunk));
        }
        return new ParquetFooter(file, content, columns);
    }

    static void write(FileMetaData content, FileChannel target) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Util.writeFileMetaData(content, bytes);
        bytes.write(ByteBuffer.allocate(Integer.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(bytes.size())
                .array());
        bytes.write(MAGIC);
        bytes.writeTo(Channels.newOutputStream(target));
    }

    /**
     * Appends a column's pages in some row groups to the target, as those of a single group. Of several, none may have
     * a dictionary.
     */
    List<ColumnChunk> copy(Column column, List<RowGroup> groups, FileChannel target) throws IOException {
        List<ColumnChunk> copies = new ArrayList<>();
        for (int leaf = column.firstChunk; leaf < column.endChunk; leaf++) {
            ColumnMetaData whole = copy(groups.get(0).getColumns().get(leaf), target);
            for (RowGroup group : groups.subList(1, groups.size())) {
                ColumnMetaData more = copy(group.getColumns().get(leaf), target);
                if (more.isSetDictionary_page_offset()) {
                    throw new IllegalStateException("A column chunk can have only one dictionary");
                }
                whole.setNum_values(whole.getNum_values() + more.getNum_values())
                        .setTotal_compressed_size(whole.getTotal_compressed_size() + more.getTotal_compressed_size())
                        .setTotal_uncompressed_size(
                                whole.getTotal_uncompressed_size() + more.getTotal_uncompressed_size());
                whole.unsetStatistics();
                whole.unsetEncoding_stats();
                whole.unsetSize_statistics();
            }
            copies.add(new ColumnChunk(0).setMeta_data(whole));
        }
        return copies;
    }

    private ColumnMetaData copy(ColumnChunk chunk, FileChannel target) throws IOException {
        ColumnMetaData pages = chunk.getMeta_data().deepCopy();
        long start = start(pages);
        boolean hasDictionary = start == pages.getDictionary_page_offset();
        long shift = target.position() - start;
        transfer(start, pages.getTotal_compressed_size(), target);
        pages.setData_page_offset(pages.getData_page_offset() + shift);
        pages.setDictionary_page_offset(start + shift).setDictionary_page_offsetIsSet(hasDictionary);
        // These point outside the pages.
        pages.unsetIndex_page_offset();
        pages.unsetBloom_filter_offset();
        pages.unsetBloom_filter_length();
        return pages;
    }

    /** Where a column chunk's first page is. Some writers give the offset 0 for "no dictionary". */
    static long start(ColumnMetaData pages) {
        return pages.getDictionary_page_offset() > 0 ? pages.getDictionary_page_offset() : pages.getData_page_offset();
    }

    private void transfer(long start, long length, FileChannel target) throws IOException {
        for (long done = 0; done < length; ) {
            long moved = file.transferTo(start + done, length - done, target);
            if (moved <= 0) {
                throw new EOFException("a column of the input ends early");
            }
            done += moved;
        }
    }
}

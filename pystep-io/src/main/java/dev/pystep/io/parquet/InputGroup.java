package dev.pystep.io.parquet;

import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/** A row group of a source. */
final class InputGroup {
    final ParquetFile file;
    final RowGroup metadata;

    /** The number of its first row in the source. */
    final long firstRow;

    final long rows;

    /** For each column, the pages that readers have passed so far, by their first rows. Only large row groups have these. */
    private final Map<Integer, NavigableMap<Long, PageReader.Mark>> marks = new ConcurrentHashMap<>();

    InputGroup(ParquetFile file, RowGroup metadata, long firstRow) {
        this.file = file;
        this.metadata = metadata;
        this.firstRow = firstRow;
        rows = metadata.getNum_rows();
    }

    ColumnMetaData chunk(int column) {
        return metadata.getColumns().get(column).getMeta_data();
    }

    /** Notes that a page starts with this row, so that a later reader need not go through the pages before it. */
    void mark(int column, long row, PageReader.Mark page) {
        marks.computeIfAbsent(column, unused -> new ConcurrentSkipListMap<>()).put(row, page);
    }

    /** The last marked page that starts at or before this row. */
    Map.@Nullable Entry<Long, PageReader.Mark> markBefore(int column, long row) {
        NavigableMap<Long, PageReader.Mark> pages = marks.get(column);
        return pages == null ? null : pages.floorEntry(row);
    }
}

package dev.pystep.io.parquet;

import dev.pystep.PystepException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Map;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/** Reads one column chunk from front to back, and holds one page of it at a time. Rows are numbered within the row group. */
final class ColumnReader {
    /** A row is copied into single arrays, so it cannot be much larger than this. */
    private static final long MOST_ROW_BYTES = 1L << 30;

    /** Pages are marked only from this row on, since the pages before it are quickly passed. */
    private static final long FIRST_MARKED_ROW = 1 << 17;

    /** The arrays of a reader, which the next reader may use again to spare the garbage collector. */
    static final class Buffers {
        private final Bytes stored;
        private final Bytes page = new Bytes();
        private final Bytes dictionary = new Bytes();
        private final ColumnData window = new ColumnData();
        private final ValueDecoder.Buffers values = new ValueDecoder.Buffers();

        /** The buffer for compressed pages may be shared by the readers of one thread. */
        Buffers(Bytes stored) {
            this.stored = stored;
        }
    }

    private final InputGroup group;
    private final ColumnDescriptor column;
    private final int index;
    private final Buffers buffers;
    private final PageReader pages;
    private final ColumnData window;
    private @Nullable Values dictionary;
    private @Nullable DataPage page;
    private int windowSize = ColumnData.WINDOW;

    /** How many rows have started in the entries up to the window's end. */
    private long rowsDecoded;

    ColumnReader(InputGroup group, FileChannel channel, ParquetField field, ColumnDescriptor column, Buffers buffers) {
        this.group = group;
        this.column = column;
        this.buffers = buffers;
        index = field.firstColumn() + column.index();
        pages = new PageReader(channel, group.chunk(index), group.file.dataEnd, buffers.stored);
        window = buffers.window.reset(column);
    }

    /** Decodes fewer entries at a time, which saves memory where thousands of columns are read side by side. */
    void limitWindow(int entries) {
        windowSize = entries;
    }

    ColumnDescriptor column() {
        return column;
    }

    /** The first row that has not been consumed. */
    long row() {
        return rowsDecoded - window.rowsIn(window.position, window.count);
    }

    /** Reads the chunk's dictionary if it has one. This must be the reader's first call. */
    @Nullable
    Values readDictionary() {
        try {
            PageHeader header = pages.nextHeader();
            if (header != null && header.getType() == PageType.DICTIONARY_PAGE) {
                loadDictionary(header);
            } else {
                pages.seek(pages.current());
            }
            return dictionary;
        } catch (IOException e) {
            throw group.file.unreadable(column, e);
        }
    }

    /** Leaves out the pages before this row as far as other readers have marked them. This must be the reader's first call. */
    void startNear(long row) {
        Map.Entry<Long, PageReader.Mark> mark = group.markBefore(index, row);
        if (mark != null) {
            readDictionary();
            pages.seek(mark.getValue());
            rowsDecoded = mark.getKey();
        }
    }

    /** Consumes the entries before this row, and returns the window whose position is the row's start. */
    ColumnData skipTo(long row) {
        while (row >= rowsDecoded) {
            if (!nextWindow(row)) {
                throw wrongRowCount();
            }
        }
        int entry = window.afterRows(window.position, (int) (row - row()));
        window.valuePosition += window.valuesIn(window.position, entry);
        window.position = entry;
        return window;
    }

    /** Consumes the current window and returns the next one, or null at the chunk's end. */
    @Nullable
    ColumnData nextWindow() {
        return nextWindow(0) ? window : null;
    }

    /**
     * Appends whole rows until the target has so many, or has at least one and about so many bytes. The chunk must have that many rows
     * left. Returns how many rows the target then has, but not more than were wanted.
     */
    int copyRows(ColumnData target, int rows, long bytes) {
        int held = target.rowsIn(0, target.count);
        while (true) {
            long size = target.values.size() + (column.maxRepetition() > 0 ? 8L * target.count : 0);
            boolean enough = held >= rows || (held > 0 && size >= bytes);
            // A row of a repeated column may go on in the next page.
            boolean ended =
                    window.position == window.count && ((enough && column.maxRepetition() == 0) || !nextWindow(0));
            if (enough && (ended || window.startsRow(window.position))) {
                return Math.min(held, rows);
            }
            if (ended) {
                throw wrongRowCount();
            }
            if (size > MOST_ROW_BYTES) {
                throw group.file.unreadable(column, new ParquetException("a value has more than 1 GiB"));
            }
            int end = Math.min(window.count, window.afterRows(window.position, enough ? 0 : rows - held));
            end = window.limit(end, bytes);
            held += window.rowsIn(window.position, end);
            target.take(window, end);
        }
    }

    /** Checks that nothing is left after the row group's last row. */
    void checkEnd() {
        if (window.position < window.count || nextWindow(0)) {
            throw wrongRowCount();
        }
    }

    private PystepException wrongRowCount() {
        return group.file.unreadable(
                column, ParquetException.damaged("a column does not have as many rows as its row group"));
    }

    /** Decodes the next window, and may leave out pages that end before the wanted row. */
    private boolean nextWindow(long wantedRow) {
        try {
            if (page != null && isBefore(page.left(), wantedRow)) {
                rowsDecoded += page.left();
                page = null;
            }
            boolean isNew = page == null || page.left() == 0;
            page = isNew ? nextPage(wantedRow) : page;
            if (page == null) {
                return false;
            }
            page.read(window, windowSize);
            ParquetException.check(rowsDecoded > 0 || window.startsRow(0), "a column starts in the middle of a row");
            if (isNew && rowsDecoded >= FIRST_MARKED_ROW && window.startsRow(0)) {
                group.mark(index, rowsDecoded, pages.current());
            }
            rowsDecoded += window.rowsIn(0, window.count);
            return true;
        } catch (IOException e) {
            throw group.file.unreadable(column, e);
        }
    }

    /** Whether the next entries are known to end before the row without decoding them. */
    private boolean isBefore(int entries, long row) {
        return column.maxRepetition() == 0 && rowsDecoded + entries <= row;
    }

    private @Nullable DataPage nextPage(long wantedRow) throws IOException {
        for (PageHeader header; (header = pages.nextHeader()) != null; ) {
            int entries = PageReader.entriesOf(header);
            if (header.getType() == PageType.DICTIONARY_PAGE) {
                loadDictionary(header);
            } else if (isBefore(entries, wantedRow)) {
                rowsDecoded += entries;
            } else if (entries > 0) {
                return new DataPage(header, pages.readBody(header, buffers.page), column, dictionary, buffers.values);
            }
        }
        return null;
    }

    private void loadDictionary(PageHeader header) throws IOException {
        ParquetException.check(dictionary == null, "a column has two dictionaries");
        int count = header.isSetDictionary_page_header()
                ? header.getDictionary_page_header().getNum_values()
                : -1;
        ParquetException.check(count >= 0, "a dictionary has an impossible number of values");
        Values values = new Values();
        values.viewPlain(pages.readBody(header, buffers.dictionary), column.width(), count);
        dictionary = values;
    }
}

package dev.pystep.io.csv;

import dev.pystep.io.text.ColumnBuilder;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes rows that came from one CSV file, with each cell that no step has changed as that file has it. For one batch. */
final class RecordCopier {
    /** What an output keeps of a column's cells. */
    enum Keep {
        /** All their text. */
        TEXT,
        /** Their text, unless that is one of the input's `nulls`. */
        TEXT_OR_NULL,
        /** A number's digits, with the output's decimal mark and no marks for thousands. */
        DIGITS,
        /** Just their values, as for a local date. */
        VALUE
    }

    /** The fields from {@code field} on, which are the record's cells from {@code first} to {@code last} if there is a column. */
    private record Part(
            int field,
            CsvColumns.@Nullable Column column,
            Keep keep,
            int first,
            int last,
            @Nullable ColumnBuilder decoder) {}

    private final Part[] parts;
    private final CsvRecords record;
    private final NullTexts nulls;
    private final CellWriter cells;
    private final CellWriter.Column[] outputs;

    /** Whether the file's delimiters and quotes are right for the output too. */
    private final boolean isAlike;

    /** Whether a record is copied whole, and so need not be split. */
    private final boolean copiesWhole;

    /** The field that is being written, for a message. */
    int field;

    RecordCopier(
            CsvSink sink, CsvSource source, CsvFile file, CellWriter.Column[] outputs, int rows, CellWriter cells) {
        this.outputs = outputs;
        this.cells = cells;
        record = file.records(InputStream.nullInputStream());
        nulls = new NullTexts(file.options().nulls());
        isAlike = file.head().delimiter() == sink.dialect().delimiter()
                && file.head().spaced() == sink.dialect().spaced();
        List<Part> planned = new ArrayList<>();
        List<CsvColumns.@Nullable Column> columns = sink.columnsIn(source);
        for (int at = 0; at < columns.size(); at++) {
            CsvColumns.Column column = columns.get(at);
            if (column == null) {
                planned.add(new Part(at, null, Keep.VALUE, 0, 0, null));
            } else {
                ColumnBuilder decoder = sink.isUntouched(at) ? null : new ColumnBuilder(column.type(), rows);
                add(new Part(at, column, sink.keep(source, column), column.cell(), column.cell(), decoder), planned);
            }
        }
        parts = planned.toArray(Part[]::new);
        List<Part> copied = planned.stream().filter(part -> part.column != null).toList();
        copiesWhole = copied.size() == 1
                && isVerbatim(copied.get(0))
                && copied.get(0).last - copied.get(0).first + 1 == file.header().size();
    }

    /** Neighbouring cells that stay as they are become one part. */
    private void add(Part part, List<Part> planned) {
        Part before = planned.isEmpty() ? null : planned.get(planned.size() - 1);
        if (before != null && isVerbatim(before) && isVerbatim(part) && before.last + 1 == part.first) {
            planned.set(
                    planned.size() - 1,
                    new Part(before.field, before.column, Keep.TEXT, before.first, part.last, null));
        } else {
            planned.add(part);
        }
    }

    private boolean isVerbatim(Part part) {
        return isAlike && part.keep == Keep.TEXT && part.decoder == null;
    }

    /** Writes one row, whose record is in these bytes. */
    void put(int row, byte[] bytes, int from, int to) {
        if (!copiesWhole) {
            record.split(bytes, from, to);
        }
        for (Part part : parts) {
            field = part.field;
            if (field > 0) {
                cells.endCell();
            }
            if (part.column == null || (part.decoder != null && !isUnchanged(part, part.decoder, row))) {
                outputs[field].put(row);
            } else if (copiesWhole) {
                cells.putAsWritten(bytes, from, to);
            } else {
                copy(part, part.column, bytes);
            }
        }
    }

    /** A script may have changed the field in some rows only. */
    private boolean isUnchanged(Part part, ColumnBuilder decoder, int row) {
        int cell = part.first;
        if (nulls.has(record, cell)) {
            return outputs[field].values.isNull(row);
        }
        decoder.add(record.bytes(cell), record.from(cell), record.to(cell));
        return decoder.endsWith(outputs[field].values, row);
    }

    private void copy(Part part, CsvColumns.Column column, byte[] bytes) {
        int cell = part.first;
        if (part.keep != Keep.TEXT && nulls.has(record, cell)) {
            return;
        }
        if (part.keep == Keep.DIGITS) {
            column.type().digitsOf(record.text(cell)).ifPresent(cells::putNumber);
        } else if (isAlike) {
            cells.putAsWritten(bytes, record.writtenFrom(cell), record.writtenTo(part.last));
        } else if (!record.isNull(cell)) {
            cells.putText(record.bytes(cell), record.from(cell), record.to(cell));
        }
    }
}

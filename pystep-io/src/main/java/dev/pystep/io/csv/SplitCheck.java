package dev.pystep.io.csv;

import dev.pystep.io.text.CellType;
import dev.pystep.io.text.Cells;
import dev.pystep.io.text.ColumnShape;
import dev.pystep.io.text.Texts;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The first pass over one split: it checks every line, and carries each column's type on from the splits before it. */
final class SplitCheck {
    /** A line that cannot be read. Its number counts from the split's first, which is 1. */
    record Malformed(long line, String problem, String text) {}

    final long start;

    /** The shapes that it started from, and what its cells have made of them. */
    final ColumnShape[] before;

    final ColumnShape[] shapes;
    final List<Malformed> malformed = new ArrayList<>();

    /** The places among its rows of those that are malformed. */
    final BitSet left = new BitSet();

    long end;
    long rows;
    long lines;
    long skippedBlank;
    boolean allQuoted = true;

    private final CsvFile file;
    private final CsvColumns columns;
    private final NullTexts nulls;
    private final Texts texts;
    private final Cells cells;

    /** Checks the rows from {@code start} to about {@code end}. Unless it {@code goesOn}, it stops at a malformed line. */
    SplitCheck(CsvFile file, CsvColumns columns, ColumnShape[] before, long start, long end, boolean goesOn)
            throws IOException {
        this.file = file;
        this.columns = columns;
        this.before = before;
        this.start = start;
        shapes = Arrays.stream(before).map(ColumnShape::copy).toArray(ColumnShape[]::new);
        nulls = new NullTexts(file.options().nulls());
        texts = file.text().checker();
        cells = new Cells(shapes.length);
        try (CsvRows split = new CsvRows(file, start, end)) {
            split.records.beforeRefill(this::typeCells);
            for (int at = 0; (goesOn || malformed.isEmpty()) && split.next(); at++) {
                if (split.isBlank() || check(split.records)) {
                    rows++;
                } else {
                    left.set(at);
                }
            }
            typeCells();
            this.end = split.position();
            lines = split.records.nextLineNumber() - 1;
            skippedBlank = split.skippedBlank;
        }
    }

    private boolean check(CsvRecords record) {
        String problem = problem(record);
        if (problem != null) {
            malformed.add(new Malformed(record.line(), problem, texts.escaped(record.written())));
            return false;
        }
        nulls.add(record, cells);
        if (cells.isFull()) {
            typeCells();
        }
        for (int i = 0; allQuoted && i < shapes.length; i++) {
            allQuoted = record.isQuoted(i);
        }
        return true;
    }

    private void typeCells() {
        for (int column = 0; column < shapes.length; column++) {
            shapes[column].addAll(cells, column);
        }
        cells.clear();
    }

    private @Nullable String problem(CsvRecords record) {
        if (!texts.isValid(record.buffer(), record.start(), record.end())) {
            return Texts.NOT_VALID;
        }
        if (record.problem() != null) {
            return record.problem();
        }
        if (record.count() != shapes.length) {
            return "has " + record.count() + (record.count() == 1 ? " cell" : " cells") + " where line "
                    + file.headerLine() + " has " + shapes.length
                    + ". Mend it, or set `delimiter`, `skip` or `error_output`";
        }
        for (int i = 0; columns.anyDeclared() && i < shapes.length; i++) {
            CellType type = columns.declared(i);
            String misfit =
                    type == null || type.takesAnyText() || nulls.has(record, i) ? null : type.misfit(record.text(i));
            if (misfit != null) {
                return "has a cell of '" + columns.name(i) + "' that `types` does not allow: " + misfit;
            }
        }
        return null;
    }
}

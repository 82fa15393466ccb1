package dev.pystep.io.csv;

import dev.pystep.io.OrderedTasks;
import dev.pystep.io.Place;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.text.ColumnShape;
import dev.pystep.io.text.MalformedLines;
import dev.pystep.io.text.TextFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The first pass over delimited text or sheets, which checks every line and decides each column's type.
 *
 * <p>Splits are checked on all cores, on two guesses: that a split's first line starts a record, and that the splits before it teach
 * nothing new about the types. A split for which a guess was wrong is checked again. So the outcome is that of reading the file in order.
 */
public final class CsvCheck {
    /** The first rows teach the most about the types, so the first split is short, and is checked alone. */
    private static final int FIRST_SPLIT_BYTES = 64 << 10;

    private final Place place;
    private final MalformedLines malformed;
    private final Scratch scratch;
    private final List<CsvFile> files = new ArrayList<>();
    private final List<CsvSource.Stretch> stretches = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private @Nullable CsvColumns columns;
    private ColumnShape[] shapes = {};
    private long rows;
    private long skippedAbove;
    private long skippedBlank;
    private boolean allQuoted = true;

    /** Where the accepted splits of the current file end, and the number of the line there. */
    private long position;

    private long line;

    public CsvCheck(Place place, MalformedLines malformed, Scratch scratch) {
        this.place = place;
        this.malformed = malformed;
        this.scratch = scratch;
    }

    public void note(String note) {
        notes.add(note);
    }

    /** Checks the input's next file. {@code sheetWidth} is 0 unless the text was made of a sheet. */
    public void add(TextFile text, int sheetWidth) throws IOException {
        CsvFile file = CsvFile.open(text, place, sheetWidth);
        if (file.header().isEmpty()) {
            return;
        }
        if (columns == null) {
            columns = new CsvColumns(place, file);
            shapes = columns.emptyShapes();
        } else if (!file.header().equals(files.get(0).header())) {
            throw new IOException("its fields " + file.header() + " are not those of "
                    + files.get(0).text().label() + ", " + files.get(0).header());
        }
        files.add(file);
        skippedAbove += file.headerLine() - 1;
        malformed.addSkipped(file.headerLine() - 1);
        checkRows(file, columns);
    }

    private record Guess(long end, @Nullable SplitCheck check) {}

    private void checkRows(CsvFile file, CsvColumns names) throws IOException {
        position = file.firstRow();
        line = file.firstLine();
        int size = TextFile.splitBytes();
        accept(file, names, new Guess(position + Math.min(size, FIRST_SPLIT_BYTES), null));
        try (OrderedTasks<Guess> tasks = new OrderedTasks<>(guess -> accept(file, names, guess))) {
            for (long from = position; from < file.text().size(); from = Math.max(from + size, position)) {
                scratch.requireGoingOn();
                long start = from;
                ColumnShape[] known = shapes;
                tasks.submit(size, () -> guess(file, names, known, start, start + size));
            }
            tasks.finish();
        }
    }

    private Guess guess(CsvFile file, CsvColumns names, ColumnShape[] known, long from, long end) {
        try {
            return new Guess(end, new SplitCheck(file, names, known, file.lineStart(from), end, malformed.goesOn()));
        } catch (IOException e) {
            // It may come of a wrong guess. If not, it comes again.
            return new Guess(end, null);
        }
    }

    private void accept(CsvFile file, CsvColumns names, Guess guess) throws IOException {
        SplitCheck split = guess.check;
        if (split == null || split.start != position || split.before != shapes) {
            split = new SplitCheck(file, names, shapes, position, guess.end, malformed.goesOn());
        }
        for (SplitCheck.Malformed each : split.malformed) {
            malformed.add(file.text().label(), line + each.line() - 1, each.problem(), each::text);
        }
        for (int i = 0; i < shapes.length; i++) {
            if (!split.shapes[i].isSameAs(shapes[i])) {
                shapes = split.shapes;
                break;
            }
        }
        if (split.rows > 0) {
            stretches.add(new CsvSource.Stretch(file, position, split.end, split.rows, split.left));
        }
        position = split.end;
        line += split.lines;
        rows += split.rows;
        skippedBlank += split.skippedBlank;
        malformed.addSkipped(split.skippedBlank);
        allQuoted &= split.allQuoted;
    }

    /** Once every file has been added. */
    public Source source() {
        if (columns == null) {
            return Sources.empty(place.label(), new Schema(List.of()));
        }
        List<CsvColumns.Column> typed = columns.settle(shapes, allQuoted, rows, notes);
        if (skippedAbove > 0) {
            notes.add("skipped " + skippedAbove + (skippedAbove == 1 ? " line" : " lines") + " at the top"
                    + (place.options().skip() == null ? "; `skip: 0` keeps a header that was taken for a title" : ""));
        }
        if (skippedBlank > 0) {
            notes.add("skipped " + skippedBlank + " blank " + (skippedBlank == 1 ? "line" : "lines"));
        }
        return new CsvSource(place, files, typed, columns.dialect(files.get(0), shapes), stretches, notes);
    }
}

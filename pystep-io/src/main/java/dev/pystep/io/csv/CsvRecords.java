package dev.pystep.io.csv;

import static dev.pystep.io.text.Cells.ESCAPED;
import static dev.pystep.io.text.Cells.QUOTED;

import dev.pystep.io.text.Cells;
import dev.pystep.io.text.Texts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits delimited UTF-8 as RFC 4180 says, with any line ends. Unlike most readers it tells an empty cell from a quoted one,
 * and does not make one cell of the rest of the file if a quote is never closed. Cells are views that last until the next record.
 */
final class CsvRecords {
    private static final int MAX_CELL = Texts.MAX_VALUE_BYTES;
    private static final int BUFFER_BYTES = 1 << 18;
    private static final int MAX_RECORD = 1 << 30;

    /** @param cells null where one is empty and not quoted */
    record CsvRow(List<String> cells) {
        long filled() {
            return cells.stream()
                    .filter(cell -> cell != null && !cell.isBlank())
                    .count();
        }

        /** A line of nothing but delimiters, or of nothing but spaces. */
        boolean isBlank(int width) {
            return (cells.size() == 1 && width > 1)
                    ? filled() == 0
                    : cells.stream().allMatch(Objects::isNull);
        }
    }

    private final InputStream in;
    private final byte[] delimiter;
    private final int leastCells;
    private final boolean spaced;
    private final StructuralIndex index;

    /** Places in the index: that of the record's start, and the first that has not been passed. */
    private int firstStop;

    private int nextStop;

    private byte[] bytes = {};
    private byte[] unescaped = {};
    private int[] bounds = new int[64];

    /** Where each cell that has doubled quotes ends in the record, before its closing quote. */
    private int[] escapedEnds = new int[32];

    private byte[] marks = new byte[32];
    private int count;
    private int start;
    private int end;
    private int at;
    private int limit;
    private boolean ended;
    private boolean anyEscaped;
    private Runnable beforeRefill = () -> {};

    /** The bytes of the stream that came before the buffer's first. */
    private long passed;

    private long line;
    private long nextLine = 1;
    private @Nullable String problem;

    /** A record with fewer than {@code leastCells} gets empty ones. With {@code spaced}, a space after a delimiter is part of it. */
    CsvRecords(InputStream in, char delimiter, int leastCells, boolean spaced) {
        this.spaced = spaced;
        this.in = in;
        this.delimiter = String.valueOf(delimiter).getBytes(StandardCharsets.UTF_8);
        this.leastCells = leastCells;
        index = new StructuralIndex(this.delimiter[0]);
    }

    /** For plain lines, or text that pystep wrote. */
    CsvRecords(InputStream in) {
        this(in, ',', 0, false);
    }

    /** For a caller that keeps views of earlier records. They last until this runs. */
    void beforeRefill(Runnable action) {
        beforeRefill = action;
    }

    /** Adds a view of the record, which must have as many cells as the rows before it. */
    void addTo(Cells cells) {
        cells.add(bytes, unescaped, bounds, marks);
    }

    boolean next() throws IOException {
        return advance(true);
    }

    /** Takes one line as it is, as a record without cells. */
    boolean nextLine() throws IOException {
        return advance(false);
    }

    /** Splits one whole record that is in memory, in place of the stream's next. */
    void split(byte[] record, int from, int to) {
        bytes = record;
        start = at = from;
        limit = to;
        ended = true;
        count = 0;
        buildIndex();
        split();
    }

    private boolean advance(boolean asCells) throws IOException {
        start = at;
        line = nextLine;
        while (start < limit || !ended) {
            at = start;
            nextLine = line;
            count = 0;
            firstStop = nextStop;
            problem = null;
            if (start < limit && (asCells ? split() : passLine())) {
                return true;
            }
            refill();
        }
        return false;
    }

    private void refill() throws IOException {
        beforeRefill.run();
        int kept = limit - start;
        if (kept == MAX_RECORD) {
            throw new IOException("line " + line + " is longer than 1 GiB");
        }
        // A short stream, or one of which only a line is wanted, is not worth a large buffer.
        boolean grows = bytes.length < BUFFER_BYTES || (kept > bytes.length / 2 && bytes.length < MAX_RECORD);
        byte[] target =
                grows ? new byte[Math.max(1 << 12, (bytes.length < BUFFER_BYTES ? 8 : 2) * bytes.length)] : bytes;
        System.arraycopy(bytes, start, target, 0, kept);
        bytes = target;
        passed += start;
        start = at = 0;
        limit = kept + in.readNBytes(bytes, kept, bytes.length - kept);
        ended = limit < bytes.length;
        buildIndex();
    }

    private void buildIndex() {
        index.build(bytes, start, limit);
        firstStop = nextStop = 0;
    }

    /** False if the record goes on past what has been read. */
    private boolean split() {
        while (true) {
            if (delimiter.length == 1 && !spaced) {
                passPlainCells();
            }
            int from = at;
            boolean quoted = at < limit && bytes[at] == '"';
            int mark = quoted ? passQuoted() : passPlain();
            if (at - from > MAX_CELL + (quoted ? 2 : 0)
                    && (mark < 0 || (mark & ESCAPED) == 0 || at - from > 2 * MAX_CELL)) {
                return malformed("has a cell of more than " + (MAX_CELL >> 20) + " MiB"
                        + (quoted ? ", or a quote that is never closed" : ""));
            }
            if (mark < 0) {
                return ended && malformed("opens a quote that is never closed");
            }
            add(quoted ? from + 1 : from, quoted ? at - 1 : at, mark);
            while (quoted && at < limit && bytes[at] == ' ' && delimiter[0] != ' ') {
                at++;
            }
            if (at + delimiter.length >= limit && !ended) {
                return false;
            }
            if (isDelimiter(at)) {
                at += delimiter.length;
                at += spaced && at < limit && bytes[at] == ' ' ? 1 : 0;
            } else if (at == limit || bytes[at] == '\n' || bytes[at] == '\r') {
                finish();
                return true;
            } else {
                return malformed(
                        "has text after a closing quote. A quote inside a quoted cell is written twice. Mend it, or set `error_output`");
            }
        }
    }

    /** Takes the next cells for as long as they have nothing special before their delimiter, which is so for most. */
    private void passPlainCells() {
        int[] stops = index.positions;
        byte[] text = bytes;
        byte wanted = delimiter[0];
        int[] cellBounds = bounds;
        byte[] cellMarks = marks;
        int next = nextStop;
        while (stops[next] < at) {
            next++;
        }
        int from = at;
        int cell = count;
        int end = (int) Math.min(limit - 1, (long) from + MAX_CELL);
        for (int stop; (stop = stops[next]) < end && text[stop] == wanted && cell < cellMarks.length; next++) {
            cellBounds[2 * cell] = from;
            cellBounds[2 * cell + 1] = stop;
            cellMarks[cell++] = 0;
            from = stop + 1;
        }
        nextStop = next;
        at = from;
        count = cell;
    }

    private int passPlain() {
        at = find(at, delimiter[0]);
        while (delimiter.length > 1 && at < limit && bytes[at] == delimiter[0] && !isDelimiter(at)) {
            at = find(at + 1, delimiter[0]);
        }
        return 0;
    }

    /** The cell's marks, or -1 if its end is not in sight. */
    private int passQuoted() {
        int mark = QUOTED;
        for (at = find(at + 1, (byte) '"'); at < limit; at = find(at + 1, (byte) '"')) {
            int next = at + 1 < limit ? bytes[at + 1] : -1;
            if (bytes[at] != '"') {
                nextLine += bytes[at] == '\r' && next == '\n' ? 0 : 1;
            } else if (next == '"') {
                mark |= ESCAPED;
                anyEscaped = true;
                at++;
            } else {
                at++;
                return mark;
            }
        }
        return -1;
    }

    private boolean isDelimiter(int place) {
        return place < limit
                && bytes[place] == delimiter[0]
                && (delimiter.length == 1
                        || Arrays.equals(
                                bytes,
                                place,
                                Math.min(limit, place + delimiter.length),
                                delimiter,
                                0,
                                delimiter.length));
    }

    /** The next place with this byte or a line's end, else the limit. The byte must be one that the index has. */
    private int find(int from, byte wanted) {
        int[] stops = index.positions;
        int next = nextStop;
        for (int stop; (stop = stops[next]) < limit; next++) {
            if (stop >= from && (bytes[stop] == wanted || bytes[stop] == '\n' || bytes[stop] == '\r')) {
                break;
            }
        }
        nextStop = next;
        return stops[next];
    }

    private void add(int from, int to, int mark) {
        if (count == marks.length) {
            marks = Arrays.copyOf(marks, 2 * count);
            bounds = Arrays.copyOf(bounds, 4 * count);
            escapedEnds = Arrays.copyOf(escapedEnds, 2 * count);
        }
        bounds[2 * count] = from;
        bounds[2 * count + 1] = to;
        marks[count++] = (byte) mark;
    }

    private void finish() {
        for (int cell = 0; anyEscaped && cell < count; cell++) {
            if ((marks[cell] & ESCAPED) != 0) {
                unescape(cell);
            }
        }
        anyEscaped = false;
        while (count < leastCells) {
            add(at, at, 0);
        }
        passLineEnd();
    }

    /** Beside the record, which must stay as it was written. */
    private void unescape(int cell) {
        unescaped = unescaped.length < bytes.length ? new byte[bytes.length] : unescaped;
        int to = from(cell);
        for (int place = to; place < to(cell); place += bytes[place] == '"' ? 2 : 1) {
            unescaped[to++] = bytes[place];
        }
        escapedEnds[cell] = to(cell);
        bounds[2 * cell + 1] = to;
    }

    /** Only the record's first line is given up, so that the next can still be read. */
    private boolean malformed(String why) {
        problem = why;
        count = 0;
        at = start;
        nextStop = firstStop;
        nextLine = line;
        return passLine();
    }

    private boolean passLine() {
        at = find(at, (byte) '\n');
        if (at + 1 >= limit && !ended) {
            return false;
        }
        passLineEnd();
        return true;
    }

    private void passLineEnd() {
        end = at;
        at = Math.min(limit, at + (at + 1 < limit && bytes[at] == '\r' && bytes[at + 1] == '\n' ? 2 : 1));
        nextLine++;
    }

    /** Where the record starts, from 1. */
    long line() {
        return line;
    }

    /** The number of the line after the record. */
    long nextLineNumber() {
        return nextLine;
    }

    /** In the stream, where the record starts. */
    long startPosition() {
        return passed + start;
    }

    /** In the stream, after the record and its line's end. */
    long position() {
        return passed + at;
    }

    /** What ends the record's line; "\n" if the text ends there. */
    String lineEnding() {
        return at == end ? "\n" : new String(bytes, end, at - end, StandardCharsets.US_ASCII);
    }

    /** Holds the record from {@link #start} to {@link #end}, as it was written and without its line's end. */
    byte[] buffer() {
        return bytes;
    }

    int start() {
        return start;
    }

    int end() {
        return end;
    }

    /** Where a cell starts in the {@link #buffer}, with its quote. */
    int writtenFrom(int cell) {
        return from(cell) - (isQuoted(cell) ? 1 : 0);
    }

    int writtenTo(int cell) {
        return ((marks[cell] & ESCAPED) == 0 ? to(cell) : escapedEnds[cell]) + (isQuoted(cell) ? 1 : 0);
    }

    int count() {
        return count;
    }

    byte[] bytes(int cell) {
        return (marks[cell] & ESCAPED) == 0 ? bytes : unescaped;
    }

    int from(int cell) {
        return bounds[2 * cell];
    }

    int to(int cell) {
        return bounds[2 * cell + 1];
    }

    boolean isQuoted(int cell) {
        return marks[cell] != 0;
    }

    boolean isNull(int cell) {
        return marks[cell] == 0 && from(cell) == to(cell);
    }

    String text(int cell) {
        return new String(bytes(cell), from(cell), to(cell) - from(cell), StandardCharsets.UTF_8);
    }

    /** The record as it was written, without its line's end. */
    ByteBuffer written() {
        return ByteBuffer.wrap(bytes, start, end - start);
    }

    /** Why the record could not be split, as the end of a sentence. */
    @Nullable
    String problem() {
        return problem;
    }

    boolean isBlank(int width) {
        return problem == null
                && (count == 1 || isNull(0))
                && (count == 1
                        ? width > 1 ? text(0).isBlank() : isNull(0)
                        : IntStream.range(0, count).allMatch(this::isNull));
    }

    CsvRow row() {
        return new CsvRow(IntStream.range(0, count)
                .mapToObj(cell -> isNull(cell) ? null : text(cell))
                .toList());
    }
}

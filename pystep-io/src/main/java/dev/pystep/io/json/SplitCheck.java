package dev.pystep.io.json;

import dev.pystep.io.FormatOptions;
import dev.pystep.io.Utf8;
import dev.pystep.io.text.TextFile;
import dev.pystep.io.text.Texts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The first pass over one split. It checks the records that start in it, the last of which may reach far past its end. */
final class SplitCheck {
    /** What stands around the records at some place in a file. */
    enum Framing {
        /** White space. */
        SEQUENCE,
        /** The commas and brackets of an array. */
        ARRAY,
        /** The ends of lines, which no record may span, so that a malformed line can be set aside. */
        LINES
    }

    /** A line that is set aside. It has so many lines before it in the split, and its bytes count from the split's start. */
    record Malformed(long linesBefore, int from, int to, String problem, String text) {}

    /** What ends the run. Its message goes around the line's number. */
    record Failure(long linesBefore, String before, String after) {}

    private static final int OVERLAP_BYTES = 16 << 10;
    private static final int MOST_BYTES = 1 << 30;

    final Framing framingBefore;
    final List<Malformed> malformed = new ArrayList<>();

    /** In the file: where its first record starts, and where the next split's does. */
    long start;

    long end;
    Framing framingAfter;
    JsonShape shape = new JsonShape();
    long rows;
    long lines;

    /** Whether each record is on one line and ends it, and whether none has white space outside its strings. */
    boolean isLinePerRecord;

    boolean isCompact;

    @Nullable
    Failure failure;

    private final TextFile file;
    private final FormatOptions options;
    private final Texts texts;
    private final JsonCursor cursor = new JsonCursor();

    /** The position in the file of the cursor's first byte. */
    private final long offset;

    /** Among the cursor's bytes: where the split ends, where the text does, and where the current record starts. */
    private final int stop;

    private int limit;
    private int record;

    private SplitCheck(TextFile file, FormatOptions options, Framing framing, long offset, long end) {
        this.file = file;
        this.options = options;
        this.offset = offset;
        framingBefore = framingAfter = framing;
        stop = (int) (Math.min(end, file.size()) - offset);
        texts = file.checker();
        cursor.staysInLine = framing == Framing.LINES;
    }

    /** From a position at which a record is known to start. */
    static SplitCheck of(TextFile file, FormatOptions options, Framing framing, long start, long end)
            throws IOException {
        SplitCheck split = new SplitCheck(file, options, framing, start, end);
        split.load(split.stop + (long) OVERLAP_BYTES);
        split.checkFrom(0);
        return split.finished();
    }

    /**
     * From what looks like the first record at this position or after it; null if nothing does. An object within a record may look like
     * one too, but then what follows it soon breaks the grammar, and the search goes on from there.
     */
    static @Nullable SplitCheck guess(TextFile file, FormatOptions options, Framing framing, long from, long end)
            throws IOException {
        SplitCheck split = new SplitCheck(file, options, framing, from - 1, end);
        split.load(split.stop + (long) OVERLAP_BYTES);
        for (int at = 1; at < split.stop; at++) {
            if (split.mayStartAt(at)) {
                split.checkFrom(at);
                if (split.failure == null) {
                    return split.finished();
                }
                at = Math.max(at, split.cursor.at - 1);
            }
        }
        split.finished();
        return null;
    }

    private boolean mayStartAt(int at) {
        byte[] bytes = cursor.bytes;
        if (framingBefore == Framing.LINES) {
            return bytes[at - 1] == '\n' || (bytes[at - 1] == '\r' && bytes[at] != '\n');
        }
        if (bytes[at] != '{') {
            return false;
        }
        int before = at - 1;
        while (before >= 0 && bytes[before] <= ' ') {
            before--;
        }
        return before < 0 || bytes[before] == (framingBefore == Framing.ARRAY ? ',' : '}');
    }

    private void load(long bytes) throws IOException {
        limit = (int) Math.min(Math.min(bytes, MOST_BYTES), file.size() - offset);
        SplitBuffers.release(cursor);
        cursor.bytes = SplitBuffers.read(file, offset, limit);
    }

    /** The result may wait long for its turn, and does not need the text. */
    private SplitCheck finished() {
        SplitBuffers.release(cursor);
        return this;
    }

    private void checkFrom(int first) throws IOException {
        start = offset + first;
        malformed.clear();
        checkLoaded(first);
        while (cursor.at + JsonCursor.PADDING > limit && offset + limit < file.size()) {
            if (limit == MOST_BYTES) {
                failure = new Failure(cursor.lines, "on line ", ", a record is longer than 1 GiB");
                return;
            }
            load(2L * limit);
            malformed.clear();
            checkLoaded(first);
        }
        if (!malformed.isEmpty()) {
            // The malformed lines have left their mark on the shape. By now they are blank.
            checkLoaded(first);
        }
    }

    private void checkLoaded(int first) {
        RecordCheck records = new RecordCheck(cursor, options, texts);
        cursor.at = record = first;
        cursor.lines = rows = 0;
        framingAfter = framingBefore;
        failure = null;
        isLinePerRecord = isCompact = true;
        try {
            if (framingBefore == Framing.LINES) {
                checkLines(records, first);
            } else {
                checkRecords(records);
            }
        } catch (MalformedJson e) {
            failure = isValid(record, endOfLetter())
                    ? new Failure(cursor.lines, "on line ", ", " + e.getMessage())
                    : new Failure(cursor.lines, "line ", " " + Texts.NOT_VALID);
        }
        shape = records.shape;
        lines = cursor.lines;
        end = offset + cursor.at;
    }

    private void checkRecords(RecordCheck records) {
        enterArray();
        while (cursor.at < stop) {
            record = cursor.at;
            checkRecord(records);
            if (framingAfter == Framing.ARRAY && !cursor.more(']')) {
                framingAfter = Framing.SEQUENCE;
            }
            enterArray();
        }
    }

    private void checkRecord(RecordCheck records) {
        long linesBefore = cursor.lines;
        cursor.sawSpace = false;
        records.add();
        rows++;
        int lineEnd = cursor.bytes[cursor.at] == '\r' ? cursor.at + 1 : cursor.at;
        isLinePerRecord &= cursor.lines == linesBefore && (cursor.bytes[lineEnd] == '\n' || lineEnd == limit);
        isCompact &= !cursor.sawSpace;
    }

    /** Goes on to the next record, which may be the first of an array. */
    private void enterArray() {
        while (cursor.peek() == '[' && framingAfter == Framing.SEQUENCE) {
            framingAfter = cursor.open(']') ? Framing.ARRAY : Framing.SEQUENCE;
        }
        if (framingAfter == Framing.ARRAY && cursor.at == limit) {
            throw cursor.expected("a record");
        }
    }

    private void checkLines(RecordCheck records, int first) {
        while (cursor.at < stop) {
            int from = cursor.at;
            try {
                while (!JsonCursor.isLineEnd(cursor.peek()) && cursor.at < limit) {
                    checkRecord(records);
                }
            } catch (MalformedJson e) {
                setAside(from, first, e);
            }
            if (cursor.at < limit) {
                cursor.passLineEnd();
            }
        }
    }

    private void setAside(int from, int first, MalformedJson why) {
        while (cursor.at < limit && !JsonCursor.isLineEnd(cursor.bytes[cursor.at])) {
            cursor.at++;
        }
        int to = cursor.at;
        String problem = isValid(from, to) ? "is no record: " + why.getMessage() : Texts.NOT_VALID;
        String text = texts.escaped(ByteBuffer.wrap(cursor.bytes, from, to - from));
        malformed.add(new Malformed(cursor.lines, from - first, to - first, problem, text));
        Arrays.fill(cursor.bytes, from, to, (byte) ' ');
    }

    /** After the character at the cursor. */
    private int endOfLetter() {
        int to = Math.min(cursor.at + 1, limit);
        while (to < limit && Utf8.isContinuation(cursor.bytes[to])) {
            to++;
        }
        return to;
    }

    /** Text in UTF-16 that lacks its byte-order mark is valid UTF-8, but full of NULs. */
    private boolean isValid(int from, int to) {
        for (int at = from; at < to; at++) {
            if (cursor.bytes[at] == 0) {
                return false;
            }
        }
        return texts.isValid(ByteBuffer.wrap(cursor.bytes, from, to - from));
    }
}

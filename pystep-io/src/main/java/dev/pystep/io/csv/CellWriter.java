package dev.pystep.io.csv;

import dev.pystep.io.DateFormat;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.ValueWriter;
import dev.pystep.spi.types.Kind;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Writes cells in one dialect. For one thread. */
final class CellWriter {
    private static final byte QUOTE = '"';

    private final CsvDialect dialect;
    private final byte[] delimiter;
    private final byte[] lineEnding;

    /** Whether a number or a date can have nothing in it that needs quotes. */
    private final boolean valuesAreSafe;

    private final ByteBuilder out;

    CellWriter(CsvDialect dialect, ByteBuilder out) {
        this.dialect = dialect;
        this.out = out;
        delimiter = String.valueOf(dialect.delimiter()).getBytes(StandardCharsets.UTF_8);
        lineEnding = dialect.lineEnding().getBytes(StandardCharsets.UTF_8);
        valuesAreSafe = ",;\t|".indexOf(dialect.delimiter()) >= 0
                && dialect.delimiter() != dialect.decimalMark()
                && dialect.dateFormat() == null;
    }

    void endCell() {
        put(delimiter);
    }

    void endRow() {
        put(lineEnding);
    }

    private void put(byte[] mark) {
        out.put(mark[0]);
        if (mark.length > 1) {
            out.put(mark, 1, mark.length);
        }
    }

    /** Bytes that are right as they are, with any quotes and delimiters in them. */
    void putAsWritten(byte[] bytes, int from, int to) {
        out.put(bytes, from, to);
    }

    /** In quotes if it would else be read as null or as several cells. */
    void putText(byte[] text, int from, int to) {
        int start = out.length();
        out.put(text, from, to);
        quoteIfNeeded(start);
    }

    /** A number whose decimal mark is a point. */
    void putNumber(String number) {
        int start = out.length();
        out.put(number.replace('.', dialect.decimalMark()));
        quoteIfNeeded(start);
    }

    void putValue(ValueWriter values, int row) {
        if (values.isNull(row)) {
            return;
        }
        int start = out.length();
        Kind kind = values.type().kind();
        boolean isTime = kind == Kind.DATE || kind == Kind.TIMESTAMP || kind == Kind.INSTANT || kind == Kind.TIME;
        DateFormat format = dialect.dateFormat();
        if (isTime && format != null) {
            values.putTime(row, format, out);
        } else {
            values.putText(row, out);
        }
        boolean hasPlaces = kind == Kind.FLOAT || kind == Kind.DECIMAL || kind == Kind.NUMERIC;
        for (int at = start; hasPlaces && dialect.decimalMark() != '.' && at < out.length(); at++) {
            out.array()[at] = out.array()[at] == '.' ? (byte) dialect.decimalMark() : out.array()[at];
        }
        if (!(valuesAreSafe && (hasPlaces || isTime || kind == Kind.SIGNED || kind == Kind.BOOLEAN))) {
            quoteIfNeeded(start);
        }
    }

    private void quoteIfNeeded(int start) {
        byte[] bytes = out.array();
        int end = out.length();
        if (start == end || CsvRecords.needsQuotes(bytes, start, end, delimiter[0])) {
            byte[] plain = Arrays.copyOfRange(bytes, start, end);
            out.truncate(start);
            out.put(QUOTE);
            for (byte next : plain) {
                (next == QUOTE ? out.put(QUOTE) : out).put(next);
            }
            out.put(QUOTE);
        }
    }
}

package dev.pystep.io.csv;

import dev.pystep.io.DateFormat;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.ValueWriter;
import dev.pystep.spi.types.Kind;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes cells in one dialect. For one thread. */
final class CellWriter {
    private static final byte QUOTE = '"';

    private final CsvDialect dialect;
    private final byte[] delimiter;
    private final byte[] lineEnding;
    private final StructuralIndex special;

    /** Whether a number or a date can have nothing in it that needs quotes. */
    private final boolean valuesAreSafe;

    private final ByteBuilder out;

    CellWriter(CsvDialect dialect, ByteBuilder out) {
        this.dialect = dialect;
        this.out = out;
        delimiter = (dialect.delimiter() + (dialect.spaced() ? " " : "")).getBytes(StandardCharsets.UTF_8);
        lineEnding = dialect.lineEnding().getBytes(StandardCharsets.UTF_8);
        special = new StructuralIndex(delimiter[0]);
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

    /** Writes the values of one vector, with all that is the same for its rows decided once. */
    final class Column {
        final ValueWriter values;
        private final @Nullable DateFormat format;
        private final boolean changesMark;
        private final boolean mayNeedQuotes;

        Column(ValueWriter values) {
            this.values = values;
            Kind kind = values.type().kind();
            boolean isTime = kind == Kind.DATE || kind == Kind.TIMESTAMP || kind == Kind.INSTANT || kind == Kind.TIME;
            boolean hasPlaces = kind == Kind.FLOAT || kind == Kind.DECIMAL || kind == Kind.NUMERIC;
            format = isTime ? dialect.dateFormat() : null;
            changesMark = hasPlaces && dialect.decimalMark() != '.';
            mayNeedQuotes = kind == Kind.STRING
                    ? special.findsAny(values.bytes(), 0, values.bytes().length)
                    : !(valuesAreSafe && (hasPlaces || isTime || kind == Kind.SIGNED || kind == Kind.BOOLEAN));
        }

        void put(int row) {
            if (values.isNull(row)) {
                return;
            }
            int start = out.length();
            if (format != null) {
                values.putTime(row, format, out);
            } else {
                values.putText(row, out);
            }
            for (int at = start; changesMark && at < out.length(); at++) {
                out.array()[at] = out.array()[at] == '.' ? (byte) dialect.decimalMark() : out.array()[at];
            }
            if (mayNeedQuotes || start == out.length()) {
                quoteIfNeeded(start);
            }
        }
    }

    private boolean needsQuotes(byte[] text, int from, int to) {
        if (special.findsAny(text, from, to)) {
            for (int at = from; at < to; at++) {
                if (text[at] == delimiter[0] || text[at] == QUOTE || text[at] == '\n' || text[at] == '\r') {
                    return true;
                }
            }
        }
        return from == to;
    }

    private void quoteIfNeeded(int start) {
        byte[] bytes = out.array();
        int end = out.length();
        if (needsQuotes(bytes, start, end)) {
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

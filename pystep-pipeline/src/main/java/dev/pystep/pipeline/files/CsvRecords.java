package dev.pystep.pipeline.files;

import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Splits delimited text as RFC 4180 says, with any line ends. Unlike most readers it tells an empty cell from a quoted
 * one, and refuses a quote that is never closed instead of making one cell of the rest of the file.
 */
final class CsvRecords {
    static final int MAX_CELL = 64 << 20;

    /**
     * @param line where it starts, from 1
     * @param cells null where one is empty and not quoted
     */
    record CsvRow(long line, List<String> cells, boolean allQuoted) {
        long filled() {
            return cells.stream()
                    .filter(cell -> cell != null && !cell.isBlank())
                    .count();
        }

        /** A line of nothing but delimiters, or of nothing but spaces. */
        boolean isBlank(int width) {
            if (cells.size() == 1 && width > 1) {
                return filled() == 0;
            }
            for (String cell : cells) {
                if (cell != null) {
                    return false;
                }
            }
            return true;
        }
    }

    /** Text that cannot be split. The message names the line. */
    static final class Malformed extends IOException {
        private static final long serialVersionUID = 1L;

        Malformed(long line, String what) {
            super("line " + line + " " + what);
        }
    }

    private static final int END = -1;

    private final Reader reader;
    private final char delimiter;
    private final char[] buffer = new char[1 << 14];
    private final StringBuilder cell = new StringBuilder();
    private int at;
    private int limit;
    private long line;

    CsvRecords(Reader reader, char delimiter, long firstLine) {
        this.line = firstLine;
        this.reader = reader;
        this.delimiter = delimiter;
    }

    @Nullable
    CsvRow next() throws IOException {
        if (peek() == END) {
            return null;
        }
        long start = line;
        List<String> cells = new ArrayList<>();
        boolean allQuoted = true;
        int after;
        do {
            boolean quoted = peek() == '"';
            allQuoted &= quoted;
            String text = quoted ? quotedCell() : plainCell();
            // Text in UTF-16 that lacks its byte-order mark is valid UTF-8, but full of NULs.
            if (text != null && (!Texts.isValid(text) || (start == 1 && text.indexOf(0) >= 0))) {
                throw new Malformed(
                        line, "is not valid in the file's `encoding`: set that, for example to windows-1252");
            }
            cells.add(text);
            after = take();
        } while (after == delimiter);
        if (after == '\r' && peek() == '\n') {
            take();
        }
        return new CsvRow(start, cells, allQuoted);
    }

    private @Nullable String plainCell() throws IOException {
        cell.setLength(0);
        while (!endsCell(peek())) {
            int start = at;
            while (at < limit && !endsCell(buffer[at])) {
                at++;
            }
            if (at < limit && cell.isEmpty()) {
                return new String(buffer, start, at - start);
            }
            cell.append(buffer, start, at - start);
            requireModestCell(line);
        }
        return cell.isEmpty() ? null : cell.toString();
    }

    private String quotedCell() throws IOException {
        long start = line;
        cell.setLength(0);
        take();
        for (int next = take(); next != '"' || peek() == '"'; next = take()) {
            if (next == END) {
                throw new Malformed(start, "opens a quote that is never closed");
            }
            cell.append((char) (next == '"' ? take() : next));
            requireModestCell(start);
        }
        while (peek() == ' ' && delimiter != ' ') {
            take();
        }
        if (!endsCell(peek())) {
            throw new Malformed(line, "has text after a closing quote. A quote inside a quoted cell is written twice");
        }
        return cell.toString();
    }

    private void requireModestCell(long start) throws Malformed {
        if (cell.length() > MAX_CELL) {
            throw new Malformed(start, "has a cell of more than " + (MAX_CELL >> 20) + " MiB");
        }
    }

    private boolean endsCell(int next) {
        return next == delimiter || next == '\n' || next == '\r' || next == END;
    }

    private int peek() throws IOException {
        if (at == limit) {
            at = 0;
            limit = Math.max(0, reader.read(buffer));
        }
        return at < limit ? buffer[at] : END;
    }

    private int take() throws IOException {
        int next = peek();
        at += next == END ? 0 : 1;
        if (next == '\n' || (next == '\r' && peek() != '\n')) {
            line++;
        }
        return next;
    }
}

package dev.pystep.pipeline.files;

import dev.pystep.internal.types.Fields;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The rows of one file of cells: what is below its title and header, with blank rows skipped or kept. */
final class CsvRows implements Closeable {
    /** A file whose layout is known. {@code sheetWidth} is 0 unless its text was made of a sheet. */
    record Plan(InputFile file, CsvHead head, int sheetWidth) {
        static Plan of(InputFile file, int sheetWidth) throws IOException {
            FormatOptions options = file.place().options();
            try (InputStream text = file.text()) {
                CsvRecords lines = new CsvRecords(text);
                skip(lines, options, sheetWidth);
                ByteArrayOutputStream sample = new ByteArrayOutputStream();
                for (int count = 0; sample.size() < CsvHead.SAMPLE_BYTES && count < 1000 && lines.nextLine(); count++) {
                    ByteBuffer line = lines.written();
                    sample.write(line.array(), line.arrayOffset() + line.position(), line.remaining());
                    sample.write('\n');
                }
                return new Plan(
                        file, CsvHead.of(sample.toByteArray(), file.place().format(), options, sheetWidth), sheetWidth);
            }
        }
    }

    final CsvRecords records;
    final Texts texts;
    /** With "" for a cell that has no name; empty if the file is. */
    final List<String> header;

    final long headerLine;
    long skippedBlank;
    private final InputStream text;
    private final @Nullable Boolean keepBlank;
    private long blanksOwed;
    private boolean unread;
    private boolean waiting;
    private boolean isBlank;

    CsvRows(Plan layout) throws IOException {
        FormatOptions options = layout.file.place().options();
        text = layout.file.text();
        texts = new Texts(text);
        records = new CsvRecords(text, layout.head.delimiter(), layout.sheetWidth, layout.head.spaced());
        keepBlank = options.keepBlankRows();
        try {
            skip(records, options, layout.sheetWidth);
            boolean found = records.next();
            for (int i = 0; i < layout.head.skipped(); i++) {
                found = records.next();
            }
            headerLine = records.line();
            header = found ? header(options.header()) : List.of();
            unread = found && !options.header();
        } catch (IOException e) {
            text.close();
            throw e;
        }
    }

    private static void skip(CsvRecords records, FormatOptions options, int sheetWidth) throws IOException {
        for (int left = Objects.requireNonNullElse(options.skip(), 0);
                left > 0 && (sheetWidth > 0 ? records.next() : records.nextLine()); ) {
            left--;
        }
    }

    private List<String> header(boolean isNamed) throws IOException {
        List<String> cells = records.row().cells();
        String problem = records.count() > Fields.MAX_FIELDS
                ? "has more than " + Fields.MAX_FIELDS + " cells"
                : records.problem();
        // Text in UTF-16 that lacks its byte-order mark is valid UTF-8, but full of NULs.
        if (!texts.isValid(records.written())
                || cells.stream().anyMatch(cell -> cell != null && cell.indexOf(0) >= 0)) {
            problem = Texts.NOT_VALID;
        }
        if (problem != null) {
            throw new IOException("line " + records.line() + " " + problem);
        }
        return cells.stream().map(cell -> isNamed && cell != null ? cell : "").toList();
    }

    boolean next() throws IOException {
        if (blanksOwed == 0 && !waiting) {
            long blanks = 0;
            while ((waiting = unread || records.next()) && records.isBlank(header.size())) {
                unread = false;
                blanks++;
            }
            unread = false;
            // In a single column a blank line is how a null is written, but only between values.
            boolean keep = keepBlank != null ? keepBlank : waiting && header.size() == 1;
            blanksOwed = keep ? blanks : 0;
            skippedBlank += keep ? 0 : blanks;
        }
        isBlank = blanksOwed > 0;
        boolean found = isBlank || waiting;
        blanksOwed -= isBlank ? 1 : 0;
        waiting &= isBlank;
        return found;
    }

    /** Whether this is a row of nulls, and not the current record. */
    boolean isBlank() {
        return isBlank;
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}

package dev.pystep.io.csv;

import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import dev.pystep.io.text.RecordLineage;
import dev.pystep.io.text.TextFile;
import dev.pystep.io.text.Texts;
import dev.pystep.spi.types.Fields;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/**
 * One file of cells, whose title and header have been read.
 *
 * @param id tells this file from all others in the process, for the lineage of its rows
 * @param sheetWidth 0 unless the text was made of a sheet
 * @param header with "" for a cell that has no name; empty if the file is
 * @param firstRow where the rows begin
 * @param firstLine the number of the line at that position
 */
record CsvFile(
        int id,
        TextFile text,
        FormatOptions options,
        CsvHead head,
        int sheetWidth,
        List<String> header,
        long headerLine,
        long firstRow,
        long firstLine,
        String lineEnding) {
    static CsvFile open(TextFile text, Place place, int sheetWidth) throws IOException {
        FormatOptions options = place.options();
        CsvHead head = CsvHead.of(sample(text, options, sheetWidth), place.format(), options, sheetWidth);
        try (InputStream bytes = text.open(text.start())) {
            CsvRecords records = new CsvRecords(bytes, head.delimiter(), sheetWidth, head.spaced());
            skip(records, options, sheetWidth);
            boolean found = records.next();
            for (int i = 0; i < head.skipped(); i++) {
                found = records.next();
            }
            boolean isRow = !options.header();
            return new CsvFile(
                    RecordLineage.newId(),
                    text,
                    options,
                    head,
                    sheetWidth,
                    found ? header(records, text, options.header()) : List.of(),
                    records.line(),
                    text.start() + (isRow ? records.startPosition() : records.position()),
                    isRow ? records.line() : records.nextLineNumber(),
                    found ? records.lineEnding() : "\n");
        }
    }

    private static byte[] sample(TextFile text, FormatOptions options, int sheetWidth) throws IOException {
        try (InputStream bytes = text.open(text.start())) {
            CsvRecords lines = new CsvRecords(bytes);
            skip(lines, options, sheetWidth);
            ByteArrayOutputStream sample = new ByteArrayOutputStream();
            for (int count = 0; sample.size() < CsvHead.SAMPLE_BYTES && count < 1000 && lines.nextLine(); count++) {
                sample.write(lines.buffer(), lines.start(), lines.end() - lines.start());
                sample.write('\n');
            }
            return sample.toByteArray();
        }
    }

    private static void skip(CsvRecords records, FormatOptions options, int sheetWidth) throws IOException {
        for (int left = Objects.requireNonNullElse(options.skip(), 0);
                left > 0 && (sheetWidth > 0 ? records.next() : records.nextLine()); ) {
            left--;
        }
    }

    private static List<String> header(CsvRecords records, TextFile text, boolean isNamed) throws IOException {
        List<String> cells = records.row().cells();
        String problem = records.count() > Fields.MAX_FIELDS
                ? "has more than " + Fields.MAX_FIELDS + " cells"
                : records.problem();
        // Text in UTF-16 that lacks its byte-order mark is valid UTF-8, but full of NULs.
        if (!text.checker().isValid(records.written())
                || cells.stream().anyMatch(cell -> cell != null && cell.indexOf(0) >= 0)) {
            problem = Texts.NOT_VALID;
        }
        if (problem != null) {
            throw new IOException("line " + records.line() + " " + problem);
        }
        return cells.stream().map(cell -> isNamed && cell != null ? cell : "").toList();
    }

    /** The position of the first line that starts at this one or after it. That line may turn out to be within a quoted cell. */
    long lineStart(long position) throws IOException {
        try (InputStream bytes = text.open(position - 1)) {
            CsvRecords lines = new CsvRecords(bytes);
            lines.nextLine();
            return position - 1 + lines.position();
        }
    }

    CsvRecords records(InputStream bytes) {
        return new CsvRecords(bytes, head.delimiter(), sheetWidth, head.spaced());
    }
}

package dev.pystep.io.csv;

import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.csv.CsvRecords.CsvRow;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What the first lines of delimited text show.
 *
 * @param skipped the records above the header: a title and blank rows
 * @param width the header's cells
 * @param spaced whether a space follows every delimiter, and so belongs to it
 * @param regular whether the records below it have as many
 */
record CsvHead(char delimiter, int skipped, int width, boolean regular, boolean spaced) {
    /** Of the text to look at. */
    static final int SAMPLE_BYTES = 1 << 18;

    private static final int SAMPLE_RECORDS = 50;
    private static final int MAX_TITLE_RECORDS = 20;
    private static final Pattern VALUE = Pattern.compile("\\s*-?[\\d.,]+\\s*|\\d+[-/]\\d+[-/]\\d+.*");

    /** A sheet's records have so many cells, and a text file's 0. */
    static CsvHead of(byte[] sample, Format format, FormatOptions options, int sheetWidth) {
        List<Character> delimiters = format == Format.XLSX
                ? List.of(',')
                : options.delimiter() != null
                        ? List.of(options.delimiter())
                        : format == Format.TSV ? List.of('\t') : List.of(',', ';', '\t', '|');
        // Of equals the first wins, so a single column is taken to be comma-separated.
        CsvHead best = delimiters.stream()
                .map(delimiter -> of(records(sample, delimiter, sheetWidth, false), delimiter, options, false))
                .max(Comparator.comparing((CsvHead head) -> head.width > 1)
                        .thenComparing(head -> head.width > 1 && head.regular)
                        .thenComparing(head -> head.width > 1 ? -head.skipped : 0)
                        .thenComparing(CsvHead::width))
                .orElseThrow();
        List<CsvRow> records = records(sample, best.delimiter, sheetWidth, false);
        // Names have no delimiter within them, and so tell most surely.
        boolean spaced = sheetWidth == 0
                && options.header()
                && options.delimiter() == null
                && best.width > 1
                && records.get(best.skipped).cells().stream()
                        .skip(1)
                        .allMatch(cell -> cell != null && cell.matches("(?s) \\S.*"));
        return spaced ? of(records(sample, best.delimiter, 0, true), best.delimiter, options, true) : best;
    }

    private static List<CsvRow> records(byte[] sample, char delimiter, int sheetWidth, boolean spaced) {
        CsvRecords reader = new CsvRecords(new ByteArrayInputStream(sample), delimiter, sheetWidth, spaced);
        List<CsvRow> records = new ArrayList<>();
        try {
            // A problem means the wrong delimiter, or the sample's end. A real one shows when the whole file is read.
            while (records.size() < SAMPLE_RECORDS && reader.next() && reader.problem() == null) {
                records.add(reader.row());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return records;
    }

    private static CsvHead of(List<CsvRow> records, char delimiter, FormatOptions options, boolean spaced) {
        int header = nextFilled(records, 0);
        if (options.skip() == null && options.header()) {
            header = belowTitle(records, header, delimiter);
        }
        int width = header < records.size() ? records.get(header).cells().size() : 0;
        boolean regular =
                records.stream().skip(header).allMatch(row -> row.cells().size() == width || row.isBlank(width));
        return new CsvHead(delimiter, header, width, regular, spaced);
    }

    private static int nextFilled(List<CsvRow> records, int from) {
        int at = from;
        while (at < records.size() && records.get(at).filled() == 0) {
            at++;
        }
        return at;
    }

    /** A title is narrower than the header, and has one filled cell or a blank row below it. */
    private static int belowTitle(List<CsvRow> records, int first, char delimiter) {
        long widest = 0;
        boolean singleCells = true;
        for (int at = first; at < Math.min(records.size(), MAX_TITLE_RECORDS); at = nextFilled(records, at + 1)) {
            CsvRow row = records.get(at);
            // A header whose first name is missing, as pandas writes one, starts further right than its rows.
            boolean isAbove = singleCells && start(records.get(first)) <= start(row);
            boolean setOff = at > first && (isAbove || records.get(at - 1).filled() == 0);
            if (setOff && row.filled() > widest && (!hasValue(row) || namesYears(row))) {
                return isMoreThanOneColumn(records, first, at, delimiter) ? at : first;
            }
            widest = Math.max(widest, row.filled());
            singleCells &= row.filled() == 1;
        }
        return first;
    }

    private static long start(CsvRow row) {
        return row.cells().stream()
                .takeWhile(cell -> cell == null || cell.isBlank())
                .count();
    }

    /** As in "region, 2023, 2024". */
    private static boolean namesYears(CsvRow row) {
        List<String> values = row.cells().stream()
                .filter(cell -> cell != null && VALUE.matcher(cell).matches())
                .toList();
        return values.size() > 1
                && values.size() < row.filled()
                && values.stream().allMatch(cell -> cell.matches("(19|20)\\d\\d"));
    }

    /** Lines without a delimiter may as well be the start of a single column, whose later values contain one. */
    private static boolean isMoreThanOneColumn(List<CsvRow> records, int first, int header, char delimiter) {
        List<CsvRow> title = records.subList(first, header);
        List<CsvRow> rows = records.subList(header + 1, records.size());
        int width = records.get(header).cells().size();
        if (title.stream().anyMatch(row -> row.cells().size() > 1)) {
            return true;
        }
        boolean blankBelow = records.get(header - 1).filled() == 0;
        boolean isPhrase = title.get(0).cells().get(0).strip().contains(" ");
        // A single column would have had to quote its commas, and in prose a space follows them.
        boolean cannotBeOne = delimiter == ','
                && records.get(header).cells().stream().noneMatch(cell -> cell != null && cell.startsWith(" "));
        long misfits = rows.stream()
                .filter(row -> row.cells().size() != width && !row.isBlank(width))
                .count();
        // A blank line sets a title off so clearly that a few malformed lines below it change nothing.
        return nextFilled(records, header + 1) < records.size()
                && (blankBelow ? 2 * misfits < rows.size() : misfits == 0)
                && (blankBelow || cannotBeOne || isPhrase || rows.stream().anyMatch(CsvHead::hasValue));
    }

    /** Whether some cell is a number or a date, and so no name. */
    private static boolean hasValue(CsvRow row) {
        return row.cells().stream()
                .anyMatch(cell -> cell != null && VALUE.matcher(cell).matches());
    }
}

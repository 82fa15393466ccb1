package dev.pystep.pipeline.files;

import dev.pystep.internal.types.Fields;
import dev.pystep.pipeline.files.CsvRecords.CsvRow;
import dev.pystep.pipeline.files.CsvRecords.Malformed;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/**
 * Delimited text. One pass checks every line, decides each column's type, and writes the cells to a clean copy, which
 * DuckDB then converts with nothing left to guess.
 */
final class CsvInput {
    private final Place place;
    private final CsvOptions options;
    private final List<String> names = new ArrayList<>();
    private final List<ColumnShape> shapes = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private final StringBuilder line = new StringBuilder();
    private long rows;
    private long skippedAbove;
    private long skippedBlank;
    private int longestLine;
    private boolean allQuoted = true;

    private CsvInput(Place place) {
        this.place = place;
        options = place.options();
    }

    static Source open(Place place, InputStream bytes, Duck duck) throws IOException, SQLException {
        CsvInput input = new CsvInput(place);
        Path copy = duck.newFile();
        try (Writer clean = Files.newBufferedWriter(copy)) {
            input.scan(Texts.reader(bytes, place.options().encoding()), clean);
        }
        return input.source(copy, duck);
    }

    private void scan(BufferedReader text, Writer clean) throws IOException {
        while (skippedAbove < Objects.requireNonNullElse(options.skip(), 0) && text.readLine() != null) {
            skippedAbove++;
        }
        CsvHead head = CsvHead.of(Texts.peek(text, CsvHead.SAMPLE_CHARS), place.format(), options);
        CsvRecords records = new CsvRecords(text, head.delimiter(), skippedAbove + 1);
        for (int i = 0; i < head.skipped(); i++) {
            records.next();
        }
        CsvRow first = records.next();
        if (first != null) {
            skippedAbove = first.line() - 1;
            name(first, head.delimiter());
            scanRows(options.header() ? records.next() : first, records, clean);
        }
    }

    private void name(CsvRow first, char delimiter) throws Malformed {
        if (first.cells().size() > Fields.MAX_FIELDS) {
            throw new Malformed(first.line(), "has more than " + Fields.MAX_FIELDS + " cells");
        }
        for (String cell : first.cells()) {
            names.add(options.header() && cell != null ? cell : "");
            shapes.add(new ColumnShape(delimiter, options.decimalSeparator()));
        }
    }

    private void scanRows(@Nullable CsvRow first, CsvRecords records, Writer clean) throws IOException {
        // In a single column a blank line is how a null is written, but only between values.
        boolean keepBlank = Objects.requireNonNullElse(options.keepBlankRows(), names.size() == 1);
        long blank = 0;
        for (CsvRow record = first; record != null; record = records.next()) {
            if (record.isBlank(names.size())) {
                blank++;
                continue;
            }
            writeBlank(blank, keepBlank, clean);
            blank = 0;
            write(record, clean);
        }
        writeBlank(blank, Boolean.TRUE.equals(options.keepBlankRows()), clean);
    }

    private void writeBlank(long count, boolean keep, Writer clean) throws IOException {
        for (long i = 0; keep && i < count; i++) {
            clean.write(",".repeat(names.size() - 1) + "\n");
        }
        rows += keep ? count : 0;
        skippedBlank += keep ? 0 : count;
    }

    private void write(CsvRow record, Writer clean) throws IOException {
        List<String> cells = record.cells();
        if (cells.size() != names.size()) {
            throw new Malformed(
                    record.line(),
                    "has " + cells.size() + (cells.size() == 1 ? " cell" : " cells") + " where line "
                            + (skippedAbove + 1) + " has " + names.size() + ". Mend it, or set `delimiter` or `skip`");
        }
        line.setLength(0);
        for (int i = 0; i < cells.size(); i++) {
            String cell = cells.get(i);
            if (cell != null && !options.nulls().contains(cell)) {
                shapes.get(i).add(cell);
                line.append('"').append(cell.replace("\"", "\"\"")).append('"');
            }
            line.append(i + 1 < cells.size() ? ',' : '\n');
        }
        clean.append(line);
        longestLine = Math.max(longestLine, line.length());
        allQuoted &= record.allQuoted() && cells.size() > 1;
        rows++;
    }

    private Source source(Path copy, Duck duck) throws SQLException {
        if (names.isEmpty()) {
            return new Source(place.label(), null, 0, List.of(), notes);
        }
        String table = table(copy);
        List<String> kept = new ArrayList<>();
        List<String> columns = new ArrayList<>();
        List<Field> hints = new ArrayList<>();
        List<Object> dated = options.dateFormat() == null ? List.of() : matchDateFormat(table, duck);
        for (int i = 0; i < names.size(); i++) {
            // Spreadsheets save the empty columns beside a table too.
            if (options.header() && names.get(i).isEmpty() && shapes.get(i).isEmpty()) {
                continue;
            }
            String name = names.get(i).isEmpty() ? "column" + (i + 1) : names.get(i);
            boolean isDated = !dated.isEmpty() && Boolean.TRUE.equals(dated.get(i));
            kept.add(name);
            columns.add((isDated ? parseDate("c" + i) : convert(i, name)) + " as " + Duck.identifier(name));
            ZoneOffset offset = shapes.get(i).offset();
            String zone = offset == null || offset.equals(ZoneOffset.UTC) ? "UTC" : offset.getId();
            hints.add(Field.nullable(name, new ArrowType.Timestamp(TimeUnit.MICROSECOND, zone)));
        }
        Names.conflict(kept).ifPresent(why -> {
            throw Source.unreadable(place.label(), why, null);
        });
        if (skippedAbove > 0) {
            notes.add("skipped " + skippedAbove + (skippedAbove == 1 ? " line" : " lines") + " at the top");
        }
        if (skippedBlank > 0) {
            notes.add("skipped " + skippedBlank + " blank " + (skippedBlank == 1 ? "line" : "lines"));
        }
        return new Source(place.label(), "select " + String.join(", ", columns) + " from " + table, rows, hints, notes);
    }

    private String convert(int column, String name) {
        ColumnShape shape = shapes.get(column);
        shape.doubt().ifPresent(why -> notes.add("field '" + name + "' stays text, since " + why));
        return shape.convert("c" + column, allQuoted);
    }

    private String table(Path copy) {
        String columns = IntStream.range(0, names.size())
                .mapToObj(i -> "c" + i + ": 'varchar'")
                .collect(Collectors.joining(", "));
        // A char is at most three bytes of UTF-8.
        long lineBytes = Math.max(3L * longestLine + 1, 1 << 20);
        return "read_csv(" + Duck.exactPath(copy) + ", columns = {" + columns
                + "}, auto_detect = false, header = false,"
                + " delim = ',', quote = '\"', escape = '\"', new_line = '\\n', allow_quoted_nulls = false,"
                + " hive_partitioning = false, max_line_size = " + lineBytes + ", buffer_size = " + 4 * lineBytes + ")";
    }

    /** For each column, whether it has values and all of them match {@code date_format}. */
    private List<Object> matchDateFormat(String table, Duck duck) throws SQLException {
        String format = Duck.literal(Objects.requireNonNull(options.dateFormat()));
        String tests = IntStream.range(0, names.size())
                .mapToObj(
                        i -> "bool_and(try_strptime(c" + i + ", " + format + ") is not null) filter (c" + i + " <> '')")
                .collect(Collectors.joining(", "));
        List<Object> matches = duck.fetch("select " + tests + " from " + table).get(0);
        if (rows > 0 && !matches.contains(true)) {
            notes.add("no field has only values that match `date_format`");
        }
        return matches;
    }

    private String parseDate(String column) {
        String format = Objects.requireNonNull(options.dateFormat());
        String parsed = "strptime(nullif(" + column + ", ''), " + Duck.literal(format) + ")";
        return format.matches("(?s).*%-?[HIMSfgnpcXTzZ].*") ? parsed : "cast(" + parsed + " as date)";
    }
}

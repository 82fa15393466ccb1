package dev.pystep.io.sheet;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Scratch;
import dev.pystep.io.csv.CsvCheck;
import dev.pystep.io.storage.InputFile;
import dev.pystep.io.storage.ZipArchive;
import dev.pystep.io.text.NumberShape;
import dev.pystep.io.text.TextFile;
import dev.pystep.io.text.ValueTexts;
import dev.pystep.spi.types.ValueType;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.dhatim.fastexcel.reader.Cell;
import org.dhatim.fastexcel.reader.ExcelReaderException;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.ReadingOptions;
import org.dhatim.fastexcel.reader.Row;
import org.dhatim.fastexcel.reader.Sheet;
import org.dhatim.fastexcel.reader.SheetVisibility;
import org.jspecify.annotations.Nullable;

/** Writes a sheet out as delimited text, in which just the cells of text are quoted, so that one set of rules reads both. */
public final class SheetInput {
    static final LocalDateTime DAY_ZERO = LocalDateTime.of(1899, 12, 30, 0, 0);
    private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");
    private static final ValueType ANY = ValueType.of(FieldTypes.field("", "double"));

    /** What a number's format makes of it. */
    private enum Look {
        NUMBER,
        PADDED,
        DATE,
        TIME,
        DURATION
    }

    private final Map<String, Look> looks = new HashMap<>();
    private final boolean from1904;
    private final char mark;

    private SheetInput(boolean from1904, char mark) {
        this.from1904 = from1904;
        this.mark = mark;
    }

    /** Adds the file's sheet to the cells that are being checked. */
    public static void add(InputFile file, CsvCheck check, Scratch scratch) throws IOException {
        Path copy = scratch.newFile();
        List<String> notes = new ArrayList<>();
        FormatOptions options = file.place().options();
        try (InputStream bytes = Files.newInputStream(file.path())) {
            if (!ReadableWorkbook.isOOXMLZipHeader(Arrays.copyOf(bytes.readNBytes(8), 8))) {
                throw new IOException(
                        "it is no .xlsx workbook, or it has a password. Save it as a plain .xlsx, or set `format`");
            }
        }
        ZipArchive.verify(file.path());
        int width;
        try (ReadableWorkbook book = new ReadableWorkbook(file.path().toFile(), new ReadingOptions(true, false));
                Stream<Row> rows = choose(book, options.sheet(), notes).openStream();
                Writer text = Files.newBufferedWriter(copy)) {
            width = new SheetInput(book.isDate1904(), Objects.requireNonNullElse(options.decimalSeparator(), '.'))
                    .write(rows.iterator(), text);
        } catch (ExcelReaderException | UncheckedIOException | IllegalArgumentException | NoSuchElementException e) {
            throw new IOException("the workbook is damaged: " + e.getMessage(), e);
        }
        notes.forEach(check::note);
        check.add(
                new TextFile(file.label(), copy, 0, Files.size(copy), StandardCharsets.UTF_8, false),
                Math.max(width, 1));
    }

    private static Sheet choose(ReadableWorkbook book, @Nullable String wanted, List<String> notes) throws IOException {
        List<String> names = book.getSheets().map(Sheet::getName).toList();
        if (wanted == null) {
            Sheet first = book.getSheets()
                    .filter(sheet -> sheet.getVisibility() == SheetVisibility.VISIBLE)
                    .findFirst()
                    .orElseGet(book::getFirstSheet);
            if (names.size() > 1) {
                notes.add("read the sheet '" + first.getName() + "' of " + names + ": `sheet` chooses another");
            }
            return first;
        }
        return book.findSheet(wanted)
                .or(() -> wanted.matches("[1-9]\\d{0,3}")
                        ? book.getSheet(Integer.parseInt(wanted) - 1)
                        : Optional.empty())
                .orElseThrow(() -> PystepException.invalid("There is no sheet '" + wanted + "' among " + names));
    }

    /** Gives the number of columns. */
    private int write(Iterator<Row> rows, Writer text) throws IOException {
        int width = 0;
        for (int line = 1; rows.hasNext(); line++) {
            Row row = rows.next();
            for (; line < row.getRowNum(); line++) {
                text.write('\n');
            }
            int written = 0;
            for (int column = 0; column < row.getCellCount(); column++) {
                String cell = row.hasCell(column) ? text(row.getCell(column)) : "";
                if (!cell.isEmpty()) {
                    text.append(",".repeat(column - written)).append(cell);
                    written = column;
                    width = Math.max(width, column + 1);
                }
            }
            text.write('\n');
        }
        return width;
    }

    private String text(Cell cell) throws IOException {
        Object value = cell.getValue();
        if (value == null && cell.getFormula() != null) {
            throw new IOException("the formula in " + cell.getAddress()
                    + " has no result yet: open the workbook in a spreadsheet program, and save it");
        }
        if (value instanceof BigDecimal number) {
            return number(number.doubleValue(), cell);
        }
        if (value == null || value instanceof Boolean) {
            return Objects.toString(value, "");
        }
        String text = ESCAPE.matcher(value.toString())
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 16))));
        return quoted(text);
    }

    private static String quoted(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }

    private String number(double number, Cell cell) {
        String format = Objects.requireNonNullElse(cell.getDataFormatString(), "");
        int id = Objects.requireNonNullElse(cell.getDataFormatId(), 0);
        Look look = looks.computeIfAbsent(id + format, unused -> look(id, format));
        boolean isWhole = number == Math.rint(number) && Math.abs(number) < 0x1p53;
        Duration span = Duration.ofMillis(Math.round(number * 86_400_000));
        if (look == Look.DURATION) {
            return ValueTexts.of(span, ANY);
        }
        if ((look == Look.DATE || look == Look.TIME) && number >= 0 && number < 2_958_466) {
            // Spreadsheets count a 29 February 1900, which never was.
            LocalDateTime moment =
                    DAY_ZERO.plusDays(from1904 ? 1462 : number < 60 ? 1 : 0).plus(span);
            boolean isDay = span.toMillis() % 86_400_000 == 0
                    && !format.toLowerCase(Locale.ROOT).contains("h")
                    && id != 22;
            return ValueTexts.of(
                    look == Look.TIME && number < 1 ? moment.toLocalTime() : isDay ? moment.toLocalDate() : moment,
                    ANY);
        }
        if (look == Look.PADDED && isWhole) {
            return quoted(String.format(Locale.ROOT, "%0" + format.length() + "d", (long) number));
        }
        String text = isWhole ? Long.toString((long) number) : NumberShape.shortest(number);
        return mark == '.' ? text : quoted(text.replace('.', mark));
    }

    private static Look look(int id, String format) {
        String codes = format.replaceAll("\"[^\"]*\"|[\\\\_*].|(?i:general|\\[(?![hms]+])[^]]*])", "")
                .toLowerCase(Locale.ROOT);
        if (id == 46 || codes.contains("[")) {
            return Look.DURATION;
        }
        if ((id >= 18 && id <= 21) || id == 45 || id == 47 || (codes.matches("[^dy]*") && codes.matches(".*[hs].*"))) {
            return Look.TIME;
        }
        boolean isBuiltIn = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
        return isBuiltIn || codes.matches(".*[dmy].*") ? Look.DATE : format.matches("00+") ? Look.PADDED : Look.NUMBER;
    }
}

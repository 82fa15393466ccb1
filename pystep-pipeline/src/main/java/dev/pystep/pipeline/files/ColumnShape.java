package dev.pystep.pipeline.files;

import dev.pystep.FieldTypes;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides the type of a column of text from every one of its cells. In doubt it is text. */
final class ColumnShape {
    private static final Set<String> NON_FINITE = Set.of("nan", "NaN", "inf", "-inf", "Infinity", "-Infinity");

    private final char usualMark;
    private final boolean markIsGiven;
    private final boolean inSheet;
    private @Nullable NumberShape numbers = new NumberShape();
    private @Nullable DateShape dates;
    private @Nullable DateFormat format;
    private boolean booleans = true;
    private boolean durations;
    private boolean anyValue;
    private boolean anyDigits;
    private boolean anyEmpty;
    private boolean anyUnquoted;
    /** The decimal mark that the column's numbers have; 0 while none has one. */
    private char mark;
    /** Whether some number proves the mark to be no separator of thousands. */
    private boolean markIsDecimal;

    /** In a sheet, just the cells that hold text are quoted. */
    ColumnShape(char usualMark, FormatOptions options, boolean inSheet) {
        markIsGiven = options.decimalSeparator() != null;
        this.usualMark = Objects.requireNonNullElse(options.decimalSeparator(), usualMark);
        this.inSheet = inSheet;
        dates = new DateShape(inSheet);
        format = options.dateFormat();
        durations = inSheet;
    }

    void add(byte[] bytes, int from, int to, boolean quoted) {
        if (from == to) {
            anyEmpty = true;
            return;
        }
        anyValue = true;
        anyUnquoted |= !quoted;
        durations &= !quoted && bytes[from] == 'P';
        booleans = booleans && CellType.truth(bytes, from, to) >= 0;
        if (numbers != null && !addNumber(bytes, from, to, numbers)) {
            numbers = null;
        }
        if (dates != null && !dates.add(bytes, from, to)) {
            dates = null;
        }
        if (format != null && format.parse(new String(bytes, from, to - from, StandardCharsets.UTF_8)) == null) {
            format = null;
        }
    }

    /** Numbers as JSON has them, with the column's mark: so 007, +49 and 1,234.5 are none. */
    private boolean addNumber(byte[] cell, int from, int to, NumberShape shape) {
        int start = cell[from] == '-' ? from + 1 : from;
        int point = skipDigits(cell, start, to);
        int end = point;
        boolean marked = point < to && acceptsMark(cell[point]);
        if (marked) {
            end = skipDigits(cell, point + 1, to);
            mark = (char) cell[point];
            markIsDecimal |= end - point != 4 || point == start || point - start > 3 || cell[start] == '0';
        }
        if (marked ? end == point + 1 : point == start) {
            shape.addNonFinite();
            return to - from < 10 && NON_FINITE.contains(new String(cell, from, to - from, StandardCharsets.UTF_8));
        }
        boolean exponent = end + 1 < to && (cell[end] | 32) == 'e';
        if (exponent) {
            int digits = end + (cell[end + 1] == '+' || cell[end + 1] == '-' ? 2 : 1);
            end = digits < to ? skipDigits(cell, digits, to) : from;
            markIsDecimal |= marked;
        }
        if (end < to || (point - start > 1 && cell[start] == '0')) {
            return false;
        }
        anyDigits = true;
        if (!exponent && to - start <= NumberShape.SAFE_DIGITS) {
            shape.addShort(point - start, marked ? to - point - 1 : 0);
        } else {
            shape.add(new String(cell, from, to - from, StandardCharsets.ISO_8859_1).replace(',', '.'));
        }
        return true;
    }

    private boolean acceptsMark(int next) {
        return mark != 0 ? next == mark : next == usualMark || (next == '.' && !markIsGiven);
    }

    private static int skipDigits(byte[] text, int from, int to) {
        int at = from;
        while (at < to && text[at] >= '0' && text[at] <= '9') {
            at++;
        }
        return at;
    }

    boolean isEmpty() {
        return !anyValue;
    }

    boolean matchesDateFormat() {
        return anyValue && format != null;
    }

    /** Why a column that looks typed stays text, as the end of a sentence. */
    Optional<String> doubt() {
        if (!anyValue || matchesDateFormat()) {
            return Optional.empty();
        }
        if (numbers != null && mark != 0 && mark != usualMark && !markIsDecimal) {
            return Optional.of("its '" + mark + "' may mark decimals or thousands: set `decimal_separator`");
        }
        return dates == null ? Optional.empty() : dates.doubt();
    }

    /** {@code allQuoted} says that the file quotes every cell, and so has no way but "" to write a missing number. */
    CellType type(String name, boolean allQuoted) {
        CellType text = CellType.of(FieldTypes.field(name, "string"));
        if (anyValue && format != null) {
            return new CellType(FieldTypes.field(name, format.type()), '.', false, CellType.Order.NONE, format);
        }
        if (!anyValue || (anyEmpty && !allQuoted && !(inSheet && anyUnquoted)) || doubt().isPresent()) {
            return text;
        }
        String type =
                numbers != null && anyDigits ? numbers.type() : booleans ? "boolean" : durations ? "duration" : null;
        if (type != null) {
            // A sheet's author has chosen text for these digits, unless they asked for a decimal mark to be read.
            boolean chosen = inSheet && !anyUnquoted && !markIsGiven;
            return chosen
                    ? text
                    : new CellType(
                            FieldTypes.field(name, type), mark == 0 ? '.' : mark, false, CellType.Order.NONE, null);
        }
        return Objects.requireNonNullElse(dates == null ? null : dates.type(name), text);
    }
}

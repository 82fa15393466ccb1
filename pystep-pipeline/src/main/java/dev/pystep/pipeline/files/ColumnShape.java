package dev.pystep.pipeline.files;

import java.time.ZoneOffset;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides the type of a column of delimited text from every one of its cells. In doubt it is text. */
final class ColumnShape {
    private static final Set<String> NON_FINITE = Set.of("nan", "NaN", "inf", "-inf", "Infinity", "-Infinity");

    private final char usualMark;
    private final boolean markIsGiven;
    private @Nullable NumberShape numbers = new NumberShape();
    private @Nullable DateShape dates = new DateShape();
    private boolean booleans = true;
    private boolean anyValue;
    private boolean anyDigits;
    private boolean anyEmpty;
    /** The decimal mark that the column's numbers have; 0 while none has one. */
    private char mark;
    /** Whether some number proves the mark to be no separator of thousands. */
    private boolean markIsDecimal;

    ColumnShape(char delimiter, @Nullable Character decimalSeparator) {
        markIsGiven = decimalSeparator != null;
        usualMark = decimalSeparator != null ? decimalSeparator : delimiter == ';' ? ',' : '.';
    }

    void add(String cell) {
        if (cell.isEmpty()) {
            anyEmpty = true;
            return;
        }
        anyValue = true;
        booleans = booleans && (cell.equalsIgnoreCase("true") || cell.equalsIgnoreCase("false"));
        if (numbers != null && !addNumber(cell, numbers)) {
            numbers = null;
        }
        if (dates != null && !dates.add(cell)) {
            dates = null;
        }
    }

    /** Numbers as JSON has them, with the column's mark: so 007, +49 and 1,234.5 are none. */
    private boolean addNumber(String cell, NumberShape shape) {
        int start = cell.charAt(0) == '-' ? 1 : 0;
        int point = skipDigits(cell, start);
        int end = point;
        boolean marked = point < cell.length() && acceptsMark(cell.charAt(point));
        if (marked) {
            end = skipDigits(cell, point + 1);
            mark = cell.charAt(point);
            markIsDecimal |= end - point != 4 || point == start || point - start > 3 || cell.charAt(start) == '0';
        }
        if (marked ? end == point + 1 : point == start) {
            shape.addNonFinite();
            return NON_FINITE.contains(cell);
        }
        if (end + 1 < cell.length() && (cell.charAt(end) == 'e' || cell.charAt(end) == 'E')) {
            int digits = end + ("+-".indexOf(cell.charAt(end + 1)) < 0 ? 1 : 2);
            end = digits < cell.length() ? skipDigits(cell, digits) : 0;
            markIsDecimal |= marked;
        }
        if (end < cell.length() || (point - start > 1 && cell.charAt(start) == '0')) {
            return false;
        }
        anyDigits = true;
        shape.add(mark == ',' ? cell.replace(',', '.') : cell);
        return true;
    }

    private boolean acceptsMark(char next) {
        return mark != 0 ? next == mark : next == usualMark || (next == '.' && !markIsGiven);
    }

    private static int skipDigits(String text, int from) {
        int at = from;
        while (at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
            at++;
        }
        return at;
    }

    boolean isEmpty() {
        return !anyValue;
    }

    private boolean hasTwoReadingsAsNumbers() {
        return numbers != null && mark != 0 && mark != usualMark && !markIsDecimal;
    }

    /** Why a column that looks typed stays text, as the end of a sentence. */
    Optional<String> doubt() {
        if (anyValue && dates != null && dates.hasTwoReadings()) {
            return Optional.of("its dates can be read day first or month first: set `date_format`");
        }
        return hasTwoReadingsAsNumbers()
                ? Optional.of("its '" + mark + "' may mark decimals or thousands: set `decimal_separator`")
                : Optional.empty();
    }

    @Nullable
    ZoneOffset offset() {
        return dates == null ? null : dates.offset();
    }

    /**
     * The SQL that converts the column's text.
     *
     * @param allQuoted whether the file quotes every cell, and so has no way but "" to write a missing number
     */
    String convert(String column, boolean allQuoted) {
        if (!anyValue || (anyEmpty && !allQuoted) || doubt().isPresent()) {
            return column;
        }
        String text = anyEmpty ? "nullif(" + column + ", '')" : column;
        String number = numbers != null && anyDigits ? numbers.type() : null;
        if (number != null) {
            return "cast(" + (mark == ',' ? "replace(" + text + ", ',', '.')" : text) + " as " + number + ")";
        }
        if (booleans) {
            return "cast(" + text + " as boolean)";
        }
        return dates != null ? dates.convert(text) : column;
    }
}

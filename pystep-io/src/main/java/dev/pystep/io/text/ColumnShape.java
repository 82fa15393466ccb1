package dev.pystep.io.text;

import dev.pystep.FieldTypes;
import dev.pystep.io.DateFormat;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Words;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.util.Json;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides the type of a column of text from every one of its cells. In doubt it is text. */
public final class ColumnShape {
    private static final Set<String> NON_FINITE = Set.of("nan", "NaN", "inf", "-inf", "Infinity", "-Infinity");

    private final char usualMark;
    private final boolean markIsGiven;
    private final boolean inSheet;
    private @Nullable NumberShape numbers = new NumberShape();
    private @Nullable DateShape dates;
    private @Nullable DateFormat format;
    private boolean booleans = true;
    private boolean anyCapital;
    private boolean durations;
    private boolean anyValue;
    private boolean anyDigits;
    private boolean anyEmpty;
    private boolean anyUnquoted;
    private boolean grouped;
    /** The cell that made text of a column that looks like numbers. */
    private @Nullable String odd;
    /** The decimal mark that the column's numbers have; 0 while none has one. */
    private char mark;
    /** Whether some number proves the mark to be no separator of thousands. */
    private boolean markIsDecimal;

    /** Whether some cell is no number with the other decimal mark. */
    private boolean markIsFixed;

    /** In a sheet, just the cells that hold text are quoted. */
    public ColumnShape(char usualMark, FormatOptions options, boolean inSheet) {
        markIsGiven = options.decimalSeparator() != null;
        this.usualMark = Objects.requireNonNullElse(options.decimalSeparator(), usualMark);
        this.inSheet = inSheet;
        dates = new DateShape(inSheet);
        format = options.dateFormat();
        durations = inSheet;
    }

    private ColumnShape(ColumnShape other) {
        usualMark = other.usualMark;
        markIsGiven = other.markIsGiven;
        inSheet = other.inSheet;
        numbers = other.numbers == null ? null : other.numbers.copy();
        dates = other.dates == null ? null : other.dates.copy();
        format = other.format;
        booleans = other.booleans;
        anyCapital = other.anyCapital;
        durations = other.durations;
        anyValue = other.anyValue;
        anyDigits = other.anyDigits;
        anyEmpty = other.anyEmpty;
        anyUnquoted = other.anyUnquoted;
        grouped = other.grouped;
        odd = other.odd;
        mark = other.mark;
        markIsDecimal = other.markIsDecimal;
        markIsFixed = other.markIsFixed;
    }

    /** For another thread to go on from here. */
    public ColumnShape copy() {
        return new ColumnShape(this);
    }

    /** Whether any further cells would make the same of both. */
    public boolean isSameAs(ColumnShape other) {
        return state().equals(other.state());
    }

    private List<@Nullable Object> state() {
        return Arrays.asList(
                numbers == null ? null : numbers.state(),
                dates == null ? null : dates.state(),
                List.of(
                        booleans,
                        anyCapital,
                        durations,
                        anyValue,
                        anyDigits,
                        anyEmpty,
                        anyUnquoted,
                        grouped,
                        markIsDecimal,
                        markIsFixed),
                format,
                odd,
                mark);
    }

    /** Whether every cell, read as this type, is spelt in a way that pystep reads without any option. */
    public boolean isStandard(CellType type) {
        if (type.kind() == Kind.STRING || (!anyValue && !anyEmpty)) {
            return true;
        }
        boolean isPlainNumber = numbers != null && !grouped && mark != ',';
        return !anyEmpty
                && switch (type.kind()) {
                    case SIGNED, UNSIGNED -> isPlainNumber && numbers != null && numbers.isWhole();
                    case FLOAT, DECIMAL -> isPlainNumber;
                    case BOOLEAN -> booleans && !anyCapital;
                    case DATE, TIME, TIMESTAMP, INSTANT ->
                        type.format == null && dates != null && dates.areIso() && dates.kind() == type.kind();
                    default -> false;
                };
    }

    /** That of the column's numbers, if they have one. */
    public Optional<Character> decimalMark() {
        return numbers != null && mark != 0 && doubt().isEmpty() ? Optional.of(mark) : Optional.empty();
    }

    /** That of the column's dates, unless they are in ISO 8601. */
    public Optional<DateFormat> dateFormat() {
        if (matchesDateFormat()) {
            return Optional.ofNullable(format);
        }
        return anyValue && dates != null && doubt().isEmpty() ? dates.format() : Optional.empty();
    }

    public void addAll(Cells cells, int column) {
        // Once a column is text, no cell can change that.
        if (numbers == null && dates == null && format == null && !booleans && !durations) {
            return;
        }
        int[] bounds = cells.bounds;
        for (int cell = passKnownNumbers(cells, column); cell < cells.count; cell += cells.width) {
            if (!cells.isNull(cell)) {
                add(cells.textOf(cell), bounds[2 * cell], bounds[2 * cell + 1], cells.marks[cell] != 0);
            }
        }
    }

    /** Passes the cells that teach nothing new, as almost all do in a column of plain numbers, and gives the first other one. */
    private int passKnownNumbers(Cells cells, int first) {
        NumberShape known = numbers;
        boolean areOnlyNumbers = dates == null && format == null && !booleans && !durations;
        if (known == null || !areOnlyNumbers || !anyDigits || !anyUnquoted || (mark != 0 && !markIsDecimal)) {
            return first;
        }
        byte[] text = cells.text;
        int[] bounds = cells.bounds;
        int cell = first;
        for (; cell < cells.count && cells.marks[cell] == 0; cell += cells.width) {
            int from = bounds[2 * cell];
            int to = bounds[2 * cell + 1];
            if (from < to && !isKnown(text, from + (text[from] == '-' ? 1 : 0), to, known)) {
                break;
            }
        }
        return cell;
    }

    private boolean isKnown(byte[] text, int start, int to, NumberShape known) {
        int point = skipDigits(text, start, to);
        int places = to - point - 1;
        boolean endsWell = point == to
                || (places > 0 && mark != 0 && text[point] == mark && skipDigits(text, point + 1, to) == to);
        return endsWell
                && point > start
                && (text[start] != '0' || point - start == 1)
                && to - start <= NumberShape.SAFE_DIGITS
                && known.covers(point - start, places);
    }

    public void add(byte[] bytes, int from, int to, boolean quoted) {
        if (from == to) {
            anyEmpty = true;
            return;
        }
        anyValue = true;
        anyUnquoted |= !quoted;
        durations &= !quoted && bytes[from] == 'P';
        if (booleans) {
            booleans = CellType.truth(bytes, from, to) >= 0;
            anyCapital |= booleans && (~Words.getPadded(bytes, from) & (Words.ONES * 32)) << (8 * (8 + from - to)) != 0;
        }
        char before = mark;
        if (numbers != null && !addNumber(bytes, from, to, numbers)) {
            mark = before;
            addOther(bytes, from, to, numbers);
        }
        if (dates != null && !dates.add(bytes, from, to)) {
            dates = null;
        }
        if (format != null && format.parse(new String(bytes, from, to - from, StandardCharsets.UTF_8)) == null) {
            format = null;
        }
    }

    /** Numbers as JSON has them, with the column's mark: so 007 and +49 are none. */
    private boolean addNumber(byte[] cell, int from, int to, NumberShape shape) {
        int start = cell[from] == '-' ? from + 1 : from;
        int point = skipDigits(cell, start, to);
        int end = point;
        boolean marked = point < to && acceptsMark(cell[point]);
        if (marked) {
            end = skipDigits(cell, point + 1, to);
            mark = (char) cell[point];
        }
        if (marked ? end == point + 1 : point == start) {
            boolean isNonFinite =
                    to - from < 10 && NON_FINITE.contains(new String(cell, from, to - from, StandardCharsets.UTF_8));
            if (isNonFinite) {
                shape.addNonFinite();
            }
            return isNonFinite;
        }
        boolean exponent = end + 1 < to && (cell[end] | 32) == 'e';
        if (exponent) {
            int digits = end + (cell[end + 1] == '+' || cell[end + 1] == '-' ? 2 : 1);
            end = digits < to ? skipDigits(cell, digits, to) : from;
        }
        if (end < to || (cell[start] == '0' && point - start > 1)) {
            return false;
        }
        if (marked && !markIsDecimal) {
            markIsDecimal = exponent || to - point != 4 || point == start || point - start > 3 || cell[start] == '0';
        }
        anyDigits = true;
        if (!exponent && to - start <= NumberShape.SAFE_DIGITS) {
            shape.addShort(point - start, marked ? to - point - 1 : 0);
        } else {
            shape.add(new String(cell, from, to - from, StandardCharsets.ISO_8859_1).replace(',', '.'));
        }
        return true;
    }

    /** A number with its thousands marked, one that shows the decimal mark to be the other one, or the cell that makes the column text. */
    private void addOther(byte[] bytes, int from, int to, NumberShape shape) {
        String cell = new String(bytes, from, to - from, StandardCharsets.UTF_8);
        if (addGrouped(cell, shape)) {
            return;
        }
        if (usualMark == ',' && !markIsGiven && !markIsDecimal && !markIsFixed) {
            // Then all marks so far were those of thousands.
            grouped |= mark != 0;
            mark = mark == '.' ? ',' : '.';
            markIsFixed = true;
            if (addNumber(bytes, from, to, shape) || addGrouped(cell, shape)) {
                return;
            }
        }
        numbers = null;
        // Codes such as 007 and +49 are meant as text.
        boolean isCode = cell.matches("(0\\d|\\+).*");
        odd = !isCode && (anyDigits || cell.matches("[-$€£ ]*\\d[\\d.,]*[ %€]*")) ? cell : null;
    }

    private boolean addGrouped(String cell, NumberShape shape) {
        char decimal = mark == 0 ? usualMark : mark;
        String plain = CellType.withoutThousands(cell, decimal);
        if (plain == null) {
            return false;
        }
        grouped = anyDigits = true;
        markIsDecimal |= plain.indexOf(decimal) >= 0;
        markIsFixed = markIsFixed || CellType.withoutThousands(cell, decimal == '.' ? ',' : '.') == null;
        mark = decimal;
        shape.add(plain.replace(decimal, '.'));
        return true;
    }

    private boolean acceptsMark(int next) {
        return mark != 0 ? next == mark : next == usualMark || (next == '.' && !markIsGiven);
    }

    private static int skipDigits(byte[] text, int from, int to) {
        int at = from;
        for (int digits = Long.BYTES; digits == Long.BYTES && at < to; at += digits) {
            digits = Words.leadingDigits(Words.getPadded(text, at));
        }
        return Math.min(at, to);
    }

    public boolean isEmpty() {
        return !anyValue;
    }

    public boolean matchesDateFormat() {
        return anyValue && format != null;
    }

    /** Why a column that looks typed stays text, as the end of a sentence. */
    public Optional<String> doubt() {
        if (!anyValue || matchesDateFormat()) {
            return Optional.empty();
        }
        if (numbers == null && odd != null && dates == null) {
            return Optional.of(Json.text(odd.length() > 40 ? odd.substring(0, 40) + "…" : odd)
                    + " is no number. `nulls`, `decimal_separator` or `types` may help");
        }
        if (numbers != null && grouped && !markIsDecimal && !markIsGiven) {
            return Optional.of("its marks may be for decimals or thousands: set `decimal_separator`");
        }
        if (numbers != null && anyDigits && inSheet && !anyUnquoted && !markIsGiven) {
            return Optional.of("its numbers are stored as text: declare it in `types`");
        }
        if (numbers != null && mark != 0 && mark != usualMark && !markIsDecimal) {
            return Optional.of("its '" + mark + "' may mark decimals or thousands: set `decimal_separator`");
        }
        return dates == null ? Optional.empty() : dates.doubt();
    }

    /** {@code allQuoted} says that the file quotes every cell, and so has no way but "" to write a missing number. */
    public CellType type(String name, boolean allQuoted) {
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
            boolean chosen = booleans && inSheet && !anyUnquoted;
            return chosen
                    ? text
                    : new CellType(
                            FieldTypes.field(name, type), mark == 0 ? '.' : mark, false, CellType.Order.NONE, null);
        }
        return Objects.requireNonNullElse(dates == null ? null : dates.type(name), text);
    }
}

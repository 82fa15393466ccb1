package dev.pystep.io.text;

import com.fasterxml.jackson.core.JsonParser;
import dev.pystep.FieldTypes;
import dev.pystep.io.DateFormat;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Words;
import dev.pystep.spi.columns.ObjectWriter;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Json;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** How text becomes a value of one type, exactly or not at all. */
public final class CellType {
    /** Of a date whose year is last. */
    enum Order {
        NONE,
        DAY_FIRST,
        MONTH_FIRST
    }

    private static final long TRUE = Words.getPadded("true".getBytes(StandardCharsets.US_ASCII), 0);
    private static final long FALSE = Words.getPadded("false".getBytes(StandardCharsets.US_ASCII), 0);
    private static final Pattern NUMBER = Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?");
    private static final String GROUPED =
            "-?(?:[1-9]\\d{0,2}([G'’ \\u00a0\\u202f])\\d{3}(?:\\1\\d{3}){0,12}|0|[1-9]\\d*)(?:[M]\\d+)?";
    private static final Pattern WITH_POINT =
            Pattern.compile(GROUPED.replace('G', ',').replace('M', '.'));
    private static final Pattern WITH_COMMA =
            Pattern.compile(GROUPED.replace('G', '.').replace('M', ','));
    private static final Pattern MAYBE_THOUSANDS = Pattern.compile("[-+]?[1-9]\\d{0,2}\\.\\d{3}");

    final ValueType type;
    final char mark;
    final Order order;
    final @Nullable DateFormat format;
    private final boolean orPoint;

    /** With {@code orPoint} a point serves as the decimal mark too, wherever it cannot be one for thousands. */
    CellType(Field field, char mark, boolean orPoint, Order order, @Nullable DateFormat format) {
        type = ValueType.of(field);
        this.mark = mark;
        this.orPoint = orPoint;
        this.order = order;
        this.format = format;
    }

    /** For numbers with a point, and dates as in ISO 8601. */
    public static CellType of(Field field) {
        return new CellType(field, '.', true, Order.NONE, null);
    }

    /** Null if the options leave the field's type to be found from its values. */
    public static @Nullable CellType declared(FormatOptions options, String field, char usualMark) {
        String type = options.types().getOrDefault(field, options.types().get("*"));
        Character mark = options.decimalSeparator();
        return type == null
                ? null
                : new CellType(
                        FieldTypes.field(field, type),
                        Objects.requireNonNullElse(mark, usualMark),
                        mark == null,
                        Order.NONE,
                        options.dateFormat());
    }

    public Kind kind() {
        return type.kind();
    }

    /** Of a cell that fits this type of number: its digits, with a point as the only mark. Empty for a null. */
    public Optional<String> digitsOf(String cell) {
        String text = cell.strip();
        if (text.isEmpty() || Character.isLetter(text.charAt(text.length() - 1))) {
            return Optional.of(text).filter(word -> !word.isEmpty());
        }
        boolean isWhole = kind() == Kind.SIGNED || kind() == Kind.UNSIGNED;
        return Optional.of(
                isWhole ? new BigDecimal(withPoint(text)).toBigInteger().toString() : withPoint(text));
    }

    public Field field() {
        return type.field();
    }

    public boolean takesAnyText() {
        return type.kind() == Kind.STRING && type.length() == null;
    }

    /** 1 for true and 0 for false, in any case; else -1. */
    static int truth(byte[] bytes, int from, int to) {
        int length = to - from;
        if (length < 4 || length > 5) {
            return -1;
        }
        long lowerCase = (Words.getPadded(bytes, from) | (Words.ONES * 32)) & ((1L << (8 * length)) - 1);
        return lowerCase == (length == 4 ? TRUE : FALSE) ? 5 - length : -1;
    }

    /** Why the text is no value of this type; null if it is one. */
    public @Nullable String misfit(String text) {
        try {
            valueOf(text);
            return null;
        } catch (IllegalArgumentException e) {
            boolean isDate = List.of(Kind.DATE, Kind.TIMESTAMP, Kind.INSTANT).contains(type.kind());
            return Json.text(text.length() > 60 ? text.substring(0, 60) + "…" : text) + " does not fit " + type.name()
                    + (isDate && format == null ? " without `date_format`" : "");
        }
    }

    /**
     * Null for an empty cell of any type but text.
     *
     * @throws IllegalArgumentException if the value would change
     */
    public @Nullable Object valueOf(String text) {
        boolean isText = type.kind() == Kind.STRING || type.kind() == Kind.BINARY;
        if (!isText && text.isBlank()) {
            return null;
        }
        try {
            Object value = parsed(isText || type.kind() == Kind.JSON ? text : text.strip());
            ObjectWriter.write(Collections.singletonList(value), type, new ArrayList<>());
            return value;
        } catch (IOException | DateTimeException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private Object parsed(String text) throws IOException {
        return switch (type.kind()) {
            case STRING -> {
                Integer most = type.length();
                require(most == null || text.codePointCount(0, text.length()) <= most);
                yield text;
            }
            case JSON -> {
                try (JsonParser json = JsonText.FACTORY.createParser(text)) {
                    require(json.nextToken() != null && json.skipChildren().nextToken() == null);
                }
                yield text;
            }
            case BINARY -> text.getBytes(StandardCharsets.UTF_8);
            case BOOLEAN -> {
                require(text.matches("(?i)true|false|0|1"));
                yield text.matches("(?i)true|1");
            }
            case SIGNED, UNSIGNED, DECIMAL -> new BigDecimal(withPoint(text));
            case FLOAT -> floating(text);
            case UUID -> {
                require(text.length() == 36);
                yield UUID.fromString(text);
            }
            case DURATION -> Duration.parse(text);
            case DATE, TIME, TIMESTAMP, INSTANT -> moment(text);
            default -> throw new IllegalArgumentException();
        };
    }

    /** Null unless the text is a plain number with this decimal mark, whose thousands may be marked in one other way. */
    static @Nullable String withoutThousands(String text, char mark) {
        Matcher number = (mark == '.' ? WITH_POINT : WITH_COMMA).matcher(text);
        if (!number.matches()) {
            return null;
        }
        return number.group(1) == null ? text : text.replace(number.group(1), "");
    }

    private String withPoint(String text) {
        // Only a mark that is known, or that the cell shows, settles what the others mean.
        String plain = !orPoint || text.indexOf(mark) >= 0 ? withoutThousands(text, mark) : null;
        require(plain != null
                || mark == '.'
                || !text.contains(".")
                || (orPoint && !MAYBE_THOUSANDS.matcher(text).matches()));
        String number = Objects.requireNonNullElse(plain, text).replace(mark, '.');
        require(number.length() < 1000 && NUMBER.matcher(number).matches());
        return number;
    }

    private Object floating(String text) {
        if (Character.isLetter(text.charAt(text.length() - 1))) {
            require(text.matches("(?i)nan|[-+]?inf(inity)?"));
            return text.equalsIgnoreCase("nan")
                    ? Double.NaN
                    : text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        String number = withPoint(text);
        double nearest = type.layout().width() == 4 ? Float.parseFloat(number) : Double.parseDouble(number);
        require(Double.isFinite(nearest));
        return nearest;
    }

    private Object moment(String text) {
        Object value = format == null ? null : format.parse(text);
        if (value == null) {
            // A time that is declared as one needs no seconds.
            byte[] bytes = (type.kind() == Kind.TIME && text.matches("\\d\\d?:\\d\\d") ? text + ":00" : text)
                    .getBytes(StandardCharsets.UTF_8);
            DateTimeParser moment = new DateTimeParser();
            require(moment.read(bytes, 0, bytes.length)
                    && (moment.yearFirst || order != Order.NONE)
                    && moment.exists(order == Order.DAY_FIRST));
            value = moment.value(order == Order.DAY_FIRST);
        }
        if (value instanceof LocalDate day && type.kind() != Kind.DATE) {
            value = day.atStartOfDay();
        }
        if (value instanceof LocalDateTime local
                && type.kind() == Kind.DATE
                && local.toLocalTime().equals(LocalTime.MIDNIGHT)) {
            return local.toLocalDate();
        }
        return value instanceof LocalDateTime local && type.kind() == Kind.INSTANT
                ? local.toInstant(ZoneOffset.UTC)
                : value;
    }

    private static void require(boolean fits) {
        if (!fits) {
            throw new IllegalArgumentException();
        }
    }
}

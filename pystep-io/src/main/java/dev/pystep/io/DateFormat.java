package dev.pystep.io;

import static java.time.temporal.ChronoField.CLOCK_HOUR_OF_AMPM;
import static java.time.temporal.ChronoField.DAY_OF_MONTH;
import static java.time.temporal.ChronoField.DAY_OF_WEEK;
import static java.time.temporal.ChronoField.DAY_OF_YEAR;
import static java.time.temporal.ChronoField.HOUR_OF_DAY;
import static java.time.temporal.ChronoField.MINUTE_OF_HOUR;
import static java.time.temporal.ChronoField.MONTH_OF_YEAR;
import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static java.time.temporal.ChronoField.SECOND_OF_MINUTE;
import static java.time.temporal.ChronoField.YEAR;

import dev.pystep.PystepException;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.WeekFields;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A pattern of {@code strptime} codes, with English names. */
public final class DateFormat {
    private static final Map<String, String> SHORT_FOR = Map.of(
            "%F",
            "%Y-%m-%d", "%x", "%Y-%m-%d", "%T", "%H:%M:%S", "%X", "%H:%M:%S", "%R", "%H:%M", "%c", "%Y-%m-%d %H:%M:%S");
    private static final Map<Character, ChronoField> TWO_DIGITS = Map.of(
            'm',
            MONTH_OF_YEAR,
            'd',
            DAY_OF_MONTH,
            'e',
            DAY_OF_MONTH,
            'H',
            HOUR_OF_DAY,
            'I',
            CLOCK_HOUR_OF_AMPM,
            'M',
            MINUTE_OF_HOUR,
            'S',
            SECOND_OF_MINUTE);

    private final DateTimeFormatter formatter;
    private final DateTimeFormatter printer;
    private final String pattern;
    private final String codes;

    public DateFormat(String pattern) {
        this.pattern = pattern;
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        DateTimeFormatterBuilder printing = new DateTimeFormatterBuilder();
        String whole = Pattern.compile("%.")
                .matcher(pattern)
                .replaceAll(code -> Matcher.quoteReplacement(SHORT_FOR.getOrDefault(code.group(), code.group())));
        StringBuilder found = new StringBuilder();
        Matcher part = Pattern.compile("(?s)%-?(.)(?=(%?))|.").matcher(whole);
        for (boolean afterCode = false; part.find(); afterCode = part.group(1) != null) {
            if (part.group(1) == null) {
                builder.appendLiteral(part.group());
                printing.appendLiteral(part.group());
            } else {
                append(
                        builder,
                        part.group(1).charAt(0),
                        afterCode || !part.group(2).isEmpty());
                appendPrinted(printing, part.group(1).charAt(0), part.group().charAt(1) != '-');
                found.append(part.group(1));
            }
        }
        codes = found.toString();
        if (has("Yy") && !has("jUWV")) {
            builder.parseDefaulting(MONTH_OF_YEAR, 1).parseDefaulting(DAY_OF_MONTH, 1);
        }
        if (!has("YyHI") || (has("mdejbBh") && !has("Yy")) || (has("I") && !has("p"))) {
            throw PystepException.invalid("`date_format` needs a year with its date, and %p with %I, as in %d/%m/%Y");
        }
        formatter = builder.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
        printer = printing.toFormatter(Locale.ENGLISH);
    }

    /** Reading takes several spellings of a code, and writing has one. */
    private static void appendPrinted(DateTimeFormatterBuilder builder, char code, boolean padded) {
        switch (code) {
            case 'b', 'h' -> builder.appendPattern("MMM");
            case 'B' -> builder.appendPattern("MMMM");
            case 'a' -> builder.appendPattern("EEE");
            case 'A' -> builder.appendPattern("EEEE");
            case 'f' -> builder.appendFraction(NANO_OF_SECOND, 6, 6, false);
            case 'z' -> builder.appendPattern("Z");
            default -> append(builder, code, padded);
        }
    }

    /**
     * Writes a value of the class that {@link #parse} gives.
     *
     * @throws IllegalArgumentException with the end of a sentence, if the text would not give the same value back
     */
    public String format(TemporalAccessor value) {
        try {
            String text = printer.format(value instanceof Instant instant ? instant.atZone(ZoneId.of("UTC")) : value);
            if (value.equals(parse(text))) {
                return text;
            }
        } catch (DateTimeException e) {
            // Such as a year of five digits, which is refused below.
        }
        throw new IllegalArgumentException("holds " + value + ", which the `date_format` " + pattern + " cannot");
    }

    private static void append(DateTimeFormatterBuilder builder, char code, boolean adjoins) {
        var unused =
                switch (code) {
                    case 'Y' -> builder.appendValue(YEAR, 4);
                    case 'y' -> builder.appendValueReduced(YEAR, 2, 2, 1969);
                    case 'm', 'd', 'e', 'H', 'I', 'M', 'S' ->
                        builder.appendValue(TWO_DIGITS.get(code), adjoins ? 2 : 1, 2, SignStyle.NOT_NEGATIVE);
                    case 'j' -> builder.appendValue(DAY_OF_YEAR, adjoins ? 3 : 1, 3, SignStyle.NOT_NEGATIVE);
                    case 'f', 'g' -> builder.appendFraction(NANO_OF_SECOND, 1, 6, false);
                    case 'n' -> builder.appendFraction(NANO_OF_SECOND, 1, 9, false);
                    case 'b', 'h', 'B' -> builder.appendPattern("[MMMM][MMM]");
                    case 'a', 'A' -> builder.appendPattern("[EEEE][EEE]");
                    case 'p' -> builder.appendPattern("a");
                    case 'z' -> builder.parseLenient().appendOffset("+HH", "Z").parseStrict();
                    case 'Z' -> builder.appendZoneRegionId();
                    case 'U' ->
                        builder.appendValue(WeekFields.of(DayOfWeek.SUNDAY, 7).weekOfYear());
                    case 'W' ->
                        builder.appendValue(WeekFields.of(DayOfWeek.MONDAY, 7).weekOfYear());
                    case 'u' -> builder.appendValue(DAY_OF_WEEK, 1);
                    case '%' -> builder.appendLiteral('%');
                    default ->
                        throw PystepException.invalid("`date_format` has the code %" + code
                                + ", which is none of %Y %y %m %d %j %b %B %a %A %H %I %p %M %S %f %n %z %Z");
                };
    }

    private boolean has(String anyOf) {
        return codes.chars().anyMatch(code -> anyOf.indexOf(code) >= 0);
    }

    /** The type of what it reads. */
    public String type() {
        String clock = !has("Yy") ? "time" : has("zZ") ? "timestamptz" : "timestamp";
        return has("HIzZ") ? clock + (has("n") ? "_ns" : "") : "date";
    }

    /** A date, a time, a local date and time, or an instant; null if the text does not match. */
    @Nullable
    public Object parse(String text) {
        try {
            TemporalAccessor parsed = formatter.parse(text);
            if (!has("Yy")) {
                return LocalTime.from(parsed);
            }
            if (!has("HIzZ")) {
                return LocalDate.from(parsed);
            }
            return has("zZ") ? ZonedDateTime.from(parsed).toInstant() : LocalDateTime.from(parsed);
        } catch (DateTimeException e) {
            return null;
        }
    }

    public String pattern() {
        return pattern;
    }
}

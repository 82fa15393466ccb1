package dev.pystep.internal.compiler.runtime;

import static dev.pystep.internal.compiler.runtime.Fallback.unless;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;

/** Dates, and timestamps without a zone. */
public final class Dates {
    private Dates() {}

    @Python(".year")
    public static long year(LocalDate value) {
        return value.getYear();
    }

    @Python(".month")
    public static long month(LocalDate value) {
        return value.getMonthValue();
    }

    @Python(".day")
    public static long day(LocalDate value) {
        return value.getDayOfMonth();
    }

    @Python(".year")
    public static long year(LocalDateTime value) {
        return value.getYear();
    }

    @Python(".month")
    public static long month(LocalDateTime value) {
        return value.getMonthValue();
    }

    @Python(".day")
    public static long day(LocalDateTime value) {
        return value.getDayOfMonth();
    }

    @Python(".hour")
    public static long hour(LocalDateTime value) {
        return value.getHour();
    }

    @Python(".minute")
    public static long minute(LocalDateTime value) {
        return value.getMinute();
    }

    @Python(".second")
    public static long second(LocalDateTime value) {
        return value.getSecond();
    }

    @Python(".microsecond")
    public static long microsecond(LocalDateTime value) {
        return value.get(ChronoField.MICRO_OF_SECOND);
    }

    @Python(".isoweekday()")
    public static long isoWeekday(LocalDate value) {
        return value.getDayOfWeek().getValue();
    }

    @Python(".isoweekday()")
    public static long isoWeekday(LocalDateTime value) {
        return isoWeekday(date(value));
    }

    @Python(".weekday()")
    public static long weekday(LocalDate value) {
        return isoWeekday(value) - 1;
    }

    @Python(".weekday()")
    public static long weekday(LocalDateTime value) {
        return weekday(date(value));
    }

    @Python(".toordinal()")
    public static long ordinal(LocalDate value) {
        return value.toEpochDay() + 719_163;
    }

    @Python(".date()")
    public static LocalDate date(LocalDateTime value) {
        return value.toLocalDate();
    }

    @Python(".isoformat()")
    public static String iso(LocalDate value) {
        return value.toString();
    }

    @Python(".isoformat()")
    public static String iso(LocalDateTime value) {
        return iso(date(value)) + "T" + strftime(value, microsecond(value) == 0 ? "%H:%M:%S" : "%H:%M:%S.%f");
    }

    @Python("str")
    public static String str(LocalDate value) {
        return iso(value);
    }

    @Python("str")
    public static String str(LocalDateTime value) {
        return iso(value).replace('T', ' ');
    }

    @Python(".strftime()")
    public static String strftime(LocalDate value, String format) {
        return strftime(value.atStartOfDay(), format);
    }

    /** Only the codes that no locale and no C library has a say in. */
    @Python(".strftime()")
    public static String strftime(LocalDateTime value, String format) {
        StringBuilder text = new StringBuilder();
        for (int at = 0; at < format.length(); at++) {
            char each = format.charAt(at);
            unless(each >= ' ' && each < 127 && format.length() < 200 && (each != '%' || at + 1 < format.length()));
            text.append(each == '%' ? part(value, format.charAt(++at)) : String.valueOf(each));
        }
        return text.toString();
    }

    private static String part(LocalDateTime value, char code) {
        long number =
                switch (code) {
                    case 'Y' -> year(value);
                    case 'y' -> year(value) % 100;
                    case 'm' -> month(value);
                    case 'd' -> day(value);
                    case 'j' -> value.getDayOfYear();
                    case 'H' -> hour(value);
                    case 'M' -> minute(value);
                    case 'S' -> second(value);
                    case 'f' -> microsecond(value);
                    default -> throw Fallback.INSTANCE;
                };
        unless(code != 'Y' || number >= 1000);
        return Strings.zeroFill(Long.toString(number), code == 'f' ? 6 : code == 'j' ? 3 : 2);
    }
}

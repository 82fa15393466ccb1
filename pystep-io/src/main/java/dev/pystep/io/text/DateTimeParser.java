package dev.pystep.io.text;

import dev.pystep.io.Words;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Takes a cell apart as a date, a time or both. One object serves a whole column, since this runs for each cell. */
final class DateTimeParser {
    static final int NO_OFFSET = Integer.MIN_VALUE;
    /** In place of the mark of a date whose month has a name. */
    private static final byte NAMED = 'n';

    private static final Pattern WITH_NAME =
            Pattern.compile("(?:(\\d\\d?)[- ]([A-Za-z]{3,9})[- ]|([A-Za-z]{3,9}) (\\d\\d?),? )(\\d{4})(?!\\d)");

    private static final long ISO_DATE = Words.get("0000-00-".getBytes(StandardCharsets.US_ASCII), 0);
    private static final long ISO_CLOCK = Words.get("00:00:00".getBytes(StandardCharsets.US_ASCII), 0);

    /** What the last digit of a fraction stands for, by its place. */
    private static final int[] NANOS_OF_DIGIT = {
        1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100, 10, 1
    };

    /** What stands between a date's numbers; 0 if there is only a time. */
    byte mark;

    boolean yearFirst;
    boolean shortYear;
    boolean hasClock;

    /** Whether it is written as ISO 8601 or SQL have it. */
    boolean iso;

    int nanoDigits;
    /** In seconds. */
    int offset;

    private int year;
    /** The month and the day; or if the year is last, perhaps the other way round. */
    private int first;

    private int second;
    private long nanoOfDay;
    private byte[] bytes = {};
    private int at;
    private int end;

    /** Whether the cell has such a form. Its day may still not exist. */
    boolean read(byte[] cell, int from, int to) {
        bytes = cell;
        at = from;
        end = to;
        mark = 0;
        hasClock = shortYear = false;
        yearFirst = iso = true;
        nanoOfDay = nanoDigits = 0;
        offset = NO_OFFSET;
        if (!readIsoDate()) {
            int lead = number(4);
            if (peek() == ':') {
                at = from;
                // Without seconds it may as well be a score or a duration.
                return readClock(true) && at == end;
            }
            if (!readDate(lead, from) && !readNamedDate(from)) {
                return false;
            }
        }
        iso = mark == '-' && yearFirst && at - from == 10;
        if (at == end) {
            return true;
        }
        return (skip('T') || skip(' ')) && readClock(false) && readOffset() && at == end;
    }

    /** The usual form, which {@link #readDate} would take apart more slowly. */
    private boolean readIsoDate() {
        if (end - at < 10) {
            return false;
        }
        long digits = digitsIn(Words.get(bytes, at), ISO_DATE);
        if (digits < 0 || !isDigit(bytes[at + 8]) || !isDigit(bytes[at + 9])) {
            return false;
        }
        mark = '-';
        year = 100 * pair(digits, 0) + pair(digits, 2);
        first = pair(digits, 5);
        second = 10 * (bytes[at + 8] - '0') + bytes[at + 9] - '0';
        at += 10;
        return true;
    }

    /** The value of each digit in its byte, or -1 unless the word has digits where the form has zeros, and the form's marks elsewhere. */
    private static long digitsIn(long word, long form) {
        long values = word ^ form;
        long marks = (((form ^ (Words.ONES * '0')) + Words.ONES * 0x7F) & Words.TOPS) >>> 7;
        return Words.leadingDigits(values ^ (Words.ONES * '0')) == Long.BYTES && (values & (marks * 0xFF)) == 0
                ? values
                : -1;
    }

    private static int pair(long digits, int place) {
        return 10 * (byte) (digits >>> (8 * place)) + (byte) (digits >>> (8 * place + 8));
    }

    private boolean readDate(int lead, int from) {
        int leadDigits = at - from;
        mark = (byte) peek();
        if (lead < 0 || leadDigits == 3 || !(skip('-') || skip('/') || skip('.'))) {
            return false;
        }
        int middle = number(2);
        if (middle < 0 || !skip(mark)) {
            return false;
        }
        int start = at;
        int last = number(4);
        int lastDigits = at - start;
        yearFirst = leadDigits == 4;
        shortYear = !yearFirst && lastDigits == 2;
        year = yearFirst ? lead : shortYear ? 2000 + last : last;
        first = yearFirst ? middle : lead;
        second = yearFirst ? last : middle;
        // 2024.1.5 is more often a version than a date.
        boolean isVersion = mark == '.' && (yearFirst || shortYear) && at - from < (yearFirst ? 10 : 8);
        return !isVersion && (yearFirst ? last >= 0 && lastDigits <= 2 : lastDigits == 4 || shortYear);
    }

    private boolean readNamedDate(int from) {
        Matcher date =
                WITH_NAME.matcher(new String(bytes, from, Math.min(end - from, 24), StandardCharsets.ISO_8859_1));
        if (!date.lookingAt()) {
            return false;
        }
        String name = Objects.requireNonNullElse(date.group(2), date.group(3)).toUpperCase(Locale.ROOT);
        first = 0;
        for (Month month : Month.values()) {
            first = month.name().startsWith(name) ? month.getValue() : first;
        }
        second = Integer.parseInt(Objects.requireNonNullElse(date.group(1), date.group(4)));
        year = Integer.parseInt(date.group(5));
        at = from + date.end();
        mark = NAMED;
        yearFirst = true;
        shortYear = false;
        return true;
    }

    private boolean readClock(boolean needsSeconds) {
        long digits = end - at < Long.BYTES ? -1 : digitsIn(Words.get(bytes, at), ISO_CLOCK);
        int hour = pair(digits, 0);
        int minute = pair(digits, 3);
        int seconds = pair(digits, 6);
        boolean hasSeconds = true;
        if (digits >= 0) {
            at += Long.BYTES;
        } else {
            int hourStart = at;
            hour = number(2);
            iso &= at - hourStart == 2;
            minute = skip(':') ? twoDigits() : -1;
            hasSeconds = skip(':');
            seconds = hasSeconds ? twoDigits() : 0;
        }
        long nanos = 0;
        if (hasSeconds && skip('.')) {
            int start = at;
            nanos = number(9);
            nanoDigits = at - start;
            nanos *= NANOS_OF_DIGIT[nanoDigits];
        }
        int half =
                at + 3 == end && peek() == ' ' && (bytes[at + 2] | 32) == 'm' ? "ap".indexOf(bytes[at + 1] | 32) : -1;
        if (half >= 0) {
            hour = hour < 1 || hour > 12 ? -1 : hour % 12 + 12 * half;
            at = end;
            iso = false;
        }
        hasClock = true;
        nanoOfDay = ((hour * 60L + minute) * 60 + seconds) * 1_000_000_000 + nanos;
        return (hasSeconds || half >= 0 || !needsSeconds)
                && (hour | minute | seconds | nanos) >= 0
                && hour < 24
                && minute < 60
                && seconds < 60;
    }

    private boolean readOffset() {
        int sign = peek() == '-' ? -1 : 1;
        if (skip('Z')) {
            offset = 0;
        } else if (skip('+') || skip('-')) {
            int hours = twoDigits();
            int minutes = skip(':') || at < end ? twoDigits() : 0;
            offset = sign * (hours * 3600 + minutes * 60);
            return (hours | minutes) >= 0 && minutes < 60 && Math.abs(offset) <= 18 * 3600;
        }
        return true;
    }

    private int peek() {
        return at < end ? bytes[at] : -1;
    }

    private boolean skip(int wanted) {
        boolean found = peek() == wanted;
        at += found ? 1 : 0;
        return found;
    }

    private int twoDigits() {
        if (at + 1 >= end || !isDigit(bytes[at]) || !isDigit(bytes[at + 1])) {
            return -1;
        }
        at += 2;
        return 10 * (bytes[at - 2] - '0') + bytes[at - 1] - '0';
    }

    /** Of at most so many digits, up to nine; -1 if there is none. */
    private int number(int most) {
        long word = Words.getPadded(bytes, at);
        int count = Math.min(Words.leadingDigits(word), Math.min(most, end - at));
        int value = Words.parseDigits(word, count);
        at += count;
        if (count == Long.BYTES && most > count && at < end && isDigit(bytes[at])) {
            value = 10 * value + bytes[at++] - '0';
        }
        return count == 0 ? -1 : value;
    }

    private static boolean isDigit(byte character) {
        return character >= '0' && character <= '9';
    }

    boolean exists(boolean dayFirst) {
        int month = dayFirst ? second : first;
        int day = dayFirst ? first : second;
        return mark == 0
                || (year > 0
                        && month >= 1
                        && month <= 12
                        && day >= 1
                        && (day <= 28 || day <= Month.of(month).length(Year.isLeap(year))));
    }

    boolean orderMatters() {
        return !yearFirst && first != second;
    }

    long epochDay(boolean dayFirst) {
        return LocalDate.of(year, dayFirst ? second : first, dayFirst ? first : second)
                .toEpochDay();
    }

    /** Nanoseconds since 1970 fit 64 bits only within these years. */
    boolean fitsNanos() {
        return mark == 0 || (year >= 1678 && year <= 2261);
    }

    long nanoOfDay() {
        return nanoOfDay;
    }

    /** A date, a time, a local date and time, or an instant. */
    Object value(boolean dayFirst) {
        LocalTime time = LocalTime.ofNanoOfDay(nanoOfDay);
        if (mark == 0) {
            return time;
        }
        LocalDate date = LocalDate.ofEpochDay(epochDay(dayFirst));
        return !hasClock
                ? date
                : offset == NO_OFFSET
                        ? date.atTime(time)
                        : date.atTime(time).toInstant(ZoneOffset.ofTotalSeconds(offset));
    }
}

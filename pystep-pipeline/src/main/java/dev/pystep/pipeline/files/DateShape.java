package dev.pystep.pipeline.files;

import java.time.DateTimeException;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds out whether a column of text holds dates, times or timestamps that can be read in just one way. */
final class DateShape {
    private static final String CLOCK =
            "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:\\.(?<fraction>\\d{1,9}))?)?";
    private static final Pattern TIME = Pattern.compile(CLOCK);
    private static final Pattern DATE = Pattern.compile("(?<a>\\d{4}|\\d\\d?)(?<mark>[-/.])(?<b>\\d\\d?)\\k<mark>"
            + "(?<c>\\d{4}|\\d\\d?)(?:[T ]" + CLOCK + "(?<offset>Z|[+-]\\d\\d(?::?\\d\\d)?)?)?");

    private final Matcher time = TIME.matcher("");
    private final Matcher date = DATE.matcher("");
    /** What all values have in common but their digits. */
    private @Nullable Form form;

    private boolean dayFirst = true;
    private boolean monthFirst = true;
    private boolean orderMatters;
    private boolean nanoseconds;

    private record Form(
            String mark,
            boolean yearFirst,
            boolean clock,
            @Nullable ZoneOffset offset) {}

    /** False once the column cannot be of one such type. */
    boolean add(String text) {
        if (!date.reset(text).matches()) {
            // Without seconds it may as well be a score or a duration.
            return time.reset(text).matches()
                    && time.group("second") != null
                    && addClock(time)
                    && addForm(new Form("", true, true, null));
        }
        boolean yearFirst = date.group("a").length() == 4;
        int a = Integer.parseInt(date.group("a"));
        int b = Integer.parseInt(date.group("b"));
        int c = Integer.parseInt(date.group("c"));
        if (yearFirst == (date.group("c").length() == 4) || (date.group("hour") != null && !addClock(date))) {
            return false;
        }
        // 2024.1.5 is more often a version than a date.
        if (yearFirst && date.group("mark").equals(".") && date.end("c") < "2024.01.05".length()) {
            return false;
        }
        dayFirst &= !yearFirst && exists(c, b, a);
        monthFirst &= yearFirst ? exists(a, b, c) : exists(c, a, b);
        orderMatters |= !yearFirst && a != b;
        try {
            ZoneOffset offset = date.group("offset") == null ? null : ZoneOffset.of(date.group("offset"));
            return (dayFirst || monthFirst)
                    && addForm(new Form(date.group("mark"), yearFirst, date.group("hour") != null, offset));
        } catch (DateTimeException e) {
            return false;
        }
    }

    private static boolean exists(int year, int month, int day) {
        return year > 0
                && month >= 1
                && month <= 12
                && YearMonth.of(year, month).isValidDay(day);
    }

    private boolean addClock(Matcher clock) {
        nanoseconds |= Objects.requireNonNullElse(clock.group("fraction"), "").length() > 6;
        return Integer.parseInt(clock.group("hour")) < 24
                && Integer.parseInt(clock.group("minute")) < 60
                && Integer.parseInt(Objects.requireNonNullElse(clock.group("second"), "0")) < 60;
    }

    private boolean addForm(Form next) {
        form = form == null ? next : form;
        return form.equals(next);
    }

    boolean hasTwoReadings() {
        return dayFirst && monthFirst && orderMatters;
    }

    /** The offset that all values have, if any. */
    @Nullable
    ZoneOffset offset() {
        return form == null ? null : form.offset;
    }

    /** The SQL that converts the column's text. */
    String convert(String column) {
        Form found = Objects.requireNonNull(form);
        String unit = nanoseconds ? "_ns" : "";
        if (found.mark.isEmpty()) {
            return "cast(" + column + " as time" + unit + ")";
        }
        String order = found.yearFirst ? "\\1-\\2-\\3" : dayFirst ? "\\3-\\2-\\1" : "\\3-\\1-\\2";
        String iso = found.yearFirst && found.mark.equals("-")
                ? column
                : "regexp_replace(" + column + ", '^(\\d+)\\D(\\d+)\\D(\\d+)', '" + order + "')";
        String type = !found.clock ? "date" : (found.offset == null ? "timestamp" : "timestamptz") + unit;
        return "cast(" + iso + " as " + type + ")";
    }
}

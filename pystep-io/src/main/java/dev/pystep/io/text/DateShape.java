package dev.pystep.io.text;

import dev.pystep.io.DateFormat;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.TypeParser;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Finds out whether a column of text holds dates, times or timestamps that can be read in just one way. */
final class DateShape {
    /** What all of a column's values must have in common. */
    private record Form(byte mark, boolean yearFirst, boolean shortYear, boolean hasClock, int offset) {}

    private final DateTimeParser parser = new DateTimeParser();

    /** A sheet knows no difference between a day and its midnight. */
    private final boolean mixesClocks;

    private @Nullable Form form;
    private boolean dayFirst = true;
    private boolean monthFirst = true;
    private boolean orderMatters;
    private boolean anyClock;
    private boolean nanoseconds;
    private boolean fitsNanos = true;
    private boolean iso = true;

    DateShape(boolean mixesClocks) {
        this.mixesClocks = mixesClocks;
    }

    DateShape copy() {
        DateShape copy = new DateShape(mixesClocks);
        copy.form = form;
        copy.dayFirst = dayFirst;
        copy.monthFirst = monthFirst;
        copy.orderMatters = orderMatters;
        copy.anyClock = anyClock;
        copy.nanoseconds = nanoseconds;
        copy.fitsNanos = fitsNanos;
        copy.iso = iso;
        return copy;
    }

    List<@Nullable Object> state() {
        return Arrays.asList(form, dayFirst, monthFirst, orderMatters, anyClock, nanoseconds, fitsNanos, iso);
    }

    /** False once the column cannot be of one such type. */
    boolean add(byte[] bytes, int from, int to) {
        if (!parser.read(bytes, from, to)) {
            return false;
        }
        dayFirst = dayFirst && !parser.yearFirst && parser.exists(true);
        monthFirst = monthFirst && parser.exists(false);
        orderMatters |= parser.orderMatters();
        anyClock |= parser.hasClock;
        nanoseconds |= parser.nanoDigits > 6;
        fitsNanos &= parser.fitsNanos();
        iso &= parser.iso;
        boolean hasClock = parser.hasClock && !mixesClocks;
        if (form == null) {
            form = new Form(parser.mark, parser.yearFirst, parser.shortYear, hasClock, parser.offset);
        }
        return (dayFirst || monthFirst)
                && form.mark == parser.mark
                && form.yearFirst == parser.yearFirst
                && form.shortYear == parser.shortYear
                && form.hasClock == hasClock
                && form.offset == parser.offset;
    }

    boolean areIso() {
        return iso;
    }

    /** Why the column stays text, as the end of a sentence. */
    Optional<String> doubt() {
        if (form != null && form.shortYear) {
            return Optional.of("its dates have no century: set `date_format`");
        }
        return dayFirst && monthFirst && orderMatters
                ? Optional.of("its dates can be read day first or month first: set `date_format`")
                : Optional.empty();
    }

    /** Of a column that has a value. */
    Kind kind() {
        Form common = Objects.requireNonNull(form);
        if (!anyClock || common.mark == 0) {
            return anyClock ? Kind.TIME : Kind.DATE;
        }
        return common.offset == DateTimeParser.NO_OFFSET ? Kind.TIMESTAMP : Kind.INSTANT;
    }

    /** How the dates are written, unless that is ISO 8601 or has the month's name. */
    Optional<DateFormat> format() {
        if (form == null || "-/.".indexOf(form.mark) < 0 || (form.yearFirst && form.mark == '-')) {
            return Optional.empty();
        }
        String order = form.yearFirst ? "%Y %m %d" : dayFirst ? "%d %m %Y" : "%m %d %Y";
        return Optional.of(new DateFormat(order.replace(' ', (char) form.mark)));
    }

    /** Null if no type holds all the values. */
    @Nullable
    CellType type(String name) {
        if (form == null || (nanoseconds && !fitsNanos)) {
            return null;
        }
        String type = kind() == Kind.INSTANT ? "timestamptz" : kind().name().toLowerCase(Locale.ROOT);
        String zone = kind() == Kind.INSTANT && form.offset != 0
                ? ZoneOffset.ofTotalSeconds(form.offset).getId()
                : "UTC";
        Field field = TypeParser.parse(name, type + (nanoseconds ? "_ns" : ""), zone);
        return new CellType(field, '.', false, dayFirst ? CellType.Order.DAY_FIRST : CellType.Order.MONTH_FIRST, null);
    }
}

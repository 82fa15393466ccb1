package dev.pystep.pipeline.files;

import dev.pystep.internal.types.TypeParser;
import java.time.ZoneOffset;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Finds out whether a column of text holds dates, times or timestamps that can be read in just one way. */
final class DateShape {
    private final Moment moment = new Moment();
    /** A sheet knows no difference between a day and its midnight. */
    private final boolean mixesClocks;
    /** What all values have in common but their digits; -1 before the first. */
    private long form = -1;

    private boolean dayFirst = true;
    private boolean monthFirst = true;
    private boolean orderMatters;
    private boolean anyClock;
    private boolean nanoseconds;
    private boolean fitsNanos = true;

    DateShape(boolean mixesClocks) {
        this.mixesClocks = mixesClocks;
    }

    /** False once the column cannot be of one such type. */
    boolean add(byte[] bytes, int from, int to) {
        if (!moment.read(bytes, from, to)) {
            return false;
        }
        dayFirst = dayFirst && !moment.yearFirst && moment.exists(true);
        monthFirst = monthFirst && moment.exists(false);
        orderMatters |= moment.orderMatters();
        anyClock |= moment.hasClock;
        nanoseconds |= moment.nanoDigits > 6;
        long next = (long) moment.offset << 16
                | moment.mark << 8
                | (moment.yearFirst ? 4 : 0)
                | (moment.shortYear ? 2 : 0)
                | (moment.hasClock && !mixesClocks ? 1 : 0);
        form = form == -1 ? next : form;
        fitsNanos &= moment.fitsNanos();
        return form == next && (dayFirst || monthFirst);
    }

    /** Why the column stays text, as the end of a sentence. */
    Optional<String> doubt() {
        if (moment.shortYear) {
            return Optional.of("its dates have no century: set `date_format`");
        }
        return dayFirst && monthFirst && orderMatters
                ? Optional.of("its dates can be read day first or month first: set `date_format`")
                : Optional.empty();
    }

    /** Null if no type holds all the values. */
    @Nullable
    CellType type(String name) {
        if (nanoseconds && !fitsNanos) {
            return null;
        }
        boolean zoned = moment.offset != Moment.NO_OFFSET;
        String type = moment.mark == 0 ? "time" : zoned ? "timestamptz" : "timestamp";
        String zone = zoned && moment.offset != 0
                ? ZoneOffset.ofTotalSeconds(moment.offset).getId()
                : "UTC";
        Field field = TypeParser.parse(name, anyClock ? type + (nanoseconds ? "_ns" : "") : "date", zone);
        return new CellType(field, '.', false, dayFirst ? CellType.Order.DAY_FIRST : CellType.Order.MONTH_FIRST, null);
    }
}

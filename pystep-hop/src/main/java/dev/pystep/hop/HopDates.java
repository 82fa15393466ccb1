package dev.pystep.hop;

import dev.pystep.PystepException;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Date;

/**
 * Before 1900, Hop's dates follow the Julian calendar where it held, and know no local mean time. Python's do the opposite, so an
 * old date keeps its day and time, and not its instant.
 */
@SuppressWarnings("JavaUtilDate") // Hop's own.
final class HopDates {
    private static final Instant AGREED = Instant.parse("1900-01-03T00:00:00Z");

    private HopDates() {}

    static Instant instantOf(Date value, String field) {
        Timestamp stamp = value instanceof Timestamp exact ? exact : new Timestamp(value.getTime());
        if (stamp.getTime() >= AGREED.toEpochMilli()) {
            return stamp.toInstant();
        }
        try {
            LocalDateTime clock = stamp.toLocalDateTime();
            if (Timestamp.valueOf(clock).equals(stamp)) {
                return clock.atZone(ZoneId.systemDefault()).toInstant();
            }
        } catch (DateTimeException e) {
            // Such as the Julian 29 February 1500.
        }
        throw missing(field, stamp, "Python");
    }

    static Timestamp stampOf(Instant instant, String field) {
        if (!instant.isBefore(AGREED)) {
            return Timestamp.from(instant);
        }
        LocalDateTime clock = LocalDateTime.ofInstant(instant, ZoneId.systemDefault());
        Timestamp stamp = Timestamp.valueOf(clock);
        if (!stamp.toLocalDateTime().equals(clock)) {
            throw missing(field, clock, "Hop");
        }
        return stamp;
    }

    private static PystepException missing(String field, Object day, String whose) {
        return new PystepException(
                PystepException.Code.DATA,
                "The field '" + field + "' has the value " + day + ", which " + whose + "'s calendar lacks");
    }
}

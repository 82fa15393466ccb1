package dev.pystep.io.text;

import java.time.LocalDate;

/** Dates, times and durations as SQL writes them. */
final class TimeText {
    private static final long NANOS = 1_000_000_000;
    private static final long DAY = 86_400;

    private TimeText() {}

    /** Databases mark a date without an end by the largest value of its type. */
    static boolean putInfinity(long ticks, long largest, ByteBuilder out) {
        if (Math.abs(ticks) == largest) {
            out.put(ticks < 0 ? "-infinity" : "infinity");
        }
        return Math.abs(ticks) == largest;
    }

    static void putDate(long epochDay, ByteBuilder out) {
        LocalDate day = LocalDate.ofEpochDay(epochDay);
        int year = day.getYear();
        out.putDigits(year > 0 ? year : 1 - year, 4).put('-');
        out.putDigits(day.getMonthValue(), 2).put('-').putDigits(day.getDayOfMonth(), 2);
        if (year <= 0) {
            out.put(" (BC)");
        }
    }

    /** A time of day, or a duration, which may be negative and have more than 23 hours. */
    static void putClock(long ticks, long nanosPerTick, ByteBuilder out) {
        long perSecond = NANOS / nanosPerTick;
        long seconds = Math.abs(ticks / perSecond);
        if (ticks < 0) {
            out.put('-');
        }
        out.putDigits(seconds / 3600, 2)
                .put(':')
                .putDigits(seconds / 60 % 60, 2)
                .put(':')
                .putDigits(seconds % 60, 2);
        out.putFraction(Math.abs(ticks % perSecond) * nanosPerTick, 9, 0);
    }

    static void putTimestamp(long ticks, long nanosPerTick, ByteBuilder out) {
        long perDay = DAY * NANOS / nanosPerTick;
        putDate(Math.floorDiv(ticks, perDay), out);
        putClock(Math.floorMod(ticks, perDay), nanosPerTick, out.put(' '));
    }
}

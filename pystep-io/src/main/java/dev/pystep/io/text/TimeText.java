package dev.pystep.io.text;

import dev.pystep.io.Words;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;

/** Dates, times and durations as SQL writes them. */
final class TimeText {
    private static final long NANOS = 1_000_000_000;
    private static final long DAY = 86_400;

    /** Digits are set into these forms. */
    private static final long DATE = Words.get("0000-00-".getBytes(StandardCharsets.US_ASCII), 0);

    private static final long CLOCK = Words.get("00:00:00".getBytes(StandardCharsets.US_ASCII), 0);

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
        int number = year > 0 ? year : 1 - year;
        if (number >= 10_000) {
            out.putLong(number / 10_000);
        }
        long digits = ByteBuilder.digitsOf(number % 10_000 * 10_000 + day.getMonthValue() * 100 + day.getDayOfMonth());
        out.putWord(DATE | (digits & 0xFFFF_FFFFL) | (digits >>> 32 & 0xFFFF) << 40, 8)
                .putWord(DATE | digits >>> 48, 2);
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
        long hours = seconds / 3600;
        if (hours >= 100) {
            out.putLong(hours / 100);
        }
        long digits =
                ByteBuilder.digitsOf((int) (hours % 100 * 1_000_000 + seconds / 60 % 60 * 10_000 + seconds % 60 * 100));
        out.putWord(CLOCK | (digits & 0xFFFF) | (digits >>> 16 & 0xFFFF) << 24 | (digits >>> 32) << 48, 8);
        out.putFraction(Math.abs(ticks % perSecond) * nanosPerTick, 9, 0);
    }

    static void putTimestamp(long ticks, long nanosPerTick, ByteBuilder out) {
        long perDay = DAY * NANOS / nanosPerTick;
        putDate(Math.floorDiv(ticks, perDay), out);
        putClock(Math.floorMod(ticks, perDay), nanosPerTick, out.put(' '));
    }
}

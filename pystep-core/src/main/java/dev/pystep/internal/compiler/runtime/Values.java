package dev.pystep.internal.compiler.runtime;

import static dev.pystep.internal.compiler.runtime.Fallback.unless;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Truth, equality and order. */
public final class Values {
    private Values() {}

    @Python("bool")
    public static boolean truth(Void none) {
        return false;
    }

    @Python("bool")
    public static boolean truth(boolean value) {
        return value;
    }

    @Python("bool")
    public static boolean truth(long value) {
        return value != 0;
    }

    @Python("bool")
    public static boolean truth(double value) {
        return value != 0;
    }

    @Python("bool")
    public static boolean truth(@Nullable Object value) {
        return value instanceof String text
                ? !text.isEmpty()
                : value instanceof List<?> items
                        ? !items.isEmpty()
                        : value instanceof Number number
                                ? number.doubleValue() != 0
                                : value != null && !value.equals(false);
    }

    @Python("not")
    public static boolean not(boolean value) {
        return !value;
    }

    @Python("any")
    public static boolean any(boolean sofar, @Nullable Object value) {
        return sofar || truth(value);
    }

    @Python("all")
    public static boolean all(boolean sofar, @Nullable Object value) {
        return sofar && truth(value);
    }

    /** The second is None, True or False. */
    @Python("is")
    public static boolean is(@Nullable Object value, @Nullable Object unique) {
        return Objects.equals(value, unique);
    }

    @Python("isinstance")
    public static boolean isInstance(@Nullable Object value, String classes) {
        return value instanceof Boolean
                ? classes.contains("bool") || classes.contains("int")
                : value instanceof Long
                        ? classes.contains("int")
                        : value instanceof Double
                                ? classes.contains("float")
                                : value instanceof String && classes.contains("str");
    }

    @Python("==")
    public static boolean equal(long a, long b) {
        return a == b;
    }

    @Python("==")
    public static boolean equal(double a, double b) {
        return a == b;
    }

    @Python("==")
    public static boolean equal(long a, double b) {
        return compare(a, b) == 0;
    }

    @Python("==")
    public static boolean equal(double a, long b) {
        return compare(a, b) == 0;
    }

    /** Never two numbers. */
    @Python("==")
    public static boolean equal(@Nullable Object a, @Nullable Object b) {
        return Objects.equals(a, b);
    }

    /** For `in`, which takes a NaN to equal itself if it is the same object. */
    @Python("among")
    public static boolean among(@Nullable Object a, @Nullable Object b) {
        unless(!(a instanceof Double number && number.isNaN()));
        return Objects.equals(ConstantTable.normal(a), ConstantTable.normal(b));
    }

    /** Below, at or above zero; NaN if the two have no order. */
    @Python("compare")
    public static double compare(long a, long b) {
        return Long.compare(a, b);
    }

    @Python("compare")
    public static double compare(double a, double b) {
        return a < b ? -1 : a > b ? 1 : a == b ? 0 : Double.NaN;
    }

    @Python("compare")
    public static double compare(long a, double b) {
        unless(Numbers.isExactAsFloat(a));
        return compare((double) a, b);
    }

    @Python("compare")
    public static double compare(double a, long b) {
        return -compare(b, a);
    }

    @Python("compare")
    public static double compare(String a, String b) {
        return a.compareTo(b);
    }

    @Python("compare")
    public static double compare(LocalDate a, LocalDate b) {
        return a.compareTo(b);
    }

    @Python("compare")
    public static double compare(LocalDateTime a, LocalDateTime b) {
        return a.compareTo(b);
    }

    @Python("<0")
    public static boolean isBelow(double order) {
        return order < 0;
    }

    @Python("<=0")
    public static boolean isAtMost(double order) {
        return order <= 0;
    }

    @Python(">0")
    public static boolean isAbove(double order) {
        return order > 0;
    }

    @Python(">=0")
    public static boolean isAtLeast(double order) {
        return order >= 0;
    }

    /** Of a range, or of a list's places. */
    @Python("index")
    public static long index(long value) {
        return value;
    }

    @Python("within")
    public static boolean within(long at, long end, long step) {
        unless(step != 0);
        return step > 0 ? at < end : at > end;
    }
}

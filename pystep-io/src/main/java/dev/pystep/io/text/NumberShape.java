package dev.pystep.io.text;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the one type that holds every number of a column with all its digits. */
public final class NumberShape {
    private static final int MAX_DIGITS = 38;
    /** A double gives back any number of so many digits. */
    public static final int SAFE_DIGITS = 15;

    private static final int MAX_LENGTH = 1000;

    /** Which Java, wanting two digits, prints as 4.9E-324. */
    private static final BigDecimal SMALLEST = new BigDecimal("5e-324");

    private boolean whole = true;
    private boolean fitsLong = true;
    private boolean fitsDouble = true;
    private boolean finite = true;
    private int digits;
    private int scale;

    /** Takes a number as JSON writes it, or with nothing before the point. Says whether a double holds it. */
    public boolean add(String number) {
        int point = number.indexOf('.');
        boolean exponent = number.indexOf('e') >= 0 || number.indexOf('E') >= 0;
        whole &= point < 0 && !exponent;
        if (number.length() <= SAFE_DIGITS && !exponent) {
            addShort(
                    (point < 0 ? number.length() : point) - (number.charAt(0) == '-' ? 1 : 0),
                    point < 0 ? 0 : number.length() - point - 1);
            return true;
        }
        BigDecimal exact = parse(number);
        boolean survives = exact != null && survivesDouble(number, exact);
        fitsDouble &= survives;
        fitsLong &= exact != null && whole && exact.unscaledValue().bitLength() < Long.SIZE;
        digits = Math.max(digits, exact == null ? MAX_LENGTH : exact.precision() - exact.scale());
        scale = Math.max(scale, exact == null ? 0 : exact.scale());
        return survives;
    }

    /** A number of at most {@link #SAFE_DIGITS} digits, with so many before and after the point. */
    public void addShort(int before, int after) {
        whole &= after == 0;
        digits = Math.max(digits, before);
        scale = Math.max(scale, after);
    }

    /** Whether {@link #addShort} would change nothing. */
    boolean covers(int before, int after) {
        return before <= digits && after <= scale && (!whole || after <= 0);
    }

    /** Takes in the numbers of another part of the column. */
    public void merge(NumberShape other) {
        whole &= other.whole;
        fitsLong &= other.fitsLong;
        fitsDouble &= other.fitsDouble;
        finite &= other.finite;
        digits = Math.max(digits, other.digits);
        scale = Math.max(scale, other.scale);
    }

    NumberShape copy() {
        NumberShape copy = new NumberShape();
        copy.whole = whole;
        copy.fitsLong = fitsLong;
        copy.fitsDouble = fitsDouble;
        copy.finite = finite;
        copy.digits = digits;
        copy.scale = scale;
        return copy;
    }

    List<Object> state() {
        return List.of(whole, fitsLong, fitsDouble, finite, digits, scale);
    }

    boolean isWhole() {
        return whole;
    }

    /** Notes a NaN or an infinity. */
    public void addNonFinite() {
        whole = false;
        finite = false;
    }

    /** The type, in words that SQL has too; null if only text holds them all. */
    public @Nullable String type() {
        if (whole && fitsLong) {
            return "bigint";
        }
        if (!whole && fitsDouble) {
            return "double";
        }
        return decimalType();
    }

    public @Nullable String decimalType() {
        return finite && (long) digits + scale <= MAX_DIGITS ? "decimal(" + MAX_DIGITS + "," + scale + ")" : null;
    }

    public static boolean survivesDouble(String number) {
        BigDecimal exact = parse(number);
        return exact != null && survivesDouble(number, exact);
    }

    private static boolean survivesDouble(String number, BigDecimal exact) {
        double nearest = NumberInput.parseDouble(number, true);
        if (Double.isInfinite(nearest)) {
            return false;
        }
        BigDecimal shortest = new BigDecimal(shortest(nearest));
        return shortest.compareTo(exact) == 0 || exact.abs().compareTo(SMALLEST) == 0;
    }

    /** Not Double.toString, which in Java 17 is not always the shortest. */
    public static String shortest(double number) {
        return NumberOutput.toString(number, true);
    }

    /** Null for a number too long or too large to be worth the arithmetic. */
    private static @Nullable BigDecimal parse(String number) {
        try {
            BigDecimal exact = number.length() > MAX_LENGTH ? null : new BigDecimal(number);
            return exact == null || Math.abs((long) exact.scale()) > MAX_LENGTH ? null : exact;
        } catch (NumberFormatException e) {
            return null;
        }
    }
}

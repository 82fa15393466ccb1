package dev.pystep.internal.compiler.runtime;

import static dev.pystep.internal.compiler.runtime.Fallback.unless;

import java.math.BigDecimal;
import java.math.RoundingMode;

/** Arithmetic. An int is one of 64 bits, and falls back where Python's would grow. */
public final class Numbers {
    private Numbers() {}

    static boolean isExactAsFloat(long value) {
        return value >= -(1L << 53) && value <= 1L << 53;
    }

    @Python("+")
    public static long add(long a, long b) {
        long sum = a + b;
        unless(((a ^ sum) & (b ^ sum)) >= 0);
        return sum;
    }

    @Python("-")
    public static long subtract(long a, long b) {
        long rest = a - b;
        unless(((a ^ b) & (a ^ rest)) >= 0);
        return rest;
    }

    @Python("*")
    public static long multiply(long a, long b) {
        long low = a * b;
        unless(Math.multiplyHigh(a, b) == low >> 63);
        return low;
    }

    @Python("/")
    public static double divide(long a, long b) {
        unless(isExactAsFloat(a) && isExactAsFloat(b));
        return divide((double) a, (double) b);
    }

    @Python("//")
    public static long floorDivide(long a, long b) {
        unless(b != 0 && (b != -1 || a != Long.MIN_VALUE));
        return Math.floorDiv(a, b);
    }

    @Python("%")
    public static long modulo(long a, long b) {
        unless(b != 0);
        return Math.floorMod(a, b);
    }

    @Python("**")
    public static long power(long base, long exponent) {
        unless(exponent >= 0 && exponent < 64);
        long result = 1;
        for (int i = 0; i < exponent; i++) {
            result = multiply(result, base);
        }
        return result;
    }

    /** Not of floats, which Python adds with more care since 3.12. */
    @Python("sum")
    public static long sum(long sofar, long value) {
        return add(sofar, value);
    }

    @Python(value = "+", widens = true)
    public static double add(double a, double b) {
        return a + b;
    }

    @Python(value = "-", widens = true)
    public static double subtract(double a, double b) {
        return a - b;
    }

    @Python(value = "*", widens = true)
    public static double multiply(double a, double b) {
        return a * b;
    }

    @Python(value = "/", widens = true)
    public static double divide(double a, double b) {
        unless(b != 0);
        return a / b;
    }

    @Python(value = "%", widens = true)
    public static double modulo(double a, double b) {
        double rest = remainder(a, b);
        return rest == 0 ? Math.copySign(0, b) : (b < 0) == (rest < 0) ? rest : rest + b;
    }

    @Python(value = "//", widens = true)
    public static double floorDivide(double a, double b) {
        double rest = remainder(a, b);
        double quotient = (a - rest) / b - (rest != 0 && (b < 0) != (rest < 0) ? 1 : 0);
        double floor = Math.floor(quotient);
        return quotient == 0 ? Math.copySign(0, a / b) : quotient - floor > 0.5 ? floor + 1 : floor;
    }

    @Python(value = "math.fmod", widens = true)
    public static double remainder(double a, double b) {
        unless(b != 0 && Double.isFinite(a) && Double.isFinite(b));
        return a % b;
    }

    @Python("-")
    public static long negate(long value) {
        return subtract(0, value);
    }

    @Python("-")
    public static double negate(double value) {
        return -value;
    }

    @Python("+")
    public static long plus(long value) {
        return value;
    }

    @Python("+")
    public static double plus(double value) {
        return value;
    }

    @Python("abs")
    public static long abs(long value) {
        return value < 0 ? negate(value) : value;
    }

    @Python("abs")
    public static double abs(double value) {
        return Math.abs(value);
    }

    @Python("&")
    public static long and(long a, long b) {
        return a & b;
    }

    @Python("|")
    public static long or(long a, long b) {
        return a | b;
    }

    @Python("^")
    public static long xor(long a, long b) {
        return a ^ b;
    }

    @Python("&")
    public static boolean and(boolean a, boolean b) {
        return a && b;
    }

    @Python("|")
    public static boolean or(boolean a, boolean b) {
        return a || b;
    }

    @Python("^")
    public static boolean xor(boolean a, boolean b) {
        return a != b;
    }

    @Python("<<")
    public static long shiftLeft(long value, long bits) {
        unless(bits >= 0 && bits < 63);
        return multiply(value, 1L << bits);
    }

    @Python(">>")
    public static long shiftRight(long value, long bits) {
        unless(bits >= 0);
        return value >> Math.min(bits, 63);
    }

    @Python("int")
    public static long toInt(long value) {
        return value;
    }

    @Python("int")
    public static long toInt(double value) {
        unless(Math.abs(value) < 0x1p63);
        return (long) value;
    }

    @Python("int")
    public static long toInt(String text) {
        String digits = Strings.strip(text, " ");
        unless(digits.length() <= 18 && isDigits(digits, afterSign(digits), digits.length()));
        return Long.parseLong(digits);
    }

    @Python(value = "float", widens = true)
    public static double toFloat(double value) {
        return value;
    }

    @Python("float")
    public static double toFloat(String text) {
        String number = Strings.strip(text, " ");
        int start = afterSign(number);
        int point = number.indexOf('.');
        int end = number.length();
        unless(end < 100
                && (point < 0
                        ? isDigits(number, start, end)
                        : isDigits(number, start, point) && isDigits(number, point + 1, end)));
        return Double.parseDouble(number);
    }

    private static int afterSign(String text) {
        return text.startsWith("-") || text.startsWith("+") ? 1 : 0;
    }

    private static boolean isDigits(String text, int from, int to) {
        int at = from;
        while (at < to && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
            at++;
        }
        return at == to && to > from;
    }

    @Python("round")
    public static long round(long value) {
        return value;
    }

    @Python("round")
    public static long round(double value) {
        return toInt(Math.rint(value));
    }

    @Python("round")
    public static long round(long value, long places) {
        unless(places >= 0);
        return value;
    }

    /** To the even digit, judged by the float's exact value. */
    @Python("round")
    public static double round(double value, long places) {
        unless(Double.isFinite(value) && places >= -15 && places <= 15);
        double scale = (double) power(10, Math.abs(places));
        double scaled = value * scale;
        double whole = Math.rint(scaled);
        // Far enough from a tie that the product's own rounding cannot matter.
        if (places >= 0 && Math.abs(scaled) < 1e12 && Math.abs(scaled - whole) < 0.49) {
            return whole / scale;
        }
        double rounded = Double.parseDouble(new BigDecimal(value)
                .setScale((int) places, RoundingMode.HALF_EVEN)
                .toString());
        unless(Double.isFinite(rounded));
        return Math.copySign(rounded, value);
    }

    @Python("math.floor")
    public static long floor(long value) {
        return value;
    }

    @Python("math.floor")
    public static long floor(double value) {
        return toInt(Math.floor(value));
    }

    @Python("math.ceil")
    public static long ceil(long value) {
        return value;
    }

    @Python("math.ceil")
    public static long ceil(double value) {
        return toInt(Math.ceil(value));
    }

    @Python("math.trunc")
    public static long trunc(long value) {
        return value;
    }

    @Python("math.trunc")
    public static long trunc(double value) {
        return toInt(value);
    }

    @Python(value = "math.sqrt", widens = true)
    public static double sqrt(double value) {
        unless(value >= 0);
        return Math.sqrt(value);
    }

    @Python(value = "math.fabs", widens = true)
    public static double fabs(double value) {
        return Math.abs(value);
    }

    @Python(value = "math.copysign", widens = true)
    public static double copySign(double value, double sign) {
        unless(!Double.isNaN(sign));
        return Math.copySign(value, sign);
    }

    @Python(value = "math.isnan", widens = true)
    public static boolean isNan(double value) {
        return Double.isNaN(value);
    }

    @Python(value = "math.isinf", widens = true)
    public static boolean isInfinite(double value) {
        return Double.isInfinite(value);
    }

    @Python(value = "math.isfinite", widens = true)
    public static boolean isFinite(double value) {
        return Double.isFinite(value);
    }

    @Python("math.gcd")
    public static long gcd(long a, long b) {
        return b == 0 ? abs(a) : gcd(b, a % b);
    }

    @Python(".is_integer()")
    public static boolean isInteger(double value) {
        return Double.isFinite(value) && value == Math.rint(value);
    }
}

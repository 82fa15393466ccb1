package dev.pystep.internal.compiler.runtime;

import static dev.pystep.internal.compiler.runtime.Fallback.unless;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** {@code str()} and {@code format()}. The front end has taken each format apart. */
public final class Formats {
    private Formats() {}

    @Python("str")
    public static String str(Void none) {
        return "None";
    }

    @Python("str")
    public static String str(boolean value) {
        return value ? "True" : "False";
    }

    @Python("str")
    public static String str(long value) {
        return Long.toString(value);
    }

    @Python("str")
    public static String str(String text) {
        return text;
    }

    /** The shortest digits that give the float back, which Java 17's own {@code toString} does not always find. */
    @Python("str")
    public static String str(double value) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        // Among the smallest floats Java's rule asks for a second digit.
        unless(value == 0 || Math.abs(value) >= Double.MIN_NORMAL);
        String digits = NumberOutput.toString(value, true);
        int mark = digits.indexOf('E');
        if (mark < 0) {
            return digits;
        }
        int exponent = Integer.parseInt(digits.substring(mark + 1));
        if (exponent >= -4 && exponent < 16) {
            String plain = new BigDecimal(digits).stripTrailingZeros().toPlainString();
            return plain.contains(".") ? plain : plain + ".0";
        }
        return Strings.withoutEnd(digits.substring(0, mark), ".0")
                + (exponent < 0 ? "e-" : "e+")
                + Strings.zeroFill(Integer.toString(Math.abs(exponent)), 2);
    }

    @Python("format")
    public static String format(
            String text,
            String fill,
            String align,
            long width,
            String sign,
            String grouping,
            long places,
            String kind) {
        unless(sign.isEmpty() && grouping.isEmpty() && !align.equals("=") && "s".contains(kind));
        return padded(
                "", places < 0 ? text : Strings.slice(text, 0, places), fill, align.isEmpty() ? "<" : align, width);
    }

    @Python("format")
    public static String format(
            long value, String fill, String align, long width, String sign, String grouping, long places, String kind) {
        if (kind.equals("f") || kind.equals("%")) {
            return format((double) value, fill, align, width, sign, grouping, places, kind);
        }
        unless(places < 0 && !kind.equals("s") && (grouping.isEmpty() || !kind.equals("x")));
        String digits = Long.toString(Numbers.abs(value), kind.equals("x") ? 16 : 10);
        return padded(signOf(value < 0, sign), grouped(digits, grouping), fill, align, width);
    }

    @Python("format")
    public static String format(
            double value,
            String fill,
            String align,
            long width,
            String sign,
            String grouping,
            long places,
            String kind) {
        double number = Math.abs(kind.equals("%") ? 100 * value : value);
        boolean isFixed = kind.equals("f") || kind.equals("%");
        unless(Double.isFinite(number) && (isFixed || (kind.isEmpty() && places < 0)));
        String digits = isFixed
                ? new BigDecimal(number)
                        .setScale(places < 0 ? 6 : (int) places, RoundingMode.HALF_EVEN)
                        .toPlainString()
                : str(number);
        unless(grouping.isEmpty() || !digits.contains("e"));
        return padded(
                signOf(Math.copySign(1, value) < 0, sign),
                grouped(digits, grouping) + (kind.equals("%") ? "%" : ""),
                fill,
                align,
                width);
    }

    private static String signOf(boolean negative, String sign) {
        return negative ? "-" : sign.replace("-", "");
    }

    private static String grouped(String digits, String mark) {
        StringBuilder text = new StringBuilder(digits);
        for (int at = (digits.contains(".") ? digits.indexOf('.') : digits.length()) - 3; at > 0; at -= 3) {
            text.insert(at, mark);
        }
        return text.toString();
    }

    private static String padded(String sign, String body, String fill, String align, long width) {
        String padding = Strings.padding(sign + body, width, fill);
        return switch (align) {
            case "<" -> sign + body + padding;
            case "=" -> sign + padding + body;
            case "^" ->
                padding.substring(0, padding.length() / 2) + sign + body + padding.substring(padding.length() / 2);
            default -> padding + sign + body;
        };
    }
}

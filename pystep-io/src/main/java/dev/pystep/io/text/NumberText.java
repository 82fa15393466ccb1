package dev.pystep.io.text;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;

/** Floats as Python prints them: with the fewest digits that give the same value back. */
final class NumberText {
    private static final double MILLION = 1e6;

    private NumberText() {}

    static void put(double value, ByteBuilder out) {
        double size = Math.abs(value);
        long millionths = (long) (size * MILLION + 0.5);
        // Most numbers in files have few places. With at most 15 digits, no shorter text can give the same double.
        if (size >= 1e-4 && size < 1e9 && millionths / MILLION == size) {
            if (value < 0) {
                out.put('-');
            }
            out.putDigits(millionths / 1_000_000, 1).putFraction(millionths % 1_000_000, 6, 1);
        } else {
            put(NumberOutput.toString(value, true), out);
        }
    }

    static void put(float value, ByteBuilder out) {
        put(NumberOutput.toString(value, true), out);
    }

    /** Java has the same digits, but other words, and an exponent from 1e7 up and below 1e-3. */
    private static void put(String inJava, ByteBuilder out) {
        int mark = inJava.indexOf('E');
        if (mark < 0) {
            char last = inJava.charAt(inJava.length() - 1);
            out.put(last == 'N' ? "nan" : last == 'y' ? inJava.replace("Infinity", "inf") : inJava);
            return;
        }
        int exponent = Integer.parseInt(inJava, mark + 1, inJava.length(), 10);
        if (exponent >= -4 && exponent < 16) {
            BigDecimal plain = new BigDecimal(inJava).stripTrailingZeros();
            out.put(plain.setScale(Math.max(1, plain.scale())).toPlainString());
        } else {
            out.put(inJava.substring(0, inJava.startsWith(".0E", mark - 2) ? mark - 2 : mark));
            out.put('e').put(exponent < 0 ? '-' : '+').putDigits(Math.abs(exponent), 2);
        }
    }
}

package dev.pystep.internal.compiler.runtime;

import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;

/** One field of a batch, in the parts that a worker would get. A value that Java and Python might see apart falls back. */
public final class Input {
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    private final ValueType type;
    private final int width;

    // Plain arrays, since the JVM runs code that reads buffers very slowly until it has optimised it.
    private final byte[] validity;
    private final long[] numbers;
    private final int[] offsets;

    /** Has the text or the booleans, from {@link #first} on. */
    private final byte[] bytes;

    private final int first;

    /** Text must have its offsets. */
    public Input(ValueType type, List<ByteBuffer> parts) {
        this.type = type;
        width = type.layout().width();
        Layout.Form form = type.layout().form();
        ByteBuffer values = parts.get(1).duplicate().order(ByteOrder.LITTLE_ENDIAN);
        validity = bytesOf(parts.get(0));
        numbers = form == Layout.Form.FIXED ? numbersOf(values, width) : new long[0];
        offsets = form == Layout.Form.BYTES ? Parts.integersOf(values) : new int[0];
        ByteBuffer last = parts.get(parts.size() - 1);
        bytes = last.array();
        first = last.arrayOffset();
    }

    private static byte[] bytesOf(ByteBuffer part) {
        byte[] copy = new byte[part.remaining()];
        part.get(0, copy);
        return copy;
    }

    private static long[] numbersOf(ByteBuffer values, int width) {
        long[] numbers = new long[values.remaining() / width];
        if (width == Long.BYTES) {
            values.asLongBuffer().get(numbers);
            return numbers;
        }
        for (int row = 0; row < numbers.length; row++) {
            numbers[row] =
                    width == 4 ? values.getInt(4 * row) : width == 2 ? values.getShort(2 * row) : values.get(row);
        }
        return numbers;
    }

    public boolean isNull(int row) {
        return validity.length > 0 && ((validity[row >> 3] >> (row & 7)) & 1) == 0;
    }

    public boolean boolAt(int row) {
        return ((bytes[first + (row >> 3)] >> (row & 7)) & 1) != 0;
    }

    public long intAt(int row) {
        return numbers[row];
    }

    public double floatAt(int row) {
        return width == 8 ? Double.longBitsToDouble(numbers[row]) : Float.intBitsToFloat((int) numbers[row]);
    }

    /** Without surrogates, each char is one of Python's characters. */
    public String strAt(int row) {
        int start = offsets[row];
        int length = offsets[row + 1] - start;
        Fallback.unless(length <= Strings.MOST_CHARACTERS);
        String value = new String(bytes, first + start, length, StandardCharsets.UTF_8);
        // U+FFFD stands for bytes that are not valid. For most text neither test has to look at a character.
        Fallback.unless(value.indexOf('\uFFFD') < 0 && value.codePointCount(0, value.length()) == value.length());
        return value;
    }

    public LocalDate dateAt(int row) {
        return day(intAt(row));
    }

    private static LocalDate day(long days) {
        Fallback.unless(days >= FIRST_DAY && days <= LAST_DAY);
        return LocalDate.ofEpochDay(days);
    }

    public LocalDateTime datetimeAt(int row) {
        long ticksADay = 86_400_000_000_000L / type.nanos();
        long nanos = Math.floorMod(intAt(row), ticksADay) * type.nanos();
        Fallback.unless(nanos % 1000 == 0);
        return day(Math.floorDiv(intAt(row), ticksADay)).atTime(LocalTime.ofNanoOfDay(nanos));
    }
}

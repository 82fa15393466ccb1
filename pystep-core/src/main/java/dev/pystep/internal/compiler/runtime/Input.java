package dev.pystep.internal.compiler.runtime;

import dev.pystep.spi.columns.Parts;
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
    private final boolean hasNulls;
    private final ByteBuffer validity;
    private final ByteBuffer values;
    private final ByteBuffer text;

    /** Text must have its offsets. */
    public Input(ValueType type, List<ByteBuffer> parts) {
        this.type = type;
        width = type.layout().width();
        validity = parts.get(0);
        hasNulls = validity.hasRemaining();
        values = parts.get(1).duplicate().order(ByteOrder.LITTLE_ENDIAN);
        text = parts.get(parts.size() - 1);
    }

    public boolean isNull(int row) {
        return hasNulls && !Parts.bit(validity, row);
    }

    public boolean boolAt(int row) {
        return Parts.bit(values, row);
    }

    public long intAt(int row) {
        return width == 8
                ? values.getLong(8 * row)
                : width == 4 ? values.getInt(4 * row) : width == 2 ? values.getShort(2 * row) : values.get(row);
    }

    public double floatAt(int row) {
        return width == 8 ? values.getDouble(8 * row) : values.getFloat(4 * row);
    }

    /** Without surrogates, each char is one of Python's characters. */
    public String strAt(int row) {
        int start = values.getInt(4 * row);
        int length = values.getInt(4 * row + 4) - start;
        Fallback.unless(length <= Strings.MOST_CHARACTERS);
        String value = new String(text.array(), text.arrayOffset() + start, length, StandardCharsets.UTF_8);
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

package dev.pystep.internal.compiler.runtime;

import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Makes the parts of a flat column. It converts as the worker's type table does, and leaves all that is in doubt to that. */
public final class ColumnSink implements Sink {
    private final ValueType type;
    private final Kind kind;
    private final int width;
    private final boolean isText;
    private final int mostCharacters;

    /** The bits of each value that is not text. */
    private long[] numbers = {};

    private int[] offsets = {0};
    private boolean[] nulls = {};
    private boolean anyNull;
    private byte[] text = {};

    public ColumnSink(ValueType type) {
        this.type = type;
        kind = type.kind();
        isText = type.layout().form() == Layout.Form.BYTES;
        width = type.layout().width();
        mostCharacters = Objects.requireNonNullElse(type.length(), Integer.MAX_VALUE);
    }

    public ValueType type() {
        return type;
    }

    public static boolean takes(ValueType type) {
        return type.children().isEmpty() && type.kind() != Kind.OPAQUE && type.kind() != Kind.STRUCT;
    }

    @Override
    public void reserve(int results) {
        if (isText) {
            offsets = Arrays.copyOf(offsets, results + 1);
        } else {
            numbers = Arrays.copyOf(numbers, results);
        }
        nulls = Arrays.copyOf(nulls, results);
    }

    @Override
    public long textBytes(int results) {
        return isText ? offsets[results] : 0;
    }

    @Override
    public void putNull(int at) {
        anyNull = nulls[at] = true;
        if (isText) {
            offsets[at + 1] = offsets[at];
        }
    }

    @Override
    public void putAbsent(int at) {
        putNull(at);
    }

    @Override
    public void put(int at, boolean value) {
        if (kind == Kind.BOOLEAN) {
            putBits(at, value ? 1 : 0);
        } else {
            put(at, asText(Formats.str(value)));
        }
    }

    @Override
    public void put(int at, long value) {
        switch (kind) {
            case SIGNED -> {
                Fallback.unless(value >> (8 * width - 1) == value >> 63);
                putBits(at, value);
            }
            case FLOAT -> {
                Fallback.unless(Numbers.isExactAsFloat(value) && (width == 8 || (long) (float) value == value));
                put(at, (double) value);
            }
            case DECIMAL -> putDecimal(at, BigDecimal.valueOf(value));
            default -> put(at, asText(Formats.str(value)));
        }
    }

    @Override
    public void put(int at, double value) {
        if (kind == Kind.FLOAT) {
            Fallback.unless(width == 8 || Float.isFinite((float) value));
            putBits(at, width == 8 ? Double.doubleToRawLongBits(value) : Float.floatToRawIntBits((float) value));
        } else if (kind == Kind.SIGNED) {
            Fallback.unless(value == Math.rint(value) && Math.abs(value) < 0x1p53);
            put(at, (long) value);
        } else if (kind == Kind.DECIMAL) {
            Fallback.unless(Double.isFinite(value));
            putDecimal(at, new BigDecimal(Formats.str(value)));
        } else {
            put(at, asText(Formats.str(value)));
        }
    }

    private void putDecimal(int at, BigDecimal value) {
        BigDecimal rounded = value.setScale(type.decimal().getScale(), RoundingMode.HALF_UP);
        Fallback.unless(width == 16
                && rounded.precision() <= Math.min(18, type.decimal().getPrecision()));
        putBits(at, rounded.unscaledValue().longValue());
    }

    private String asText(String value) {
        Fallback.unless(kind == Kind.STRING);
        return value;
    }

    @Override
    public void put(int at, String value) {
        Fallback.unless(kind == Kind.STRING && value.length() <= mostCharacters);
        byte[] bytes = value.getBytes(StandardCharsets.UTF_8);
        int start = offsets[at];
        if (bytes.length > text.length - start) {
            text = Arrays.copyOf(text, Math.max(Math.max(2 * text.length, 16 * nulls.length), start + bytes.length));
        }
        System.arraycopy(bytes, 0, text, start, bytes.length);
        offsets[at + 1] = start + bytes.length;
        nulls[at] = false;
    }

    @Override
    public void put(int at, LocalDate value) {
        if (kind == Kind.DATE && width == 4) {
            putBits(at, value.toEpochDay());
        } else {
            put(at, asText(Dates.iso(value)));
        }
    }

    @Override
    public void put(int at, LocalDateTime value) {
        if (kind == Kind.TIMESTAMP && type.nanos() == 1000) {
            putBits(at, 1_000_000 * value.toEpochSecond(ZoneOffset.UTC) + value.get(ChronoField.MICRO_OF_SECOND));
        } else {
            put(at, asText(Dates.iso(value)));
        }
    }

    private void putBits(int at, long bits) {
        numbers[at] = bits;
        nulls[at] = false;
    }

    /** Of the first so many results. */
    public List<ByteBuffer> parts(int results) {
        ByteBuffer validity = anyNull ? Parts.bitmap(results, at -> !nulls[at]) : Parts.EMPTY;
        if (kind == Kind.BOOLEAN) {
            return List.of(validity, Parts.bitmap(results, at -> numbers[at] != 0));
        }
        if (isText) {
            return List.of(validity, Parts.of(offsets, results + 1), ByteBuffer.wrap(text, 0, offsets[results]));
        }
        ByteBuffer values = Parts.allocate(width * results);
        if (width == Long.BYTES) {
            values.asLongBuffer().put(numbers, 0, results);
        } else {
            narrowOrWiden(results, values);
        }
        return List.of(validity, values);
    }

    /** Writes each number in the width of its type. For a type wider than a long, it is sign-extended. */
    private void narrowOrWiden(int results, ByteBuffer values) {
        for (int at = 0; at < results; at++) {
            for (int place = 0; place < width; place++) {
                values.put(width * at + place, (byte) (numbers[at] >> Math.min(Byte.SIZE * place, Long.SIZE - 1)));
            }
        }
    }
}

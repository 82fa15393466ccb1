package dev.pystep.spi.columns;

import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Writes Java objects as the parts of a column. For single rows, where making vectors would cost more than the call. */
public final class ObjectWriter {
    private ObjectWriter() {}

    /** Throws {@link IllegalArgumentException} if a value is of the wrong class, or does not fit exactly. */
    public static void write(List<?> values, ValueType type, List<ByteBuffer> parts) {
        try {
            writeColumn(values, type, parts);
        } catch (ClassCastException | ArithmeticException | DateTimeException | CharacterCodingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static void writeColumn(List<?> values, ValueType type, List<ByteBuffer> parts)
            throws CharacterCodingException {
        int count = values.size();
        parts.add(values.contains(null) ? Parts.bitmap(count, at -> values.get(at) != null) : Parts.EMPTY);
        switch (type.kind() == Kind.OPAQUE ? Layout.Form.OTHER : type.layout().form()) {
            case BITS -> parts.add(Parts.bitmap(count, at -> values.get(at) != null && (Boolean) values.get(at)));
            case FIXED -> {
                int width = type.layout().width();
                ByteBuffer data = Parts.allocate(width * count);
                for (int at = 0; at < count; at++) {
                    if (values.get(at) != null) {
                        putFixed(values.get(at), type, data.position(width * at));
                    }
                }
                parts.add(data.rewind());
            }
            case BYTES -> writeBytes(values, type, parts);
            case LIST, FIXED_LIST -> writeLists(values, type, parts);
            case STRUCT -> writeStructs(values, type, parts);
            case OTHER -> {}
        }
    }

    private static void putFixed(Object value, ValueType type, ByteBuffer data) {
        int width = type.layout().width();
        switch (type.kind()) {
            case FLOAT -> {
                double number = ((Number) value).doubleValue();
                boolean floating = value instanceof Double || value instanceof Float;
                require(floating || new BigDecimal(number).compareTo(exactly(value)) == 0);
                require(width == 8 || (float) number == number || Double.isNaN(number));
                var unused = width == 8 ? data.putDouble(number) : data.putFloat((float) number);
            }
            case SIGNED, UNSIGNED -> {
                if (value instanceof Long whole && width == 8 && (whole >= 0 || type.kind() == Kind.SIGNED)) {
                    data.putLong(whole);
                } else {
                    putInteger(exactly(value).toBigIntegerExact(), type, data);
                }
            }
            case DECIMAL -> {
                BigDecimal scaled = exactly(value).setScale(type.decimal().getScale());
                require(scaled.precision() <= type.decimal().getPrecision());
                putInteger(scaled.unscaledValue(), type, data);
            }
            case BINARY -> {
                require(((byte[]) value).length == width);
                data.put((byte[]) value);
            }
            case UUID ->
                data.putLong(Long.reverseBytes(((UUID) value).getMostSignificantBits()))
                        .putLong(Long.reverseBytes(((UUID) value).getLeastSignificantBits()));
            case DATE -> {
                long days = ((LocalDate) value).toEpochDay();
                putInteger(BigInteger.valueOf(width == 4 ? days : Math.multiplyExact(days, 86_400_000)), type, data);
            }
            default -> {
                Duration span = sinceZero(value, type.kind());
                BigInteger[] ticks = BigInteger.valueOf(span.toSeconds())
                        .multiply(BigInteger.valueOf(1_000_000_000))
                        .add(BigInteger.valueOf(span.toNanosPart()))
                        .divideAndRemainder(BigInteger.valueOf(type.nanos()));
                require(ticks[1].signum() == 0);
                putInteger(ticks[0], type, data);
            }
        }
    }

    private static Duration sinceZero(Object value, Kind kind) {
        return switch (kind) {
            case TIME -> Duration.ofNanos(((LocalTime) value).toNanoOfDay());
            case TIMESTAMP -> sinceZero(((LocalDateTime) value).toInstant(ZoneOffset.UTC), Kind.INSTANT);
            case INSTANT -> Duration.between(Instant.EPOCH, Instant.from((TemporalAccessor) value));
            default -> (Duration) value;
        };
    }

    private static BigDecimal exactly(Object value) {
        return value instanceof Long || value instanceof Integer
                ? BigDecimal.valueOf(((Number) value).longValue())
                : new BigDecimal(((Number) value).toString());
    }

    private static void putInteger(BigInteger value, ValueType type, ByteBuffer data) {
        int width = type.layout().width();
        boolean unsigned = type.kind() == Kind.UNSIGNED;
        require(unsigned ? value.signum() >= 0 && value.bitLength() <= 8 * width : value.bitLength() < 8 * width);
        byte[] bigEndian = value.toByteArray();
        for (int i = 1; i <= width; i++) {
            data.put(i <= bigEndian.length ? bigEndian[bigEndian.length - i] : (byte) (value.signum() >> 1));
        }
    }

    private static void writeBytes(List<?> values, ValueType type, List<ByteBuffer> parts)
            throws CharacterCodingException {
        ByteBuffer offsets = Parts.allocate(4 * (values.size() + 1)).putInt(0);
        ByteArrayOutputStream data = new ByteArrayOutputStream();
        for (Object value : values) {
            if (value != null && type.kind() == Kind.BINARY) {
                data.writeBytes((byte[]) value);
            } else if (value != null) {
                // Unlike getBytes(), the encoder refuses a lone surrogate.
                ByteBuffer text = StandardCharsets.UTF_8.newEncoder().encode(CharBuffer.wrap((CharSequence) value));
                data.write(text.array(), text.arrayOffset(), text.limit());
            }
            offsets.putInt(data.size());
        }
        parts.add(offsets.rewind());
        parts.add(ByteBuffer.wrap(data.toByteArray()));
    }

    private static void writeLists(List<?> values, ValueType type, List<ByteBuffer> parts)
            throws CharacterCodingException {
        ByteBuffer offsets = Parts.allocate(4 * (values.size() + 1)).putInt(0);
        List<Object> items = new ArrayList<>();
        for (Object value : values) {
            if (value != null) {
                items.addAll(type.kind() == Kind.MAP ? ((Map<?, ?>) value).entrySet() : (List<?>) value);
            }
            offsets.putInt(items.size());
        }
        parts.add(offsets.rewind());
        if (type.kind() == Kind.MAP) {
            parts.add(Parts.EMPTY);
            writeColumn(
                    mapped(items, item -> ((Map.Entry<?, ?>) item).getKey()),
                    type.members().get(0),
                    parts);
            writeColumn(
                    mapped(items, item -> ((Map.Entry<?, ?>) item).getValue()),
                    type.members().get(1),
                    parts);
        } else {
            writeColumn(items, type.children().get(0), parts);
        }
    }

    private static void writeStructs(List<?> values, ValueType type, List<ByteBuffer> parts)
            throws CharacterCodingException {
        List<String> names =
                type.children().stream().map(child -> child.field().getName()).toList();
        for (Object value : values) {
            require(value == null || names.containsAll(((Map<?, ?>) value).keySet()));
        }
        for (ValueType child : type.children()) {
            writeColumn(
                    mapped(
                            values,
                            value -> ((Map<?, ?>) value).get(child.field().getName())),
                    child,
                    parts);
        }
    }

    private interface Member {
        @Nullable
        Object of(Object value);
    }

    private static List<Object> mapped(List<?> values, Member member) {
        List<Object> members = new ArrayList<>(values.size());
        values.forEach(value -> members.add(value == null ? null : member.of(value)));
        return members;
    }

    private static void require(boolean fits) {
        if (!fits) {
            throw new IllegalArgumentException("the value would change");
        }
    }
}

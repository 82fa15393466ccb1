package dev.pystep.spi.columns;

import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;

/** Reads the parts of a column as Java objects: the way back of {@link ObjectWriter}. */
public final class ObjectReader {
    private ObjectReader() {}

    public static List<Object> read(Iterator<ByteBuffer> parts, ValueType type, int count) {
        ByteBuffer validity = parts.next();
        if (type.kind() == Kind.OPAQUE) {
            return Collections.nCopies(count, null);
        }
        IntFunction<Object> valueAt = valuesOf(parts, type, count);
        List<Object> values = new ArrayList<>(count);
        for (int at = 0; at < count; at++) {
            values.add(validity.hasRemaining() && !Parts.bit(validity, at) ? null : valueAt.apply(at));
        }
        return values;
    }

    private static IntFunction<Object> valuesOf(Iterator<ByteBuffer> parts, ValueType type, int count) {
        if (type.layout().form() == Layout.Form.STRUCT) {
            Map<String, List<Object>> columns = new LinkedHashMap<>();
            type.children().forEach(child -> columns.put(child.field().getName(), read(parts, child, count)));
            return at -> {
                Map<String, Object> struct = new LinkedHashMap<>();
                columns.forEach((name, column) -> struct.put(name, column.get(at)));
                return struct;
            };
        }
        ByteBuffer part = parts.next();
        return switch (type.layout().form()) {
            case BITS -> at -> Parts.bit(part, at);
            case FIXED -> at -> fixed(part, at * type.layout().width(), type);
            case BYTES -> bytes(part, parts.next(), type);
            default -> {
                List<Object> items = read(parts, type.children().get(0), part.getInt(4 * count));
                yield at -> group(items.subList(part.getInt(4 * at), part.getInt(4 * at + 4)), type);
            }
        };
    }

    private static Object group(List<Object> items, ValueType type) {
        if (type.kind() == Kind.LIST) {
            return new ArrayList<>(items);
        }
        Map<Object, Object> map = new LinkedHashMap<>();
        for (Object entry : items) {
            Iterator<?> pair = ((Map<?, ?>) entry).values().iterator();
            map.put(pair.next(), pair.next());
        }
        return map;
    }

    private static IntFunction<Object> bytes(ByteBuffer offsets, ByteBuffer data, ValueType type) {
        if (!offsets.hasRemaining()) {
            String[] texts = new String(slice(data, 0, data.remaining()), StandardCharsets.UTF_8).split("\0", -1);
            return at -> texts[at];
        }
        return at -> {
            int start = offsets.getInt(4 * at);
            byte[] bytes = slice(data, start, offsets.getInt(4 * at + 4) - start);
            return type.kind() == Kind.BINARY ? bytes : new String(bytes, StandardCharsets.UTF_8);
        };
    }

    private static byte[] slice(ByteBuffer data, int start, int length) {
        byte[] bytes = new byte[length];
        data.get(start, bytes);
        return bytes;
    }

    private static Object fixed(ByteBuffer data, int at, ValueType type) {
        int width = type.layout().width();
        return switch (type.kind()) {
            case FLOAT -> width == 8 ? data.getDouble(at) : data.getFloat(at);
            case BINARY -> slice(data, at, width);
            case UUID -> new UUID(Long.reverseBytes(data.getLong(at)), Long.reverseBytes(data.getLong(at + 8)));
            case DECIMAL ->
                new BigDecimal(
                        new BigInteger(bigEndian(data, at, width)),
                        type.decimal().getScale());
            case UNSIGNED -> {
                BigInteger value = new BigInteger(1, bigEndian(data, at, width));
                yield value.bitLength() < Long.SIZE ? (Object) value.longValue() : value;
            }
            default -> counted(new BigInteger(bigEndian(data, at, width)).longValue(), type);
        };
    }

    private static byte[] bigEndian(ByteBuffer data, int at, int width) {
        byte[] bytes = new byte[width];
        for (int i = 0; i < width; i++) {
            bytes[i] = data.get(at + width - 1 - i);
        }
        return bytes;
    }

    private static Object counted(long count, ValueType type) {
        if (type.kind() == Kind.SIGNED) {
            return count;
        }
        if (type.kind() == Kind.DATE) {
            return LocalDate.ofEpochDay(type.layout().width() == 4 ? count : Math.floorDiv(count, 86_400_000));
        }
        Duration span = Duration.ofNanos(type.nanos()).multipliedBy(count);
        return switch (type.kind()) {
            case TIME -> LocalTime.MIDNIGHT.plus(span);
            case TIMESTAMP -> LocalDateTime.ofInstant(Instant.EPOCH.plus(span), ZoneOffset.UTC);
            case INSTANT -> Instant.EPOCH.plus(span);
            default -> span;
        };
    }
}

package dev.pystep.io.text;

import dev.pystep.io.DateFormat;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** Writes the values of one vector as text or as JSON. A value that would not stay exact throws {@link IllegalArgumentException}. */
public final class ValueWriter {
    private static final byte[] TRUE = "true".getBytes(StandardCharsets.US_ASCII);
    private static final byte[] FALSE = "false".getBytes(StandardCharsets.US_ASCII);

    private final FieldVector vector;
    private final ValueType type;
    private final Kind kind;
    private final int width;
    private final long nanos;
    private final byte[] validity;
    private final ByteBuffer values;
    private final byte[] text;
    private final List<ValueWriter> children;

    /** For a struct, each member's name as JSON, with its colon. */
    private final List<byte[]> keys;

    public ValueWriter(FieldVector vector) {
        this.vector = vector;
        type = storedType(vector.getField());
        kind = type.kind();
        width = type.layout().width();
        boolean hasUnit = kind == Kind.TIME || kind == Kind.DURATION || kind == Kind.TIMESTAMP || kind == Kind.INSTANT;
        nanos = hasUnit ? type.nanos() : 0;
        int rows = vector.getValueCount();
        List<ArrowBuf> buffers = kind == Kind.OPAQUE ? List.of() : vector.getFieldBuffers();
        validity = buffers.isEmpty() ? new byte[0] : bytesOf(buffers.get(0), (rows + 7) / 8);
        values = buffers.size() < 2 ? Parts.EMPTY : Vectors.view(buffers.get(1));
        text = buffers.size() < 3 || rows == 0 ? new byte[0] : bytesOf(buffers.get(2), offset(rows));
        children = vector.getChildrenFromFields().stream().map(ValueWriter::new).toList();
        keys = children.stream()
                .map(child -> JsonText.key(child.vector.getName()))
                .toList();
    }

    /** An extension type that pystep does not know is written as the type that stores it. */
    private static ValueType storedType(Field field) {
        ValueType type = ValueType.of(field);
        return type.kind() != Kind.OPAQUE
                ? type
                : ValueType.of(new Field(field.getName(), FieldType.nullable(field.getType()), field.getChildren()));
    }

    private static byte[] bytesOf(ArrowBuf buffer, int length) {
        byte[] bytes = new byte[length];
        buffer.getBytes(0, bytes);
        return bytes;
    }

    public ValueType type() {
        return type;
    }

    /** Of a struct's members, or of a list's items. */
    public List<ValueWriter> children() {
        return children;
    }

    public boolean isNull(int row) {
        return kind == Kind.OPAQUE ? vector.isNull(row) : (validity[row >> 3] & (1 << (row & 7))) == 0;
    }

    /** Of a vector of text or bytes: all its values, one after another. */
    public byte[] bytes() {
        return text;
    }

    /** Where a row's bytes or items start, and so where those of the row before it end. */
    public int offset(int row) {
        return type.layout().form() == Layout.Form.FIXED_LIST ? row * width : (int) Vectors.offset(values, width, row);
    }

    /** Of a vector of integers, or of dates and times in their own unit. */
    public long integer(int row) {
        return switch (width) {
            case 8 -> values.getLong(8 * row);
            case 4 -> values.getInt(4 * row);
            case 2 -> values.getShort(2 * row);
            default -> values.get(row);
        };
    }

    /** Of a vector of values that have a fixed width. */
    ByteBuffer values() {
        return values;
    }

    /** A value that is not null, without any quotes. A nested one is JSON. */
    public void putText(int row, ByteBuilder out) {
        switch (kind) {
            case STRING, JSON, NUMERIC -> out.put(text, offset(row), offset(row + 1));
            case SIGNED -> out.putLong(integer(row));
            case FLOAT -> putFloat(row, out);
            case BOOLEAN -> out.put(Parts.bit(values, row) ? TRUE : FALSE);
            case TIMESTAMP, INSTANT -> putTimestamp(integer(row), out);
            default -> putRareText(row, out);
        }
    }

    /** A date or a time in this format. One for dates alone also gives the date of a timestamp, and others get ISO 8601. */
    public void putTime(int row, DateFormat format, ByteBuilder out) {
        long perSecond = kind == Kind.DATE ? (width == 8 ? 1000 : 1) : 1_000_000_000 / nanos;
        long ticks = kind == Kind.DATE && width == 4 ? 86_400 * integer(row) : integer(row);
        Instant instant =
                Instant.ofEpochSecond(Math.floorDiv(ticks, perSecond), Math.floorMod(ticks, perSecond) * nanos);
        LocalDateTime local = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
        String formatsType = format.type().replace("_ns", "");
        if (formatsType.equals("date") && kind != Kind.TIME) {
            out.put(format.format(local.toLocalDate()));
            if (kind != Kind.DATE) {
                TimeText.putClock(local.toLocalTime().toNanoOfDay(), 1, out.put(' '));
                out.put(kind == Kind.INSTANT ? "+00" : "");
            }
        } else if (formatsType.equals(type.name().replaceFirst("_.*", ""))) {
            out.put(format.format(kind == Kind.INSTANT ? instant : kind == Kind.TIME ? local.toLocalTime() : local));
        } else {
            putText(row, out);
        }
    }

    private void putFloat(int row, ByteBuilder out) {
        if (width == 8) {
            NumberText.put(values.getDouble(8 * row), out);
        } else {
            NumberText.put(values.getFloat(4 * row), out);
        }
    }

    private void putTimestamp(long ticks, ByteBuilder out) {
        if (!TimeText.putInfinity(ticks, Long.MAX_VALUE, out)) {
            TimeText.putTimestamp(ticks, nanos, out);
            if (kind == Kind.INSTANT) {
                out.put("+00");
            }
        }
    }

    private void putRareText(int row, ByteBuilder out) {
        switch (kind) {
            case DATE -> {
                if (width == 8 || !TimeText.putInfinity(integer(row), Integer.MAX_VALUE, out)) {
                    TimeText.putDate(width == 8 ? Math.floorDiv(integer(row), 86_400_000L) : integer(row), out);
                }
            }
            case TIME, DURATION -> TimeText.putClock(integer(row), nanos, out);
            case UNSIGNED -> out.put(Long.toUnsignedString(integer(row) & (-1L >>> (64 - 8 * width))));
            case DECIMAL -> out.put(((BigDecimal) vector.getObject(row)).toPlainString());
            case UUID -> {
                long high = Long.reverseBytes(values.getLong(16 * row));
                out.put(new UUID(high, Long.reverseBytes(values.getLong(16 * row + 8))).toString());
            }
            case LIST, STRUCT, MAP -> putJson(row, out);
            case BINARY -> throw new IllegalArgumentException("holds bytes. `drop` the field, or write Parquet");
            default -> out.put(String.valueOf(vector.getObject(row)));
        }
    }

    /** Any value, null too, on one line. */
    public void putJson(int row, ByteBuilder out) {
        if (isNull(row)) {
            out.put("null");
            return;
        }
        switch (kind) {
            case STRING, NUMERIC -> JsonText.putString(text, offset(row), offset(row + 1), out);
            case SIGNED, UNSIGNED, DECIMAL, BOOLEAN -> putText(row, out);
            case FLOAT -> {
                double value = width == 8 ? values.getDouble(8 * row) : values.getFloat(4 * row);
                if (!Double.isFinite(value)) {
                    throw new IllegalArgumentException(
                            "holds " + value + ", which JSON cannot. Make it None in the script, or write Parquet");
                }
                putFloat(row, out);
            }
            case JSON -> JsonText.putOnOneLine(text, offset(row), offset(row + 1), out);
            case LIST, MAP -> putItems(row, out);
            case STRUCT -> putMembers(row, out);
            default -> putQuoted(row, out);
        }
    }

    private void putQuoted(int row, ByteBuilder out) {
        int start = out.length();
        putText(row, out);
        byte[] plain = Arrays.copyOfRange(out.array(), start, out.length());
        out.truncate(start);
        JsonText.putString(plain, 0, plain.length, out);
    }

    private void putItems(int row, ByteBuilder out) {
        ValueWriter items = children.get(0);
        out.put(kind == Kind.MAP ? '{' : '[');
        for (int first = offset(row), item = first; item < offset(row + 1); item++) {
            if (item > first) {
                out.put(',');
            }
            if (kind == Kind.MAP) {
                items.children.get(0).putQuoted(item, out);
                items.children.get(1).putJson(item, out.put(':'));
            } else {
                items.putJson(item, out);
            }
        }
        out.put(kind == Kind.MAP ? '}' : ']');
    }

    private void putMembers(int row, ByteBuilder out) {
        out.put('{');
        for (int member = 0; member < children.size(); member++) {
            if (member > 0) {
                out.put(',');
            }
            out.put(keys.get(member));
            children.get(member).putJson(row, out);
        }
        out.put('}');
    }
}

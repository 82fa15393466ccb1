package dev.pystep.io.parquet;

import org.apache.arrow.memory.util.Float16;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.parquet.format.Type;

/** Converts values from their physical type to the layout of an Arrow type of fixed width. */
final class ReadConversions {
    private static final int DECIMAL_BYTES = 16;

    private ReadConversions() {}

    /** Converts the first values into the scratch space, or returns them as they are if the layouts agree. */
    static Values convert(Values values, int count, Node leaf, ArrowType type, int width, Values scratch)
            throws ParquetException {
        Type physical = leaf.column().type();
        boolean isInteger = physical == Type.INT32 || physical == Type.INT64;
        // Files of one source may differ in their units, and are then read in the finer one.
        long scale = isInteger ? ArrowTypes.tick(leaf.field().getType()) / ArrowTypes.tick(type) : 1;
        boolean isDecimal = type instanceof ArrowType.Decimal;
        if (values.width == width && scale == 1 && !isDecimal) {
            return values;
        }
        byte[] out = scratch.allocate(width, count);
        try {
            if (isDecimal) {
                decimals(values, count, isInteger, out);
            } else if (isInteger) {
                integers(values, count, scale, width, out);
            } else if (physical == Type.INT96) {
                long tick = ArrowTypes.tick(type);
                for (int i = 0; i < count; i++) {
                    Bytes.putLong(out, i * width, Int96.read(values.data, values.start(i), tick));
                }
            } else if (type instanceof ArrowType.Interval) {
                intervals(values, count, out);
            } else {
                for (int i = 0; i < count; i++) {
                    Bytes.putInt(out, i * width, Float.floatToRawIntBits(Float16.toFloat((short) values.integer(i))));
                }
            }
        } catch (ArithmeticException e) {
            throw new ParquetException("it has a value that is too large for its type");
        }
        return scratch;
    }

    private static void integers(Values values, int count, long scale, int width, byte[] out) {
        for (int i = 0; i < count; i++) {
            Bytes.putLong(out, i * width, Math.multiplyExact(values.integer(i), scale));
        }
    }

    private static void decimals(Values values, int count, boolean isInteger, byte[] out) {
        for (int i = 0; i < count; i++) {
            long low = isInteger ? values.integer(i) : 0;
            long high = low >> 63;
            if (!isInteger) {
                // The bytes are a big-endian number in two's complement, of any length.
                int end = values.end(i);
                int at = values.start(i);
                low = at < end ? values.data[at] >> 7 : 0;
                high = low;
                for (; at < end; at++) {
                    high = Math.multiplyExact(high, 256) | low >>> 56;
                    low = low << 8 | (values.data[at] & 0xFF);
                }
            }
            Bytes.putLong(out, i * DECIMAL_BYTES, low);
            Bytes.putLong(out, i * DECIMAL_BYTES + Long.BYTES, high);
        }
    }

    /** Both have months and days, which Parquet follows with milliseconds and Arrow with nanoseconds. */
    private static void intervals(Values values, int count, byte[] out) {
        for (int i = 0; i < count; i++) {
            long millis = Integer.toUnsignedLong(Bytes.getInt(values.data, values.start(i) + 8));
            Bytes.putLong(out, 16 * i, Bytes.getLong(values.data, values.start(i)));
            Bytes.putLong(out, 16 * i + 8, millis * 1_000_000);
        }
    }
}

package dev.pystep.io.parquet;

import org.apache.arrow.memory.util.Float16;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.IntervalUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.parquet.format.Type;

/** Converts values from the layout of an Arrow type to a physical type. A failure's message follows the name of the field. */
final class WriteConversions {
    private static final long MILLIS_A_DAY = 86_400_000;
    private static final long NANOS_A_MILLI = 1_000_000;

    private WriteConversions() {}

    /** Whether values of this type and width differ from their form in the leaf's column. */
    static boolean isNeeded(ArrowType type, int width, Node leaf) {
        int stored = leaf.column().width();
        return type instanceof ArrowType.Decimal
                || (width != stored && stored != Values.VARIABLE)
                || ArrowTypes.tick(type) != ArrowTypes.tick(leaf.field().getType());
    }

    static void convert(Values values, ArrowType type, Node leaf, Values target) throws ParquetException {
        ColumnDescriptor column = leaf.column();
        boolean isInteger = column.type() == Type.INT32 || column.type() == Type.INT64;
        // Decimals are the only values of variable width that need converting, and a fixed width suits them too.
        int width = column.width() == Values.VARIABLE ? values.width : column.width();
        byte[] out = target.allocate(width, values.count);
        try {
            if (isInteger) {
                integers(values, type, leaf, target);
                return;
            }
            for (int i = 0; i < values.count; i++) {
                if (type instanceof ArrowType.Decimal) {
                    bigEndian(values, i, out, width);
                } else if (type instanceof ArrowType.Interval interval) {
                    interval(values, i, interval.getUnit(), out);
                } else if (type instanceof ArrowType.Timestamp) {
                    Int96.write(values.integer(i), ArrowTypes.tick(type), out, i * width);
                } else if (type instanceof ArrowType.FloatingPoint) {
                    Bytes.putInt(out, i * width, Float16.toFloat16(Float.intBitsToFloat((int) values.integer(i))));
                } else {
                    System.arraycopy(values.data, values.start(i), out, i * width, width);
                }
            }
        } catch (ArithmeticException e) {
            throw new ParquetException("holds a value that is too large for its type in Parquet. Write Arrow");
        }
    }

    private static void integers(Values values, ArrowType type, Node leaf, Values target) {
        boolean isUnsigned = type instanceof ArrowType.Int integer && !integer.getIsSigned();
        long mask = isUnsigned ? -1L >>> (Long.SIZE - Byte.SIZE * values.width) : -1;
        long scale = ArrowTypes.tick(type) / ArrowTypes.tick(leaf.field().getType());
        boolean isMillis = type instanceof ArrowType.Date date && date.getUnit() == DateUnit.MILLISECOND;
        for (int i = 0; i < values.count; i++) {
            // A decimal that is stored as an integer has all its digits in its lowest word.
            long value = values.width > Long.BYTES ? Bytes.getLong(values.data, values.start(i)) : values.integer(i);
            value = isMillis ? Math.floorDiv(value, MILLIS_A_DAY) : Math.multiplyExact(value & mask, scale);
            Bytes.putLong(
                    target.data, i * target.width, target.width == 4 && !isUnsigned ? Math.toIntExact(value) : value);
        }
    }

    private static void bigEndian(Values values, int index, byte[] out, int width) {
        int start = values.start(index);
        byte sign = (byte) (values.data[start + values.width - 1] >> 7);
        for (int i = 0; i < width; i++) {
            out[(index + 1) * width - 1 - i] = i < values.width ? values.data[start + i] : sign;
        }
    }

    private static void interval(Values values, int index, IntervalUnit unit, byte[] out) throws ParquetException {
        int at = values.start(index);
        int first = Bytes.getInt(values.data, at);
        int second = Bytes.getInt(values.data, at + 4);
        long nanos =
                switch (unit) {
                    case YEAR_MONTH -> 0;
                    case DAY_TIME -> second * NANOS_A_MILLI;
                    case MONTH_DAY_NANO -> Bytes.getLong(values.data, at + 8);
                };
        if (nanos % NANOS_A_MILLI != 0 || (nanos / NANOS_A_MILLI) >>> Integer.SIZE != 0) {
            throw new ParquetException(
                    "holds an interval whose time is negative, too long or finer than a millisecond. Write Arrow");
        }
        Bytes.putInt(out, 12 * index, unit == IntervalUnit.DAY_TIME ? 0 : first);
        Bytes.putInt(
                out,
                12 * index + 4,
                unit == IntervalUnit.DAY_TIME ? first : unit == IntervalUnit.YEAR_MONTH ? 0 : second);
        Bytes.putInt(out, 12 * index + 8, (int) (nanos / NANOS_A_MILLI));
    }
}

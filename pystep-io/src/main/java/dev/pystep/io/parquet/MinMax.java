package dev.pystep.io.parquet;

import dev.pystep.io.Utf8;
import java.math.BigInteger;
import java.util.Arrays;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** The least and the greatest value of a column chunk, in the order of its logical type. Readers skip row groups by them. */
final class MinMax {
    /** Longer values are cut short, and are then only bounds. */
    private static final int MOST_BYTES = 256;

    private enum Order {
        SIGNED,
        UNSIGNED,
        FLOAT,
        BYTES,
        DECIMAL,
        UNDEFINED
    }

    private final Order order;
    private final int width;

    /** Numbers are compared as signed keys. Turning a key back into its number is the same operation. */
    private final long flipAlways;

    private final long flipIfNegative;
    private long minKey = Long.MAX_VALUE;
    private long maxKey = Long.MIN_VALUE;
    private byte @Nullable [] min;
    private byte @Nullable [] max;

    MinMax(ColumnDescriptor column) throws ParquetException {
        order = orderOf(column);
        width = column.width();
        flipAlways = order == Order.UNSIGNED ? Long.MIN_VALUE : 0;
        flipIfNegative = order == Order.FLOAT ? Long.MAX_VALUE : 0;
    }

    private static Order orderOf(ColumnDescriptor column) throws ParquetException {
        ArrowType type = ArrowTypes.of(column);
        LogicalType logical = ArrowTypes.logicalType(column.element());
        if (column.type() == Type.INT96
                || type instanceof ArrowType.Interval
                || logical.isSetGEOMETRY()
                || logical.isSetGEOGRAPHY()) {
            return Order.UNDEFINED;
        }
        if (type instanceof ArrowType.FloatingPoint) {
            return Order.FLOAT;
        }
        if (column.type() == Type.BYTE_ARRAY || column.type() == Type.FIXED_LEN_BYTE_ARRAY) {
            return type instanceof ArrowType.Decimal ? Order.DECIMAL : Order.BYTES;
        }
        return type instanceof ArrowType.Int integer && !integer.getIsSigned() ? Order.UNSIGNED : Order.SIGNED;
    }

    void update(Values values) {
        if (values.count == 0 || order == Order.UNDEFINED) {
            return;
        }
        if (order == Order.BYTES || order == Order.DECIMAL) {
            updateBytes(values);
        } else {
            updateNumbers(values);
        }
    }

    private long key(long number) {
        return number ^ flipAlways ^ (number >> 63 & flipIfNegative);
    }

    private void updateNumbers(Values values) {
        long least = minKey;
        long most = maxKey;
        for (int i = 0; i < values.count; i++) {
            long key = key(values.integer(i));
            least = Math.min(least, key);
            most = Math.max(most, key);
        }
        minKey = least;
        maxKey = most;
    }

    private void updateBytes(Values values) {
        byte[] data = values.data;
        int least = 0;
        int most = 0;
        // The first word of a value mostly shows that it lies between the two, without a full comparison.
        long leastWord = firstWord(values, 0);
        long mostWord = leastWord;
        for (int i = 1; i < values.count; i++) {
            long word = firstWord(values, i);
            if (word <= leastWord
                    && compare(data, values.start(i), values.end(i), data, values.start(least), values.end(least))
                            < 0) {
                least = i;
                leastWord = word;
            }
            if (word >= mostWord
                    && compare(data, values.start(i), values.end(i), data, values.start(most), values.end(most)) > 0) {
                most = i;
                mostWord = word;
            }
        }
        if (min == null || compare(data, values.start(least), values.end(least), min, 0, min.length) < 0) {
            min = shortened(values, least);
        }
        if (max == null || compare(data, values.start(most), values.end(most), max, 0, max.length) > 0) {
            max = shortened(values, most);
        }
    }

    /** A number that is ordered as the value's first eight bytes are. It is the same for all decimals, whose bytes have a sign. */
    private long firstWord(Values values, int index) {
        int start = values.start(index);
        int length = values.end(index) - start;
        long word = Long.reverseBytes(Bytes.getLong(values.data, start));
        return order == Order.DECIMAL
                ? 0
                : (length < Long.BYTES ? word & ~(-1L >>> (8 * length)) : word) ^ Long.MIN_VALUE;
    }

    /** Keeps one byte more than is written, which shows that the value was longer. */
    private static byte[] shortened(Values values, int index) {
        int start = values.start(index);
        return Arrays.copyOfRange(values.data, start, Math.min(values.end(index), start + MOST_BYTES + 1));
    }

    private int compare(byte[] one, int from, int to, byte[] other, int otherFrom, int otherTo) {
        // Decimals in a chunk that pystep writes have one length, unless they were taken from a column of variable
        // width.
        if (order == Order.DECIMAL && (to - from != otherTo - otherFrom || to == from)) {
            return decimal(one, from, to).compareTo(decimal(other, otherFrom, otherTo));
        }
        return order == Order.DECIMAL && one[from] != other[otherFrom]
                ? one[from] - other[otherFrom]
                : Values.compare(one, from, to, other, otherFrom, otherTo);
    }

    private static BigInteger decimal(byte[] bytes, int from, int to) {
        return from == to ? BigInteger.ZERO : new BigInteger(bytes, from, to - from);
    }

    void addTo(Statistics statistics) {
        if (minKey <= maxKey) {
            addNumbers(key(minKey), key(maxKey), statistics);
        } else if (min != null && max != null) {
            addBytes(min, max, statistics);
        }
    }

    private void addNumbers(long least, long most, Statistics statistics) {
        long sign = 1L << (Byte.SIZE * width - 1);
        long infinity = width == 8 ? 0x7FF0000000000000L : width == 4 ? 0x7F800000 : 0x7C00;
        long leastSize = least & (sign - 1);
        long mostSize = most & (sign - 1);
        boolean isFloat = order == Order.FLOAT;
        // Readers disagree on where NaN sorts, so any bounds could make some reader skip a row that it should find.
        if (isFloat && (leastSize > infinity || mostSize > infinity)) {
            return;
        }
        // The format asks for a minimum of -0 and a maximum of +0, whichever zeros there are.
        statistics
                .setMin_value(littleEndian(isFloat && leastSize == 0 ? sign : least))
                .setMax_value(littleEndian(isFloat && mostSize == 0 ? 0 : most))
                .setIs_min_value_exact(true)
                .setIs_max_value_exact(true);
    }

    private byte[] littleEndian(long number) {
        byte[] bytes = new byte[Long.BYTES];
        Bytes.putLong(bytes, 0, number);
        return Arrays.copyOf(bytes, width);
    }

    private void addBytes(byte[] least, byte[] most, Statistics statistics) {
        boolean leastFits = least.length <= MOST_BYTES;
        boolean mostFits = most.length <= MOST_BYTES;
        byte[] upper = mostFits ? most : upperBound(most);
        boolean mayCut = order == Order.BYTES && width == Values.VARIABLE;
        if (upper != null && (mayCut || (leastFits && mostFits))) {
            int length = leastFits ? least.length : MOST_BYTES;
            while (!leastFits && length > 0 && Utf8.isContinuation(least[length])) {
                length--;
            }
            statistics
                    .setMin_value(Arrays.copyOf(least, length))
                    .setMax_value(upper)
                    .setIs_min_value_exact(leastFits)
                    .setIs_max_value_exact(mostFits);
        }
    }

    /** A short value that is greater than all that start like this one, and is valid UTF-8 if this is. Null if there is none. */
    private static byte @Nullable [] upperBound(byte[] value) {
        for (int last = MOST_BYTES - 1; last >= 0; last--) {
            int unsigned = value[last] & 0xFF;
            if (unsigned < 0xBF && unsigned != 0x7F && !Utf8.isContinuation(value[last + 1])) {
                byte[] bound = Arrays.copyOf(value, last + 1);
                bound[last]++;
                return bound;
            }
        }
        return null;
    }
}

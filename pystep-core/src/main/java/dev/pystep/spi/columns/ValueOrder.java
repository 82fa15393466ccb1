package dev.pystep.spi.columns;

import static dev.pystep.spi.columns.Vectors.offset;

import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.util.ByteFunctionHelpers;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FloatingPointVector;

/** Compares scalars of two vectors as SQL does: nulls first, text by its bytes, both zeros alike, and NaN last. */
public record ValueOrder(ValueType type, FieldVector left, FieldVector right) {
    public int compare(int first, int second) {
        if (left.isNull(first) || right.isNull(second)) {
            return Boolean.compare(!left.isNull(first), !right.isNull(second));
        }
        if (type.kind() == Kind.NUMERIC) {
            return new BigDecimal(left.getObject(first).toString())
                    .compareTo(new BigDecimal(right.getObject(second).toString()));
        }
        ArrowBuf a = left.getDataBuffer();
        ArrowBuf b = right.getDataBuffer();
        int width = type.layout().width();
        if (type.layout().form() == Layout.Form.BYTES) {
            ByteBuffer one = Vectors.view(left.getOffsetBuffer());
            ByteBuffer other = Vectors.view(right.getOffsetBuffer());
            return ByteFunctionHelpers.compare(
                    a,
                    offset(one, width, first),
                    offset(one, width, first + 1),
                    b,
                    offset(other, width, second),
                    offset(other, width, second + 1));
        }
        long from = (long) width * first;
        long to = (long) width * second;
        return switch (type.kind()) {
            case BOOLEAN -> BitVectorHelper.get(a, first) - BitVectorHelper.get(b, second);
            case FLOAT -> Double.compare(number(left, first), number(right, second));
            case BINARY, UUID -> ByteFunctionHelpers.compare(a, from, from + width, b, to, to + width);
            default -> compareIntegers(a, from, b, to, width);
        };
    }

    /** Adding zero turns -0.0 into 0.0. */
    private static double number(FieldVector vector, int at) {
        return ((FloatingPointVector) vector).getValueAsDouble(at) + 0.0;
    }

    private int compareIntegers(ArrowBuf a, long from, ArrowBuf b, long to, int width) {
        boolean signed = type.kind() != Kind.UNSIGNED;
        if (width == Long.BYTES && signed) {
            return Long.compare(a.getLong(from), b.getLong(to));
        }
        int order = 0;
        for (int at = width - 1; at >= 0 && order == 0; at--) {
            byte x = a.getByte(from + at);
            byte y = b.getByte(to + at);
            order = signed && at == width - 1 ? Byte.compare(x, y) : Byte.compareUnsigned(x, y);
        }
        return order;
    }
}

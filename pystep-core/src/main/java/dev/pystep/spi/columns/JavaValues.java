package dev.pystep.spi.columns;

import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Between vectors and the Java objects that {@link dev.pystep.RowFunction} lists. */
public final class JavaValues {
    private JavaValues() {}

    public static List<Object> of(FieldVector vector, ValueType type) {
        return ObjectReader.read(parts(vector, type).iterator(), type, vector.getValueCount());
    }

    /** Throws {@link IllegalArgumentException} if a value does not fit exactly. */
    public static void fill(List<?> values, ValueType type, FieldVector target) {
        List<ByteBuffer> parts = new ArrayList<>();
        ObjectWriter.write(values, type, parts);
        fill(parts, type, values.size(), target);
    }

    /** Into a vector of the same type, whose offsets may be of another width. */
    public static void copy(FieldVector source, FieldVector target) {
        fill(
                parts(source, ValueType.of(source.getField())),
                ValueType.of(target.getField()),
                source.getValueCount(),
                target);
    }

    private static List<ByteBuffer> parts(FieldVector vector, ValueType type) {
        List<ByteBuffer> parts = new ArrayList<>();
        VectorWriter.write(vector, type, true, parts);
        parts.replaceAll(part -> part.duplicate().order(ByteOrder.LITTLE_ENDIAN));
        return parts;
    }

    private static void fill(List<ByteBuffer> parts, ValueType type, int rows, FieldVector target) {
        parts.replaceAll(part -> part.duplicate().order(ByteOrder.LITTLE_ENDIAN));
        VectorReader.read(parts.iterator(), type, rows, Integer.MAX_VALUE, target);
    }
}

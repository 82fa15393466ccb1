package dev.pystep.spi.types;

import java.sql.Timestamp;
import java.time.Duration;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * How an Arrow type lies in its buffers.
 *
 * @param width the bytes of a fixed value or of an offset, or the items of a fixed list
 */
public record Layout(Form form, int width) {
    /** All but {@code OTHER} start with a validity bitmap. */
    public enum Form {
        BITS,
        FIXED,
        BYTES,
        LIST,
        FIXED_LIST,
        STRUCT,
        OTHER
    }

    public static Layout of(ArrowType type) {
        if (type instanceof ArrowType.ExtensionType extension) {
            return of(extension.storageType());
        }
        return switch (type.getTypeID()) {
            case Bool -> new Layout(Form.BITS, 0);
            case Int, FloatingPoint, Decimal, Date, Time, Timestamp, Duration, Interval, FixedSizeBinary ->
                new Layout(
                        Form.FIXED,
                        TypeLayout.getTypeLayout(type).getBufferLayouts().get(1).getTypeBitWidth() / 8);
            case Utf8, Binary -> new Layout(Form.BYTES, 4);
            case LargeUtf8, LargeBinary -> new Layout(Form.BYTES, 8);
            case List, Map -> new Layout(Form.LIST, 4);
            case LargeList -> new Layout(Form.LIST, 8);
            case FixedSizeList -> new Layout(Form.FIXED_LIST, ((ArrowType.FixedSizeList) type).getListSize());
            case Struct -> new Layout(Form.STRUCT, 0);
            default -> new Layout(Form.OTHER, 0);
        };
    }
}

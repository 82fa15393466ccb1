package dev.pystep.io.parquet;

import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Layout;
import java.nio.ByteBuffer;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Where the elements of each list are, in any of Arrow's layouts for lists and maps. */
final class ListBounds {
    private final @Nullable ByteBuffer offsets;

    /** Only list views have these. */
    private final @Nullable ByteBuffer sizes;

    /** The bytes of an offset, or the length of every list if there are no offsets. */
    private final int width;

    ListBounds(FieldVector lists) {
        ArrowType type = lists.getField().getType();
        boolean isView = type instanceof ArrowType.ListView || type instanceof ArrowType.LargeListView;
        offsets = type instanceof ArrowType.FixedSizeList ? null : Vectors.view(lists.getOffsetBuffer());
        sizes = isView ? Vectors.view(lists.getFieldBuffers().get(2)) : null;
        width = !isView ? Layout.of(type).width() : type instanceof ArrowType.ListView ? Integer.BYTES : Long.BYTES;
    }

    boolean areInOrder() {
        return sizes == null;
    }

    int start(int slot) {
        return Math.toIntExact(offsets == null ? (long) slot * width : Vectors.offset(offsets, width, slot));
    }

    int length(int slot) {
        return sizes == null ? start(slot + 1) - start(slot) : Math.toIntExact(Vectors.offset(sizes, width, slot));
    }
}

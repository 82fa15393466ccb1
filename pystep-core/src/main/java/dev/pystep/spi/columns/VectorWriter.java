package dev.pystep.spi.columns;

import static dev.pystep.spi.columns.Vectors.offset;

import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;

/** Copies a vector into the parts of a message. The copies let the vector go while a worker's thread sends them. */
public final class VectorWriter {
    private final boolean asArrow;

    private VectorWriter(boolean asArrow) {
        this.asArrow = asArrow;
    }

    /** Text is joined, unless the worker is to make Arrow arrays of the parts. */
    public static void write(FieldVector vector, ValueType type, boolean asArrow, List<ByteBuffer> parts) {
        new VectorWriter(asArrow).write(vector, type, vector.getValueCount(), parts);
    }

    private void write(FieldVector vector, ValueType type, int rows, List<ByteBuffer> parts) {
        if (type.kind() == Kind.OPAQUE) {
            parts.add(Parts.bitmap(rows, row -> !vector.isNull(row)));
            return;
        }
        List<ArrowBuf> buffers = vector.getFieldBuffers();
        parts.add(vector.getNullCount() == 0 ? Parts.EMPTY : copy(buffers.get(0), 0, Vectors.bitmapBytes(rows)));
        Layout layout = type.layout();
        int childRows = rows;
        switch (layout.form()) {
            case BITS -> parts.add(copy(buffers.get(1), 0, Vectors.bitmapBytes(rows)));
            case FIXED -> parts.add(copy(buffers.get(1), 0, (long) layout.width() * rows));
            case BYTES -> writeBytes(buffers, type, rows, parts);
            case LIST, FIXED_LIST -> {
                ByteBuffer offsets = offsets(buffers, layout, rows, 0);
                parts.add(offsets);
                childRows = offsets.getInt(4 * rows);
            }
            default -> {}
        }
        for (int i = 0; i < type.children().size(); i++) {
            write(vector.getChildrenFromFields().get(i), type.children().get(i), childRows, parts);
        }
    }

    private static ByteBuffer copy(ArrowBuf buffer, long start, long length) {
        byte[] bytes = new byte[Math.toIntExact(length)];
        buffer.getBytes(start, bytes);
        return ByteBuffer.wrap(bytes);
    }

    private static ByteBuffer offsets(List<ArrowBuf> buffers, Layout layout, int rows, long base) {
        ByteBuffer offsets = Parts.allocate(4 * (rows + 1));
        ByteBuffer stored = layout.form() == Layout.Form.FIXED_LIST ? offsets : Vectors.view(buffers.get(1));
        if (rows > 0 && base == 0 && layout.form() != Layout.Form.FIXED_LIST && layout.width() == Integer.BYTES) {
            return offsets.put(0, stored, 0, offsets.capacity());
        }
        // An empty vector may have no offsets at all.
        for (int row = 0; rows > 0 && row <= rows; row++) {
            long at = layout.form() == Layout.Form.FIXED_LIST
                    ? (long) row * layout.width()
                    : offset(stored, layout.width(), row);
            offsets.putInt(4 * row, Math.toIntExact(at - base));
        }
        return offsets;
    }

    private void writeBytes(List<ArrowBuf> buffers, ValueType type, int rows, List<ByteBuffer> parts) {
        long base = rows == 0
                ? 0
                : offset(Vectors.view(buffers.get(1)), type.layout().width(), 0);
        ByteBuffer offsets = offsets(buffers, type.layout(), rows, base);
        int size = offsets.getInt(4 * rows);
        boolean text = !asArrow && type.kind() != Kind.BINARY && rows > 0;
        byte[] bytes = new byte[text ? Math.addExact(size, rows - 1) : size];
        buffers.get(2).getBytes(base, bytes, 0, size);
        if (!text || Parts.nextNul(bytes, 0, size) < size) {
            parts.add(offsets);
            parts.add(ByteBuffer.wrap(bytes, 0, size));
            return;
        }
        // Python splits joined text several times faster than it slices. Spread in place, from the back.
        for (int row = rows - 1; row > 0; row--) {
            int start = offsets.getInt(4 * row);
            System.arraycopy(bytes, start, bytes, start + row, offsets.getInt(4 * row + 4) - start);
            bytes[start + row - 1] = 0;
        }
        parts.add(Parts.EMPTY);
        parts.add(ByteBuffer.wrap(bytes));
    }
}

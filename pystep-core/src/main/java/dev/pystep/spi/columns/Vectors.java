package dev.pystep.spi.columns;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.Schema;

/** Moves vectors about by their buffers, which works alike for every type and copies nothing. */
public final class Vectors {
    private Vectors() {}

    /** Makes the target show the source's values too. Their layouts must agree; their labels need not. */
    public static void share(FieldVector source, FieldVector target) {
        target.loadFieldBuffers(
                new ArrowFieldNode(source.getValueCount(), source.getNullCount()), source.getFieldBuffers());
        List<FieldVector> children = source.getChildrenFromFields();
        for (int i = 0; i < children.size(); i++) {
            share(children.get(i), target.getChildrenFromFields().get(i));
        }
    }

    public static void share(VectorSchemaRoot source, VectorSchemaRoot target) {
        for (int i = 0; i < source.getFieldVectors().size(); i++) {
            share(source.getVector(i), target.getVector(i));
        }
        target.setRowCount(source.getRowCount());
    }

    /** A further batch of the same buffers, to be closed by itself. */
    public static VectorSchemaRoot shared(VectorSchemaRoot batch, BufferAllocator allocator) {
        return build(batch.getSchema(), batch.getRowCount(), allocator, (i, to) -> share(batch.getVector(i), to));
    }

    /** Fills one vector of a batch that is being built. */
    public interface Filler {
        void fill(int index, FieldVector target);
    }

    /** A new batch, which is freed again if it cannot be filled. */
    public static VectorSchemaRoot build(Schema schema, int rows, BufferAllocator allocator, Filler filler) {
        VectorSchemaRoot root = VectorSchemaRoot.create(schema, allocator);
        try {
            for (int i = 0; i < schema.getFields().size(); i++) {
                filler.fill(i, root.getVector(i));
            }
            return new VectorSchemaRoot(schema, root.getFieldVectors(), rows);
        } catch (RuntimeException | Error e) {
            root.close();
            throw e;
        }
    }

    /** Empty if the batch has no buffers: a vector of Arrow's null type has none, and no allocator either. */
    public static Optional<BufferAllocator> allocatorOf(VectorSchemaRoot batch) {
        return batch.getFieldVectors().stream()
                .map(FieldVector::getAllocator)
                .filter(Objects::nonNull)
                .findFirst();
    }

    public static long bytesOf(VectorSchemaRoot batch) {
        return bytesOf(batch.getFieldVectors());
    }

    private static long bytesOf(List<FieldVector> vectors) {
        long bytes = 0;
        for (FieldVector vector : vectors) {
            for (ArrowBuf buffer : vector.getFieldBuffers()) {
                bytes += buffer.writerIndex();
            }
            bytes += bytesOf(vector.getChildrenFromFields());
        }
        return bytes;
    }

    /** Fills an empty vector of 64-bit values. */
    public static void fill(FieldVector target, long[] values) {
        try (NewBuffers out = new NewBuffers(target)) {
            out.add(0);
            view(out.add((long) Long.BYTES * values.length)).asLongBuffer().put(values);
            out.load(values.length);
        }
    }

    public static void fillWithNulls(FieldVector target, int rows) {
        target.setInitialCapacity(rows);
        target.allocateNew();
        target.setValueCount(rows);
    }

    /** Far quicker in a loop than the buffer itself, which checks its reference count at each access. */
    public static ByteBuffer view(ArrowBuf buffer) {
        return buffer.nioBuffer(0, (int) Math.min(buffer.capacity(), Integer.MAX_VALUE))
                .order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The offset at this index of a buffer of 4-byte or 8-byte offsets. */
    public static long offset(ByteBuffer offsets, int width, int index) {
        return width == 4 ? offsets.getInt(4 * index) : offsets.getLong(8 * index);
    }

    static void setOffset(ByteBuffer offsets, int width, int index, long value) {
        if (width == 4) {
            offsets.putInt(4 * index, Math.toIntExact(value));
        } else {
            offsets.putLong(8 * index, value);
        }
    }

    static int bitmapBytes(int bits) {
        return (bits + 7) / 8;
    }
}

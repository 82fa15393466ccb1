package dev.pystep.spi.columns;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;

/** The buffers of one vector while they are being filled, in Arrow's order. Closing lets go of them. */
final class NewBuffers implements AutoCloseable {
    private final FieldVector target;
    private final List<ArrowBuf> buffers = new ArrayList<>(3);

    NewBuffers(FieldVector target) {
        this.target = target;
    }

    ArrowBuf add(long bytes) {
        ArrowBuf buffer = target.getAllocator().buffer(bytes);
        buffers.add(buffer);
        return buffer.writerIndex(bytes);
    }

    void add(ByteBuffer content) {
        add(content.remaining()).setBytes(0, content.duplicate());
    }

    /** Hands them to the vector. An empty first buffer means that no value is null. */
    void load(int rows) {
        ArrowBuf validity = buffers.get(0);
        int nulls = validity.writerIndex() == 0 ? 0 : BitVectorHelper.getNullCount(validity, rows);
        target.loadFieldBuffers(new ArrowFieldNode(rows, nulls), buffers);
    }

    /** The same for a union or a run-end encoding, whose nulls are in its children. */
    void loadWithoutValidity(int rows) {
        target.loadFieldBuffers(new ArrowFieldNode(rows, 0), buffers);
    }

    @Override
    public void close() {
        buffers.forEach(ArrowBuf::close);
    }
}

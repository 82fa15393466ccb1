package dev.pystep.internal.engine;

import dev.pystep.internal.columns.Runs;
import dev.pystep.internal.columns.Splice;
import dev.pystep.internal.columns.Vectors;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;

/** The rows that a host has pushed and no worker has yet been given. */
final class Backlog implements AutoCloseable {
    private final Schema schema;
    private final BufferAllocator allocator;
    private final Deque<VectorSchemaRoot> batches = new ArrayDeque<>();
    private int takenOfFirst;
    private long nextRow = 1;

    Backlog(Schema schema, BufferAllocator allocator) {
        this.schema = schema;
        this.allocator = allocator;
    }

    void add(VectorSchemaRoot batch) {
        if (batch.getRowCount() > 0) {
            batches.add(Vectors.build(
                    schema, batch.getRowCount(), allocator, (i, target) -> Vectors.share(batch.getVector(i), target)));
        }
        // Else a host that refills its vectors would write into buffers that are still to be read.
        batch.clear();
    }

    boolean isEmpty() {
        return batches.isEmpty();
    }

    Slice cut(BatchSizer sizer) {
        VectorSchemaRoot batch = batches.getFirst();
        long bytes =
                batch.getFieldVectors().stream().mapToLong(Backlog::bytesOf).sum();
        int rows = sizer.next(batch.getRowCount() - takenOfFirst, bytes / batch.getRowCount());
        Runs range = Runs.range(takenOfFirst, rows);
        Slice slice = new Slice(
                Vectors.build(
                        schema,
                        rows,
                        allocator,
                        (i, target) -> Splice.copy(List.of(batch.getVector(i)), range, target)),
                nextRow);
        nextRow += rows;
        takenOfFirst += rows;
        if (takenOfFirst == batch.getRowCount()) {
            batches.removeFirst().close();
            takenOfFirst = 0;
        }
        return slice;
    }

    private static long bytesOf(FieldVector vector) {
        return vector.getFieldBuffers().stream()
                        .mapToLong(buffer -> buffer.writerIndex())
                        .sum()
                + vector.getChildrenFromFields().stream()
                        .mapToLong(Backlog::bytesOf)
                        .sum();
    }

    @Override
    public void close() {
        batches.forEach(VectorSchemaRoot::close);
        batches.clear();
    }
}

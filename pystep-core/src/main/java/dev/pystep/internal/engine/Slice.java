package dev.pystep.internal.engine;

import dev.pystep.internal.columns.Parts;
import dev.pystep.internal.columns.VectorWriter;
import dev.pystep.internal.types.ValueType;
import dev.pystep.internal.worker.Message;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Consecutive input rows with all their fields, held while a worker has some of those fields.
 *
 * @param firstRow the number of the first, from 1
 */
record Slice(VectorSchemaRoot rows, long firstRow) implements AutoCloseable {
    /** A task whose message has the row count, the leading parts, and then the columns at these places. */
    Task task(Message.Kind kind, List<ByteBuffer> leading, List<Integer> positions, List<ValueType> types) {
        List<ByteBuffer> parts = new ArrayList<>();
        parts.add(Parts.ofInt(rows.getRowCount()));
        parts.addAll(leading);
        positions.forEach(position -> VectorWriter.write(rows.getVector(position), types.get(position), parts));
        return new Task(new Message(kind, parts), firstRow, rows.getRowCount());
    }

    @Override
    public void close() {
        rows.close();
    }
}

package dev.pystep.io.arrow;

import dev.pystep.io.Batches;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.spi.columns.JavaValues;
import dev.pystep.spi.columns.ObjectWriter;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.ValueType;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Takes rows of Java objects one at a time, and keeps them in a temporary file to be read as a source. */
public final class RowBuffer implements Closeable {
    private final RowFile file;
    private final Schema schema;
    private final List<ValueType> types;
    private final List<List<@Nullable Object>> waiting = new ArrayList<>();
    private final BufferAllocator allocator;
    private long waitingBytes;
    private long rows;

    public RowBuffer(Schema schema, Scratch scratch) throws IOException {
        this.schema = schema;
        allocator = scratch.allocator();
        file = new RowFile(scratch.newFile(), schema);
        types = schema.getFields().stream().map(ValueType::of).toList();
        types.forEach(type -> waiting.add(new ArrayList<>()));
    }

    /** An exception may be about an earlier row, which it names. */
    public void add(@Nullable Object[] row) throws IOException {
        for (int i = 0; i < row.length; i++) {
            waiting.get(i).add(row[i]);
            waitingBytes += row[i] instanceof String text
                    ? text.length()
                    : row[i] instanceof byte[] bytes
                            ? bytes.length
                            : row[i] instanceof List<?> items ? 16 * items.size() : 0;
        }
        if (waiting.get(0).size() >= Batches.rowsFor(row.length) / 2 || waitingBytes > Batches.MOST_BYTES) {
            flush();
        }
    }

    private void flush() throws IOException {
        int count = waiting.get(0).size();
        try (VectorSchemaRoot batch = Vectors.build(
                schema, count, allocator, (i, target) -> JavaValues.fill(waiting.get(i), types.get(i), target))) {
            file.add(batch);
        } catch (IllegalArgumentException e) {
            throw new IOException(firstMisfit(), e);
        }
        waiting.forEach(List::clear);
        waitingBytes = 0;
        rows += count;
    }

    private String firstMisfit() {
        for (int at = 0; at < waiting.get(0).size(); at++) {
            for (int i = 0; i < types.size(); i++) {
                try {
                    ObjectWriter.write(waiting.get(i).subList(at, at + 1), types.get(i), new ArrayList<>());
                } catch (IllegalArgumentException e) {
                    return "the field '" + types.get(i).field().getName() + "' in row " + (rows + at + 1)
                            + " holds a value that " + types.get(i).name() + " cannot: cast it in a `query`";
                }
            }
        }
        return "a value does not fit its type";
    }

    /** Ends the writing. */
    public Source source(String label) throws IOException {
        if (!waiting.isEmpty() && !waiting.get(0).isEmpty()) {
            flush();
        }
        return file.source(label);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}

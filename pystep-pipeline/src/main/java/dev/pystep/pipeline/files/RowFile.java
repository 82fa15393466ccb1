package dev.pystep.pipeline.files;

import dev.pystep.internal.columns.JavaValues;
import dev.pystep.internal.columns.ObjectWriter;
import dev.pystep.internal.columns.Vectors;
import dev.pystep.internal.types.ValueType;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Batches that are written to a temporary file as they come, to be read as a source later. */
public final class RowFile implements Closeable {
    private final Path file;
    private final OutputStream stream;
    private final VectorSchemaRoot root;
    private final ArrowStreamWriter writer;
    private final List<ValueType> types;
    private final List<List<@Nullable Object>> waiting = new ArrayList<>();
    private final BufferAllocator allocator;
    private long waitingBytes;
    private long rows;

    public RowFile(Path file, Schema schema, BufferAllocator allocator) throws IOException {
        this.file = file;
        this.allocator = allocator;
        stream = new BufferedOutputStream(Files.newOutputStream(file), 1 << 16);
        root = VectorSchemaRoot.create(schema, allocator);
        writer = new ArrowStreamWriter(root, null, stream);
        types = schema.getFields().stream().map(ValueType::of).toList();
        types.forEach(type -> waiting.add(new ArrayList<>()));
    }

    /** Keeps all the rows, whose allocator this is. The caller closes them. */
    public static Source of(ArrowReader rows, String label, Path file, BufferAllocator allocator) throws IOException {
        try (RowFile kept = new RowFile(file, rows.getVectorSchemaRoot().getSchema(), allocator)) {
            while (rows.loadNextBatch()) {
                kept.add(rows.getVectorSchemaRoot());
            }
            return kept.source(label);
        }
    }

    public void add(VectorSchemaRoot batch) throws IOException {
        Vectors.share(batch, root);
        try {
            writer.writeBatch();
        } finally {
            root.clear();
        }
        rows += batch.getRowCount();
    }

    /** One row of Java objects. An exception may be about an earlier one, which it names. */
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
        try (VectorSchemaRoot batch = Vectors.build(
                root.getSchema(),
                waiting.get(0).size(),
                allocator,
                (i, target) -> JavaValues.fill(waiting.get(i), types.get(i), target))) {
            add(batch);
        } catch (IllegalArgumentException e) {
            throw new IOException(firstMisfit(), e);
        }
        waiting.forEach(List::clear);
        waitingBytes = 0;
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
        writer.end();
        close();
        return Source.of(
                label,
                root.getSchema().getFields(),
                rows,
                List.of(),
                each -> Batches.of(new ArrowStreamReader(FileChannel.open(file), each), each));
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }
}

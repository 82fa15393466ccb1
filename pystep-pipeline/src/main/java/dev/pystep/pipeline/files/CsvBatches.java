package dev.pystep.pipeline.files;

import dev.pystep.internal.columns.Vectors;
import java.io.IOException;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Reads files of cells that have been checked, under the types that were found. */
final class CsvBatches implements Batches {
    /** A file, and the places among its rows of those that were malformed. */
    record Part(CsvRows.Plan plan, BitSet malformed) {}

    private final Iterator<Part> parts;
    private final int[] places;
    private final ColumnBuilder[] builders;
    private final Schema schema;
    private final NullTexts nulls;
    private final BufferAllocator allocator;
    private final int capacity;
    private @Nullable CsvRows file;
    private BitSet malformed = new BitSet();
    private long at;

    /** The columns' types are by their places in the files. */
    CsvBatches(List<Part> parts, Map<Integer, CellType> columns, NullTexts nulls, BufferAllocator allocator) {
        this.parts = parts.iterator();
        this.nulls = nulls;
        this.allocator = allocator;
        capacity = Batches.rowsFor(columns.size());
        places = columns.keySet().stream().mapToInt(place -> place).toArray();
        builders = columns.values().stream()
                .map(type -> new ColumnBuilder(type, capacity))
                .toArray(ColumnBuilder[]::new);
        schema = new Schema(columns.values().stream().map(CellType::field).toList());
    }

    @Override
    public @Nullable VectorSchemaRoot next() throws IOException {
        int rows = 0;
        long bytes = 0;
        for (CsvRows current; rows < capacity && bytes < MOST_BYTES && (current = nextRow()) != null; rows++) {
            bytes += add(current);
        }
        return rows == 0 ? null : Vectors.build(schema, rows, allocator, (i, target) -> builders[i].moveTo(target));
    }

    private @Nullable CsvRows nextRow() throws IOException {
        while (true) {
            while (file != null && file.next()) {
                if (at++ >= malformed.length() || !malformed.get((int) at - 1)) {
                    return file;
                }
            }
            close();
            if (!parts.hasNext()) {
                return null;
            }
            Part part = parts.next();
            file = new CsvRows(part.plan);
            malformed = part.malformed;
            at = 0;
        }
    }

    /** Gives the row's bytes. */
    private int add(CsvRows rows) throws IOException {
        CsvRecords record = rows.records;
        try {
            if (!rows.isBlank() && record.count() != rows.header.size()) {
                throw new IllegalArgumentException();
            }
            for (int i = 0; i < builders.length; i++) {
                int cell = places[i];
                if (rows.isBlank() || nulls.has(record, cell)) {
                    builders[i].addNull();
                } else {
                    builders[i].add(record.bytes(cell), record.from(cell), record.to(cell));
                }
            }
        } catch (IllegalArgumentException e) {
            throw new IOException("line " + record.line() + " has changed since the run began", e);
        }
        return rows.isBlank() ? 0 : record.written().remaining();
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
        file = null;
    }
}

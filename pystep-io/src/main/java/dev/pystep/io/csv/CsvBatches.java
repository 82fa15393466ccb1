package dev.pystep.io.csv;

import dev.pystep.io.Batches;
import dev.pystep.io.IoErrors;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.Cells;
import dev.pystep.io.text.ColumnBuilder;
import dev.pystep.io.text.RecordLineage;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The second pass over one split, which decodes the wanted columns. */
final class CsvBatches implements Batches {
    private final CsvSource.Stretch stretch;
    private final CsvRows rows;
    private final int[] cells;
    private final ColumnBuilder[] builders;

    /** Null if no lineage is wanted. */
    private final @Nullable ColumnBuilder records;

    private final Schema schema;
    private final NullTexts nulls;
    private final Cells pending;
    private final BufferAllocator allocator;
    private final int capacity;
    private int place;
    private long read;

    CsvBatches(CsvSource.Stretch stretch, List<CsvColumns.Column> columns, Schema schema, BufferAllocator allocator)
            throws IOException {
        this.stretch = stretch;
        this.schema = schema;
        this.allocator = allocator;
        long batches = 1 + (stretch.rows() - 1) / Batches.rowsFor(columns.size());
        capacity = (int) (1 + (stretch.rows() - 1) / batches);
        cells = columns.stream().mapToInt(CsvColumns.Column::cell).toArray();
        builders = columns.stream()
                .map(column -> new ColumnBuilder(column.type(), capacity))
                .toArray(ColumnBuilder[]::new);
        List<Field> fields = schema.getFields();
        records = fields.size() == cells.length
                ? null
                : new ColumnBuilder(CellType.of(fields.get(cells.length + 1)), capacity);
        if (records != null) {
            records.reserveText((int) ((stretch.end() - stretch.start()) / batches));
        }
        nulls = new NullTexts(stretch.file().options().nulls());
        rows = new CsvRows(stretch.file(), stretch.start(), stretch.end());
        pending = new Cells(stretch.file().header().size());
        rows.records.beforeRefill(this::decodePending);
    }

    @Override
    public @Nullable VectorSchemaRoot next() throws IOException {
        int count = 0;
        try {
            for (long end = rows.position() + MOST_BYTES; count < capacity && rows.position() < end && rows.next(); ) {
                if (!stretch.malformed().get(place++)) {
                    add(rows.records, rows.isBlank());
                    count++;
                }
            }
            decodePending();
        } catch (IllegalArgumentException e) {
            throw IoErrors.changed(e);
        }
        read += count;
        if (read > stretch.rows() || (count == 0 && read < stretch.rows())) {
            throw IoErrors.changed(null);
        }
        return count == 0 ? null : build(count);
    }

    private void add(CsvRecords record, boolean isBlank) {
        if (!isBlank && record.count() != stretch.file().header().size()) {
            throw new IllegalArgumentException();
        }
        if (isBlank) {
            pending.addNulls();
        } else {
            nulls.add(record, pending);
        }
        if (pending.isFull()) {
            decodePending();
        }
        if (records != null && isBlank) {
            records.addNull();
        } else if (records != null) {
            records.add(record.buffer(), record.start(), record.end());
        }
    }

    private void decodePending() {
        for (int i = 0; i < builders.length; i++) {
            builders[i].addAll(pending, cells[i]);
        }
        pending.clear();
    }

    private VectorSchemaRoot build(int count) {
        return Vectors.build(schema, count, allocator, (i, target) -> {
            if (i < builders.length) {
                builders[i].moveTo(target);
            } else if (i == builders.length) {
                RecordLineage.fillIds(stretch.file().id(), count, target);
            } else {
                Objects.requireNonNull(records).moveTo(target);
            }
        });
    }

    @Override
    public void close() throws IOException {
        rows.close();
    }
}

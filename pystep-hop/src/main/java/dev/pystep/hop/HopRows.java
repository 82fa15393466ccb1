package dev.pystep.hop;

import dev.pystep.PystepException;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hop.core.Const;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.exception.HopValueException;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.IValueMeta;
import org.jspecify.annotations.Nullable;

/** Hop's rows as Arrow batches of some of their fields. */
final class HopRows {
    static final int BATCH_ROWS = 4096;

    /** Gives null after the last row. */
    interface Rows {
        Object @Nullable [] next() throws HopException;
    }

    private final Schema schema;
    private final IRowMeta all;
    private final List<Integer> places;
    private final List<String> keys;
    private final BufferAllocator allocator;

    HopRows(IRowMeta all, BufferAllocator allocator) {
        this(all, HopTypes.schemaOf(all.getValueMetaList()), List.of(), allocator);
    }

    /** Converts the fields of the schema. In {@code keys}, an empty text becomes null wherever Hop sorts it as one. */
    HopRows(IRowMeta all, Schema schema, List<String> keys, BufferAllocator allocator) {
        this.keys = keys;
        this.all = all;
        this.schema = schema;
        this.allocator = allocator;
        List<String> names = List.of(all.getFieldNames());
        places = schema.getFields().stream()
                .map(field -> names.indexOf(field.getName()))
                .toList();
    }

    /** A lazily converted value is converted now. */
    static @Nullable Object plain(IValueMeta field, @Nullable Object value) {
        try {
            return value == null || field.isStorageNormal() ? value : field.convertToNormalStorageType(value);
        } catch (HopValueException e) {
            throw new PystepException(
                    PystepException.Code.DATA, String.valueOf(e.getMessage()).strip(), e);
        }
    }

    VectorSchemaRoot batch(List<Object[]> rows) {
        return Vectors.build(schema, rows.size(), allocator, (i, vector) -> {
            int place = places.get(i);
            IValueMeta field = all.getValueMeta(place);
            vector.setInitialCapacity(rows.size());
            vector.allocateNew();
            boolean emptyIsNull = keys.contains(field.getName())
                    && !Const.toBoolean(System.getProperty(Const.HOP_EMPTY_STRING_DIFFERS_FROM_NULL));
            for (int row = 0; row < rows.size(); row++) {
                Object value = plain(field, place < rows.get(row).length ? rows.get(row)[place] : null);
                if (value != null && !(emptyIsNull && value.equals(""))) {
                    HopTypes.put(value, field, vector, row);
                }
            }
            vector.setValueCount(rows.size());
        });
    }

    /** From the first row, if there is one, and the rest. */
    ArrowReader reader(Object @Nullable [] first, Rows rest) {
        return new ArrowReader(allocator) {
            private Object @Nullable [] next = first;

            @Override
            public boolean loadNextBatch() throws IOException {
                List<Object[]> rows = new ArrayList<>();
                try {
                    for (; next != null && rows.size() < BATCH_ROWS; next = rest.next()) {
                        rows.add(next);
                    }
                } catch (HopException e) {
                    throw new IOException(e);
                }
                try (VectorSchemaRoot batch = batch(rows)) {
                    Vectors.share(batch, getVectorSchemaRoot());
                }
                return !rows.isEmpty();
            }

            @Override
            protected Schema readSchema() {
                return schema;
            }

            @Override
            public long bytesRead() {
                return 0;
            }

            @Override
            protected void closeReadSource() {}
        };
    }
}

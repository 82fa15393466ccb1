package dev.pystep.io.json;

import dev.pystep.internal.columns.Vectors;
import dev.pystep.io.Batches;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Projection;
import dev.pystep.io.text.RecordLineage;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The second pass over one split, which decodes the wanted fields. */
final class JsonBatches implements Batches {
    private final JsonSource.Stretch stretch;
    private final JsonCursor cursor = new JsonCursor();
    private final ValueDecoder.Members members;

    /** Null if no lineage is wanted. */
    private final @Nullable RecordLineage lineage;

    private final int fields;
    private final Schema schema;
    private final BufferAllocator allocator;
    private final int capacity;
    private int read;

    JsonBatches(JsonSource source, JsonSource.Stretch stretch, Projection projection, BufferAllocator allocator)
            throws IOException {
        this.stretch = stretch;
        this.allocator = allocator;
        schema = projection.schemaOf(source);
        fields = projection.fields().size();
        List<JsonField> all = source.records().children();
        int vectors = projection.fields().stream()
                .mapToInt(field -> all.get(field).vectors())
                .sum();
        int batches = 1 + (stretch.rows() - 1) / Math.max(1, Batches.rowsFor(vectors));
        capacity = 1 + (stretch.rows() - 1) / batches;
        members = new ValueDecoder.Members(source.records(), projection.fields(), capacity);
        lineage =
                projection.withLineage() ? new RecordLineage(source.id(), capacity, stretch.length() / batches) : null;
        cursor.moveTo(stretch.file().read(stretch.start(), stretch.length(), JsonCursor.PADDING), 0);
        int[] malformed = stretch.malformed();
        for (int at = 0; at < malformed.length; at += 2) {
            Arrays.fill(cursor.bytes, malformed[at], malformed[at + 1], (byte) ' ');
        }
    }

    @Override
    public @Nullable VectorSchemaRoot next() throws IOException {
        int count = 0;
        try {
            for (long end = cursor.at + MOST_BYTES; count < capacity && cursor.at < end && toRecord(); count++) {
                int from = cursor.at;
                members.add(cursor);
                if (lineage != null) {
                    lineage.add(cursor.bytes, from, cursor.at);
                }
            }
        } catch (MalformedJson | IllegalArgumentException e) {
            throw IoErrors.changed(e);
        }
        read += count;
        if (read > stretch.rows() || (count == 0 && read < stretch.rows())) {
            throw IoErrors.changed(null);
        }
        return count == 0 ? null : build(count);
    }

    /** The check has found nothing between the records but white space, commas and the brackets of arrays. */
    private boolean toRecord() {
        while (cursor.at < stretch.length() && cursor.bytes[cursor.at] != '{') {
            cursor.at++;
        }
        return cursor.at < stretch.length();
    }

    private VectorSchemaRoot build(int count) {
        return Vectors.build(schema, count, allocator, (i, target) -> {
            if (i < fields) {
                members.moveTo(i, target);
            } else {
                Objects.requireNonNull(lineage).moveTo(i - fields, count, target);
            }
        });
    }

    @Override
    public void close() {}
}

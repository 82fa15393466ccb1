package dev.pystep.io.json;

import dev.pystep.io.Batches;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Projection;
import dev.pystep.io.text.RecordLineage;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.ValueType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The second pass over one split, which decodes the wanted fields. */
final class JsonBatches implements Batches {
    private final JsonSource.Stretch stretch;
    private final JsonCursor cursor = new JsonCursor();
    private final ValueDecoder.Members members;

    private final int id;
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
        id = source.id();
        cursor.moveTo(SplitBuffers.read(stretch.file(), stretch.start(), stretch.length()), 0);
        int[] malformed = stretch.malformed();
        for (int at = 0; at < malformed.length; at += 2) {
            Arrays.fill(cursor.bytes, malformed[at], malformed[at + 1], (byte) ' ');
        }
    }

    @Override
    public @Nullable VectorSchemaRoot next() throws IOException {
        toRecord();
        int first = cursor.at;
        ByteBuffer offsets = Parts.allocate(Integer.BYTES * (capacity + 1));
        int count = 0;
        try {
            while (count < capacity && cursor.at < stretch.length() && cursor.at - first < MOST_BYTES) {
                members.add(cursor, stretch.isLinePerRecord());
                if (stretch.isLinePerRecord()) {
                    cursor.toLineFeed(stretch.length());
                }
                toRecord();
                offsets.putInt(Integer.BYTES * ++count, cursor.at - first);
            }
        } catch (MalformedJson | IllegalArgumentException e) {
            throw IoErrors.changed(e);
        }
        read += count;
        if (read > stretch.rows() || (count == 0 && read < stretch.rows())) {
            throw IoErrors.changed(null);
        }
        return count == 0 ? null : build(count, offsets, ByteBuffer.wrap(cursor.bytes, first, cursor.at - first));
    }

    /** The check has found nothing between the records but white space, commas and the brackets of arrays. */
    private void toRecord() {
        while (cursor.at < stretch.length() && cursor.bytes[cursor.at] != '{') {
            cursor.at++;
        }
    }

    private VectorSchemaRoot build(int count, ByteBuffer offsets, ByteBuffer records) {
        return Vectors.build(schema, count, allocator, (i, target) -> {
            if (i < fields) {
                members.moveTo(i, target);
            } else if (i == fields) {
                RecordLineage.fillIds(id, count, target);
            } else {
                ByteBuffer used = offsets.slice(0, Integer.BYTES * (count + 1)).order(ByteOrder.LITTLE_ENDIAN);
                List<ByteBuffer> parts = List.of(Parts.EMPTY, used, records);
                VectorReader.read(parts.iterator(), ValueType.of(target.getField()), count, count, target);
            }
        });
    }

    @Override
    public void close() {
        SplitBuffers.release(cursor);
    }
}

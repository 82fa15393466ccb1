package dev.pystep.io.json;

import dev.pystep.io.Format;
import dev.pystep.io.Place;
import dev.pystep.io.Rows;
import dev.pystep.io.Source;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.JsonText;
import dev.pystep.io.text.TextSink;
import dev.pystep.io.text.ValueWriter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Writes JSON Lines, or an array with a record on each line. What came from JSON and was not changed keeps its text. */
public final class JsonSink extends TextSink {
    private final boolean asArray;
    private final List<byte[]> keys;
    private final Map<Long, JsonSource> originsById = new HashMap<>();

    public JsonSink(Rows rows, Place place, Path file) throws IOException {
        super(rows, file, place.gzip(), StandardCharsets.UTF_8);
        asArray = place.format() == Format.JSON;
        keys = rows.schema().getFields().stream()
                .map(field -> JsonText.key(field.getName()))
                .toList();
        for (Source origin : rows.origins()) {
            if (origin instanceof JsonSource source && rows.hasLineage()) {
                originsById.put((long) source.id(), source);
            }
        }
    }

    /** The fields that an output can take from the source's records, so that nobody need decode them. */
    public static Set<String> copyable(JsonSource source) {
        return source.records().children().stream()
                .filter(JsonField::isCopyable)
                .map(child -> child.field().getName())
                .collect(Collectors.toSet());
    }

    @Override
    protected void encodeStart(ByteBuilder out) {
        out.put(asArray ? "[" : "");
    }

    @Override
    protected void encode(VectorSchemaRoot batch, long firstRow, ByteBuilder out) {
        List<ValueWriter> vectors =
                batch.getFieldVectors().stream().map(ValueWriter::new).toList();
        List<ValueWriter> values = vectors.subList(0, keys.size());
        ValueWriter records = originsById.isEmpty() ? null : vectors.get(keys.size() + 1);
        JsonCursor cursor = new JsonCursor();
        Map<Long, ObjectCopier> copiers = new HashMap<>();
        ObjectCopier copier = null;
        long origin = -1;
        boolean isCompact = false;
        for (int row = 0; row < batch.getRowCount(); row++) {
            if (asArray) {
                out.put(firstRow + row == 1 ? "\n\t" : ",\n\t");
            }
            if (records == null || records.isNull(row)) {
                putValues(values, row, firstRow, out);
            } else {
                if (copier == null || vectors.get(keys.size()).integer(row) != origin) {
                    origin = vectors.get(keys.size()).integer(row);
                    JsonSource source = Objects.requireNonNull(originsById.get(origin));
                    isCompact = source.isCompact();
                    copier = copiers.computeIfAbsent(
                            origin, id -> new ObjectCopier(source.records(), values, rows.untouched()::contains));
                }
                int brace = moveToRecord(cursor, records, row);
                try {
                    copier.put(cursor, isCompact ? brace : -1, row, out);
                } catch (IllegalArgumentException e) {
                    throw unwritable(copier.field, firstRow + row, e);
                }
            }
            if (!asArray) {
                out.put('\n');
            }
        }
    }

    /** Gives the position of its closing brace. The last records of a batch are copied, since the cursor reads past their end. */
    private static int moveToRecord(JsonCursor cursor, ValueWriter records, int row) {
        int from = records.offset(row);
        int padded = records.offset(row + 1) + JsonCursor.PADDING;
        if (padded <= records.bytes().length) {
            cursor.moveTo(records.bytes(), from);
        } else {
            cursor.moveTo(Arrays.copyOfRange(records.bytes(), from, padded), 0);
        }
        int brace = cursor.at + records.offset(row + 1) - from - 1;
        while (cursor.bytes[brace] != '}') {
            brace--;
        }
        return brace;
    }

    private void putValues(List<ValueWriter> values, int row, long firstRow, ByteBuilder out) {
        for (int field = 0; field < keys.size(); field++) {
            out.put(field == 0 ? '{' : ',').put(keys.get(field));
            try {
                values.get(field).putJson(row, out);
            } catch (IllegalArgumentException e) {
                throw unwritable(field, firstRow + row, e);
            }
        }
        out.put('}');
    }

    @Override
    protected void encodeEnd(long count, ByteBuilder out) {
        out.put(!asArray ? "" : count == 0 ? "]\n" : "\n]\n");
    }
}

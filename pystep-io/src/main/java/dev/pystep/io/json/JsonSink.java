package dev.pystep.io.json;

import dev.pystep.spi.util.Json;
import dev.pystep.io.Format;
import dev.pystep.io.Place;
import dev.pystep.io.Rows;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.TextSink;
import dev.pystep.io.text.ValueWriter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Writes JSON Lines, or an array with a record on each line. */
public final class JsonSink extends TextSink {
    private final boolean asArray;
    private final List<byte[]> keys;

    public JsonSink(Rows rows, Place place, Path file) throws IOException {
        super(rows, file, place.gzip(), StandardCharsets.UTF_8);
        asArray = place.format() == Format.JSON;
        keys = rows.schema().getFields().stream()
                .map(field -> (Json.text(field.getName()) + ":").getBytes(StandardCharsets.UTF_8))
                .toList();
    }

    @Override
    protected void encodeStart(ByteBuilder out) {
        out.put(asArray ? "[" : "");
    }

    @Override
    protected void encode(VectorSchemaRoot batch, long firstRow, ByteBuilder out) {
        List<ValueWriter> values =
                batch.getFieldVectors().stream().map(ValueWriter::new).toList();
        for (int row = 0; row < batch.getRowCount(); row++) {
            if (asArray) {
                out.put(firstRow + row == 1 ? "\n\t" : ",\n\t");
            }
            for (int field = 0; field < keys.size(); field++) {
                out.put(field == 0 ? '{' : ',').put(keys.get(field));
                try {
                    values.get(field).putJson(row, out);
                } catch (IllegalArgumentException e) {
                    throw unwritable(field, firstRow + row, e);
                }
            }
            out.put(asArray ? "}" : "}\n");
        }
    }

    @Override
    protected void encodeEnd(long count, ByteBuilder out) {
        out.put(!asArray ? "" : count == 0 ? "]\n" : "\n]\n");
    }
}

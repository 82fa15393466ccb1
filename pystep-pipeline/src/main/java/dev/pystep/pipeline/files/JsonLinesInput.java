package dev.pystep.pipeline.files;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.pystep.internal.types.Fields;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.io.output.CountingOutputStream;

/** JSON Lines. As for delimited text, one pass decides the types and writes a clean copy for DuckDB to convert. */
final class JsonLinesInput {
    static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            // Python's json module writes these.
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(CsvRecords.MAX_CELL)
                    .maxNestingDepth(Fields.MAX_DEPTH + 1)
                    .build())
            .build();

    private JsonLinesInput() {}

    static Source open(String label, InputStream bytes, Duck duck) throws IOException {
        Path copy = duck.newFile();
        JsonShape shape = new JsonShape();
        long rows = 0;
        long longest = 1 << 20;
        try (JsonParser from = JSON.createParser(bytes);
                CountingOutputStream file = new CountingOutputStream(Files.newOutputStream(copy));
                JsonGenerator to = JSON.createGenerator(file).setRootValueSeparator(null)) {
            for (long written = 0; addRecord(from, shape, to); rows++) {
                long now = file.getByteCount() + to.getOutputBuffered();
                longest = Math.max(longest, now - written);
                written = now;
            }
        }
        Map<String, String> types = shape.memberTypes();
        Names.conflict(types.keySet()).ifPresent(why -> {
            throw Source.unreadable(label, why, null);
        });
        if (types.isEmpty() && rows > 0) {
            throw Source.unreadable(label, "its records have no fields", null);
        }
        String columns = types.entrySet().stream()
                .map(field -> Duck.literal(field.getKey()) + ": " + Duck.literal(field.getValue()))
                .collect(Collectors.joining(", "));
        String query = "select * from read_json(" + Duck.exactPath(copy) + ", columns = {" + columns + "},"
                + " format = 'newline_delimited', records = true, hive_partitioning = false,"
                + " maximum_object_size = " + 2 * longest + ")";
        return new Source(label, rows == 0 ? null : query, rows, List.of(), List.of());
    }

    private static boolean addRecord(JsonParser from, JsonShape shape, JsonGenerator to) throws IOException {
        try {
            JsonToken token = from.nextToken();
            if (token == JsonToken.START_OBJECT) {
                shape.add(from, to);
                to.writeRaw('\n');
            } else if (token != null) {
                throw new JsonParseException(from, "each line must be one object, such as {\"id\": 1}");
            }
            return token != null;
        } catch (JsonProcessingException e) {
            // What follows in Jackson's message names its own classes.
            String why = e.getOriginalMessage().replaceAll("(?s)(, from `| \\(start marker| \\(for ).*", "");
            throw new IOException("on line " + from.currentLocation().getLineNr() + ", " + why, e);
        }
    }
}

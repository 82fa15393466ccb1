package dev.pystep.io.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pystep.FieldTypes;
import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Names;
import dev.pystep.io.Place;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.arrow.RowBuffer;
import dev.pystep.io.csv.CsvRecords;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.storage.InputFile;
import dev.pystep.io.text.ColumnBuilder;
import dev.pystep.io.text.JsonText;
import dev.pystep.io.text.MalformedLines;
import dev.pystep.io.text.TextFile;
import dev.pystep.io.text.Texts;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.commons.io.output.CountingOutputStream;
import org.jspecify.annotations.Nullable;

/** JSON Lines, and arrays of records. One pass decides the types and writes a clean copy for DuckDB to convert. */
public final class JsonInput {
    private final Place place;
    private final MalformedLines malformed;
    private final JsonShape shape;
    private long rows;
    private long longest = 1 << 20;

    private JsonInput(Place place, MalformedLines malformed) {
        this.place = place;
        this.malformed = malformed;
        shape = new JsonShape(place.options());
    }

    public static Source open(Place place, List<InputFile> files, MalformedLines malformed, Duck duck)
            throws IOException {
        JsonInput input = new JsonInput(place, malformed);
        return ColumnBuilder.retyped(input.source(input.copy(files, duck), duck), input.shape.declaredTypes());
    }

    /** Without DuckDB, where `types` declares every field, so that the copy holds only text. */
    public static Source openDeclared(Place place, List<InputFile> files, MalformedLines malformed, Duck duck)
            throws IOException {
        JsonInput input = new JsonInput(place, malformed);
        Path copy = input.copy(files, duck);
        List<String> names = List.copyOf(input.shape.memberTypes().keySet());
        if (names.isEmpty()) {
            return input.source(copy, duck);
        }
        Schema texts = new Schema(
                names.stream().map(name -> FieldTypes.field(name, "string")).toList());
        try (RowBuffer rows = new RowBuffer(texts, duck.scratch());
                MappingIterator<Map<String, String>> records = new ObjectMapper(JsonText.FACTORY.copy())
                        .readerForMapOf(String.class)
                        .readValues(copy.toFile())) {
            while (records.hasNextValue()) {
                rows.add(names.stream().map(records.nextValue()::get).toArray());
            }
            return ColumnBuilder.retyped(rows.source(place.label()), input.shape.declaredTypes());
        }
    }

    private Path copy(List<InputFile> files, Duck duck) throws IOException {
        Path copy = duck.scratch().newFile();
        try (CountingOutputStream counted = new CountingOutputStream(Files.newOutputStream(copy));
                JsonGenerator to = JsonText.FACTORY.createGenerator(counted).setRootValueSeparator(null)) {
            for (InputFile file : files) {
                try {
                    add(TextFile.of(file, duck.scratch()), to, () -> counted.getByteCount() + to.getOutputBuffered());
                } catch (IOException e) {
                    throw IoErrors.unreadable(file.label(), e);
                }
            }
        }
        return copy;
    }

    private void add(TextFile file, JsonGenerator to, LongSupplier written) throws IOException {
        try (InputStream text = file.open(file.start())) {
            Texts texts = file.checker();
            if (place.errorOutput() == null || isArray(file)) {
                texts.requireValid(text);
                addRecords(JsonText.FACTORY.createParser(file.open(file.start())), to, written);
                return;
            }
            for (CsvRecords lines = new CsvRecords(text); lines.nextLine(); ) {
                ByteBuffer line = lines.written();
                String problem =
                        !lines.isAscii() && !texts.isValid(lines.written()) ? Texts.NOT_VALID : problemOf(line);
                if (problem == null) {
                    addRecords(
                            JsonText.FACTORY.createParser(
                                    line.array(), line.arrayOffset() + line.position(), line.remaining()),
                            to,
                            written);
                } else {
                    malformed.add(file.label(), lines.line(), problem, () -> texts.escaped(line));
                }
            }
        }
    }

    private boolean isArray(TextFile file) throws IOException {
        try (InputStream text = file.open(file.start())) {
            int first;
            do {
                first = text.read();
            } while (Character.isWhitespace(first));
            return first == '[' && place.format() == Format.JSON;
        }
    }

    /** A trial, since a record that fails halfway would have left its mark on the types. */
    private @Nullable String problemOf(ByteBuffer line) throws IOException {
        try (JsonParser from = JsonText.FACTORY.createParser(
                        line.array(), line.arrayOffset() + line.position(), line.remaining());
                JsonGenerator nowhere = JsonText.FACTORY.createGenerator(OutputStream.nullOutputStream())) {
            JsonShape trial = new JsonShape(place.options());
            while (from.nextToken() != null) {
                addRecord(from, trial, nowhere);
            }
            return null;
        } catch (JsonProcessingException e) {
            return "is no record: " + explain(e);
        }
    }

    private void addRecords(JsonParser from, JsonGenerator to, LongSupplier written) throws IOException {
        try (from) {
            for (JsonToken token; (token = from.nextToken()) != null; ) {
                if (token != JsonToken.END_ARRAY
                        && !(token == JsonToken.START_ARRAY
                                && from.getParsingContext().getParent().inRoot())) {
                    long before = written.getAsLong();
                    addRecord(from, shape, to);
                    longest = Math.max(longest, written.getAsLong() - before);
                    rows++;
                }
            }
        } catch (JsonProcessingException e) {
            long line = Objects.requireNonNullElse(e.getLocation(), from.currentLocation())
                    .getLineNr();
            throw new IOException("on line " + line + ", " + explain(e), e);
        }
    }

    private static void addRecord(JsonParser from, JsonShape shape, JsonGenerator to) throws IOException {
        if (from.currentToken() != JsonToken.START_OBJECT) {
            throw new JsonParseException(from, "each record must be an object, such as {\"id\": 1}");
        }
        shape.add(from, to);
        to.writeRaw('\n');
    }

    /** What follows in Jackson's message names its own classes. */
    private static String explain(JsonProcessingException failure) {
        return failure.getOriginalMessage().replaceAll("(?s)(, from `| \\(start marker| \\(for ).*", "");
    }

    private Source source(Path copy, Duck duck) throws IOException {
        Map<String, String> types = shape.memberTypes();
        place.options().requireKnown(place.label(), types.keySet());
        Names.conflict(types.keySet()).ifPresent(why -> {
            throw IoErrors.unreadable(place.label(), why, null);
        });
        if (types.isEmpty() && rows > 0) {
            throw IoErrors.unreadable(place.label(), "its records have no fields", null);
        }
        String columns = types.entrySet().stream()
                .map(field -> Duck.literal(field.getKey()) + ": " + Duck.literal(field.getValue()))
                .collect(Collectors.joining(", "));
        String query = "select * from read_json(" + Duck.exactPath(copy) + ", columns = {" + columns + "},"
                + " format = 'newline_delimited', records = true, hive_partitioning = false, maximum_object_size = "
                + 2 * longest + ")";
        return rows == 0 ? Sources.empty(place.label(), new Schema(List.of())) : duck.kept(place.label(), query);
    }
}

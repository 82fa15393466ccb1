package dev.pystep.io.formats;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.io.Batches;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.json.JsonCheck;
import dev.pystep.io.storage.InputFile;
import dev.pystep.io.text.MalformedLines;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.util.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * A CSV or JSON input whose files are read apart, on other machines. No reader sees all values, so `types` must declare
 * every field. Each file is otherwise read as it would be here.
 */
public final class DeclaredText implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int SAMPLE_BYTES = 1 << 20;

    private final Format format;
    private final FormatOptions options;
    private final Map<String, String> types = new LinkedHashMap<>();

    /** Finds the fields in the start of one file, and refuses any that is not declared. */
    public DeclaredText(Place place, InputStream first, Duck duck) throws IOException {
        format = place.format();
        Map<String, String> declared = place.options().types();
        Map<String, String> suggested = new LinkedHashMap<>();
        for (Field field : sample(place, first, duck)) {
            String name = field.getName();
            String found = FieldTypes.nameOf(field);
            String type = declared.getOrDefault(name, declared.get("*"));
            suggested.put(
                    name,
                    type != null
                            ? type
                            : !field.getChildren().isEmpty()
                                    ? "json"
                                    : found.matches("time|\\w+_ns") ? "string" : found);
            if (type != null) {
                types.put(name, type);
            }
        }
        if (types.size() < suggested.size()) {
            throw PystepException.invalid(
                    "On Spark, " + place.label() + " needs `types` for every field, since no task sees all its values."
                            + " Its first rows suggest:\n  types: "
                            + Json.text(suggested).replace("\":\"", "\": \"").replace("\",\"", "\", \""));
        }
        if (format.isDelimited()) {
            place.options().requireKnown(place.label(), types.keySet());
        }
        declared.forEach(types::putIfAbsent);
        types.remove("*");
        if (types.isEmpty()) {
            throw PystepException.invalid("On Spark, " + place.label() + " needs `types` that name every field");
        }
        Map<String, String> all = new LinkedHashMap<>(types);
        all.put("*", "string");
        options =
                place.options().with(place.options().encoding(), place.options().dateFormat(), all);
    }

    private static List<Field> sample(Place place, InputStream first, Duck duck) throws IOException {
        byte[] start = first.readNBytes(SAMPLE_BYTES);
        boolean isCut = first.read() >= 0;
        FormatOptions options = place.options();
        // The cut spoils the last line, which an error output takes.
        Place sample = new Place(
                place.label(),
                new Place.Standard(),
                place.format(),
                false,
                options.with(options.encoding(), options.dateFormat(), Map.of()),
                isCut ? place : null);
        try (MalformedLines malformed = new MalformedLines(sample, duck.scratch())) {
            return Formats.open(sample, new ByteArrayInputStream(start), malformed, duck)
                    .schema()
                    .getFields();
        } catch (PystepException e) {
            if (isCut && place.format() == Format.JSON) {
                // Half an array tells nothing.
                return List.of();
            }
            throw e;
        }
    }

    public Schema fields() {
        return new Schema(types.entrySet().stream()
                .map(field -> FieldTypes.field(field.getKey(), field.getValue()))
                .toList());
    }

    /** The rows of one file, with just the declared fields. This does not start DuckDB. */
    public Batches read(String label, InputStream bytes, Duck duck) throws IOException {
        Place place = new Place(label, new Place.Standard(), format, false, options, null);
        Source source;
        try (MalformedLines none = new MalformedLines(place, duck.scratch())) {
            // One file of JSON may lack a key that `types` names.
            source = format.isJson()
                    ? JsonCheck.open(place, InputFile.of(place, bytes, duck.scratch()), none, duck.scratch())
                    : Formats.open(place, bytes, none, duck);
        }
        for (Field field : source.schema().getFields()) {
            if (!types.containsKey(field.getName())) {
                throw IoErrors.unreadable(
                        label, "it has the field '" + field.getName() + "': name that in `types`", null);
            }
        }
        Schema fields = fields();
        return Sources.scan(source, duck.scratch())
                .batches()
                .mapped(batch -> Vectors.build(
                        fields, batch.getRowCount(), duck.scratch().allocator(), (i, target) -> {
                            FieldVector values = batch.getVector(target.getName());
                            if (values == null) {
                                Vectors.fillWithNulls(target, batch.getRowCount());
                            } else {
                                Vectors.share(values, target);
                            }
                        }));
    }
}

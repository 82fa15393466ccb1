package dev.pystep.io.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pystep.spi.util.Json;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Decides what an output keeps of its input's file-level metadata: whatever is still true of its fields and rows. */
public final class KeptMetadata {
    private static final String PANDAS = "pandas";
    private static final String GEO = "geo";

    /** These entries describe all fields at once in another system's terms, and its readers trust them over the file's own schema. */
    private static final List<String> SCHEMA_PREFIXES = List.of(
            "org.apache.spark.sql.",
            "parquet.avro.",
            "avro.",
            "parquet.proto.",
            "thrift.",
            "iceberg.",
            "delta.",
            "pig.",
            "hoodie",
            "huggingface",
            "writer.model.");

    /** These entries tell Spark and Hive which calendar and zone the file's dates and timestamps are in. */
    private static final List<String> CALENDAR_PREFIXES = List.of("org.apache.spark.", "writer.");

    private KeptMetadata() {}

    /**
     * The metadata for an output.
     *
     * @param origin the input's fields and metadata
     * @param output the output's fields
     * @param unchanged the fields whose type and every value are those of the input's field of the same name
     * @param sameRows whether the output is known to have each of the input's rows once, in the same order
     */
    public static Map<String, String> of(Schema origin, List<Field> output, Set<String> unchanged, boolean sameRows) {
        Set<String> before = new LinkedHashSet<>(names(origin.getFields()));
        List<String> after = names(output);
        Set<String> kept = new HashSet<>(after);
        kept.retainAll(unchanged);
        kept.retainAll(before);
        boolean sameFields = kept.size() == after.size() && after.equals(List.copyOf(before));
        boolean hasNewDates = output.stream().anyMatch(field -> !kept.contains(field.getName()) && hasDates(field));
        Map<String, String> result = new LinkedHashMap<>();
        origin.getCustomMetadata().forEach((key, value) -> {
            String text = value;
            if (key.equals(PANDAS)) {
                text = edited(value, entry -> keepPandas(entry, kept, !before.containsAll(after), sameRows));
            } else if (key.equals(GEO)) {
                text = edited(value, entry -> keepGeo(entry, kept, sameRows));
            } else if (key.equals("r") || startsWithAny(key, SCHEMA_PREFIXES)) {
                // R's attributes and Hudi's index also describe rows.
                boolean describesRows = key.equals("r") || key.startsWith("hoodie");
                text = sameFields && (sameRows || !describesRows) ? value : null;
            } else if (key.equals("ARROW:schema") || (hasNewDates && startsWithAny(key, CALENDAR_PREFIXES))) {
                text = null;
            }
            if (text != null) {
                result.put(key, text);
            }
        });
        return result;
    }

    /** The metadata that is true of several inputs when they are read one after another. */
    public static Map<String, String> common(List<Map<String, String>> inputs) {
        if (inputs.size() == 1) {
            return inputs.get(0);
        }
        Map<String, String> common = new LinkedHashMap<>();
        for (int i = 0; i < inputs.size(); i++) {
            Map<String, String> general = new LinkedHashMap<>(inputs.get(i));
            general.computeIfPresent(PANDAS, (key, value) -> edited(value, KeptMetadata::removeRangeIndex));
            general.computeIfPresent(GEO, (key, value) -> edited(value, KeptMetadata::removeExtents));
            if (i == 0) {
                common.putAll(general);
            }
            common.entrySet().retainAll(general.entrySet());
        }
        return common;
    }

    private static List<String> names(List<Field> fields) {
        return fields.stream().map(Field::getName).toList();
    }

    private static boolean startsWithAny(String key, List<String> prefixes) {
        return prefixes.stream().anyMatch(key::startsWith);
    }

    private static boolean hasDates(Field field) {
        return field.getType() instanceof ArrowType.Date
                || field.getType() instanceof ArrowType.Timestamp
                || field.getChildren().stream().anyMatch(KeptMetadata::hasDates);
    }

    /** Edits a JSON object. Returns null if the text is not one, or if the edit says that nothing of worth is left. */
    private static @Nullable String edited(String text, Predicate<ObjectNode> edit) {
        JsonNode original;
        try {
            original = Json.parse(text);
        } catch (IllegalArgumentException e) {
            return null;
        }
        if (!(original.deepCopy() instanceof ObjectNode entry) || !edit.test(entry)) {
            return null;
        }
        return entry.equals(original) ? text : Json.text(entry);
    }

    private static boolean keepPandas(ObjectNode entry, Set<String> kept, boolean hasNewNames, boolean sameRows) {
        removeIf(
                entry.path("columns"),
                column -> !kept.contains(column.path(column.has("field_name") ? "field_name" : "name")
                        .asText()));
        removeIf(entry.path("index_columns"), index -> index.isTextual() && !kept.contains(index.asText()));
        // If the labels of the columns were numbers or tuples, pandas would fail to parse a new name as one.
        JsonNode labels = entry.path("column_indexes");
        if (hasNewNames
                && (labels.size() > 1
                        || !Set.of("unicode", "object", "string")
                                .contains(labels.path(0).path("pandas_type").asText()))) {
            removeIf(labels, level -> true);
        }
        return sameRows || removeRangeIndex(entry);
    }

    /** A RangeIndex is stored as its bounds, and so labels rows by their positions. */
    private static boolean removeRangeIndex(ObjectNode pandas) {
        removeIf(pandas.path("index_columns"), JsonNode::isObject);
        return true;
    }

    private static boolean keepGeo(ObjectNode entry, Set<String> kept, boolean sameRows) {
        if (!(entry.path("columns") instanceof ObjectNode columns)
                || columns.retain(kept).isEmpty()) {
            return false;
        }
        if (!columns.has(entry.path("primary_column").asText())) {
            entry.put("primary_column", columns.fieldNames().next());
        }
        for (JsonNode each : columns) {
            if (each instanceof ObjectNode column) {
                if (!sameRows) {
                    column.remove("bbox");
                }
                // A covering names the field that holds the bounding box of each row.
                for (JsonNode path : column.path("covering").path("bbox")) {
                    if (!kept.contains(path.path(0).asText())) {
                        column.remove("covering");
                    }
                }
            }
        }
        return true;
    }

    /** Each input has its own bounding box and kinds of geometry. An empty list says that the kinds are unknown. */
    private static boolean removeExtents(ObjectNode geo) {
        for (JsonNode each : geo.path("columns")) {
            if (each instanceof ObjectNode column) {
                column.remove("bbox");
                column.putArray("geometry_types");
            }
        }
        return true;
    }

    private static void removeIf(JsonNode array, Predicate<JsonNode> unwanted) {
        for (Iterator<JsonNode> items = array.elements(); items.hasNext(); ) {
            if (unwanted.test(items.next())) {
                items.remove();
            }
        }
    }
}

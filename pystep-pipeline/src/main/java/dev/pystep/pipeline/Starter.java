package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.Structure;
import dev.pystep.spi.util.Json;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A script that works on any input with a given field.
 *
 * @param keys those that its step needs, beside its mode and structure
 */
public record Starter(String code, Map<String, Object> keys) {
    /** In mode table, the rows are in the variable of the source's name. */
    public static Starter of(Mode mode, @Nullable Structure given, String source, String field) {
        Structure structure =
                Objects.requireNonNullElse(given, mode == Mode.PARTITION ? Structure.PANDAS : Structure.DICT);
        String key = Json.text(field);
        return switch (mode) {
            case VARIABLES ->
                new Starter(
                        "# Runs once a row. Each field is a variable; this one is bound to `value`.\ntext = str(value)",
                        new TreeMap<String, Object>(
                                        Map.of("bind", Map.of("value", field), "adds", Map.of("text", "string")))
                                .descendingMap());
            case TABLE ->
                new Starter(
                        "# Runs once. The whole input is a pandas frame.\nsummary = [{\"rows\": len(" + source
                                + "), \"filled\": " + source + "[" + key + "].count()}]",
                        Map.of("result", "summary"));
            case PARTITION -> new Starter(ofPartition(structure), Map.of());
            default ->
                new Starter(
                        structure == Structure.DICT || structure == Structure.SERIES
                                ? ofRow(mode, key)
                                : ofBatch(mode, structure, key),
                        Map.of());
        };
    }

    private static String ofRow(Mode mode, String key) {
        return "def process(row):\n"
                + switch (mode) {
                    case CELL -> "    return str(row[" + key + "])";
                    case ROW -> "    row[\"text\"] = str(row[" + key + "])\n    return row";
                    default ->
                        "    # Yield any number of rows.\n    if row[" + key + "] is not None:\n        yield row";
                };
    }

    private static String ofBatch(Mode mode, Structure structure, String key) {
        String filled = "rows[" + key + "]."
                + (structure == Structure.PANDAS ? "notna" : structure == Structure.POLARS ? "is_not_null" : "is_valid")
                + "()";
        String result =
                switch (mode) {
                    case CELL -> "filled";
                    case ROW ->
                        structure == Structure.ARROW
                                ? "rows.append_column(\"filled\", filled)"
                                : "rows." + (structure == Structure.PANDAS ? "assign" : "with_columns")
                                        + "(filled=filled)";
                    default -> structure == Structure.PANDAS ? "rows[filled]" : "rows.filter(filled)";
                };
        return "def process(rows):\n    filled = " + filled + "\n    return " + result;
    }

    private static String ofPartition(Structure structure) {
        return structure == Structure.CHUNKS
                ? "def process(chunks):\n    return {\"rows\": sum(len(frame) for frame in chunks)}"
                : "def process(rows):\n    return {\"rows\": len(rows)}";
    }
}

package dev.pystep.pipeline;

import dev.pystep.FieldTypes;
import dev.pystep.Mode;
import dev.pystep.PythonStep;
import dev.pystep.spi.types.Fields;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * How a step would declare the fields that it has given.
 *
 * @param key {@code type}, {@code adds} or {@code returns}
 * @param fields with their types
 */
public record Declaration(String key, Map<String, String> fields) {
    public static Declaration of(PythonStep step, Schema input, Schema output) {
        Map<String, String> before = typesOf(input);
        Map<String, String> after = typesOf(output);
        step.errorColumn().ifPresent(after::remove);
        if (step.mode() == Mode.CELL) {
            after.keySet().retainAll(Set.of(step.column()));
            return new Declaration("type", after);
        }
        Map<String, String> added = new LinkedHashMap<>(after);
        added.entrySet().removeAll(before.entrySet());
        boolean adds = !before.isEmpty()
                && !added.isEmpty()
                && step.mode() != Mode.TABLE
                && after.keySet().stream().limit(before.size()).toList().equals(List.copyOf(before.keySet()));
        return adds ? new Declaration("adds", added) : new Declaration("returns", after);
    }

    /** The names of the fields that a user sees, in order, with those of their types. */
    public static Map<String, String> typesOf(Schema schema) {
        Map<String, String> types = new LinkedHashMap<>();
        schema.getFields().stream()
                .filter(field -> !Fields.isHidden(field))
                .forEach(field -> types.put(field.getName(), FieldTypes.nameOf(field)));
        return types;
    }
}

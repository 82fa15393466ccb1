package dev.pystep.io;

import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * What a sink is told about its rows before the first of them.
 *
 * @param label what messages call the output
 * @param schema the output's fields
 * @param origins the inputs that the rows were made from, by Python steps alone. Empty after SQL
 * @param untouched the fields that no step can have changed, so that each value is that of the origin's field of the same name
 * @param hasLineage whether batches end with the origins' lineage fields. A sink that asked for them takes the untouched fields from the
 *     origin, since their vectors in a batch may be empty stand-ins of Arrow's null type
 */
public record Rows(String label, Schema schema, List<Source> origins, Set<String> untouched, boolean hasLineage) {
    /** Rows of which nothing is known but their fields. */
    public static Rows of(String label, Schema schema) {
        return new Rows(label, schema, List.of(), Set.of(), false);
    }
}

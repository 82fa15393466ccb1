package dev.pystep.spi;

import dev.pystep.FieldTypes;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Lineage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** The fields that say where and why a row failed. */
public final class ErrorFields {
    public static final List<Field> ADDED = List.of(
            FieldTypes.field("error_row", "integer"),
            FieldTypes.field("error_type", "string"),
            FieldTypes.field("error_message", "string"),
            FieldTypes.field("error_line", "integer"));

    private ErrorFields() {}

    /**
     * The input's fields, the error fields, and the input's lineage. An input that is itself a file of failed rows has its old error
     * fields replaced.
     */
    public static Schema schemaOf(List<Field> input) {
        List<String> added = ADDED.stream().map(Field::getName).toList();
        // Malformed lines have no `error_row`. With fewer than the other three, a name is the user's own.
        boolean failedBefore = input.stream().map(Field::getName).toList().containsAll(added.subList(1, added.size()));
        List<Field> fields = new ArrayList<>(input);
        fields.removeIf(field -> Fields.isHidden(field) || (failedBefore && added.contains(field.getName())));
        fields.addAll(ADDED);
        input.stream().filter(Lineage::is).forEach(fields::add);
        return new Schema(fields);
    }

    /** The name of an error field that the input has a field of its own for. */
    public static Optional<String> clash(Schema failedRows) {
        List<String> names = failedRows.getFields().stream().map(Field::getName).toList();
        return ADDED.stream()
                .map(Field::getName)
                .filter(name -> names.indexOf(name) != names.lastIndexOf(name))
                .findFirst();
    }
}

package dev.pystep.spi.types;

import dev.pystep.PystepException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** The rules that every list of fields obeys. */
public final class Fields {
    public static final int MAX_FIELDS = 20_000;
    public static final int MAX_DEPTH = 64;

    /** The metadata key of a last field that is no data, but each row's number from before it was sorted. */
    public static final String ROW_NUMBER = "pystep:row_number";

    private Fields() {}

    public static boolean isRowNumber(Field field) {
        return field.getMetadata().containsKey(ROW_NUMBER);
    }

    /** Whether the field is no data, and no script sees it. */
    public static boolean isHidden(Field field) {
        return isRowNumber(field) || Lineage.is(field);
    }

    /** Refuses a name that occurs twice, and whatever is past the limits. The owner starts the message. */
    public static void check(List<Field> fields, String owner) {
        check(fields, owner, 0);
    }

    private static void check(List<Field> fields, String owner, int depth) {
        if (fields.size()
                > MAX_FIELDS
                        + (depth == 0 ? fields.stream().filter(Fields::isHidden).count() : 0)) {
            throw PystepException.invalid(owner + " has " + fields.size() + " fields, and the limit is " + MAX_FIELDS);
        }
        if (depth > MAX_DEPTH && !fields.isEmpty()) {
            throw PystepException.invalid(owner + " is nested more than " + MAX_DEPTH + " deep");
        }
        Set<String> names = new HashSet<>();
        for (Field field : fields) {
            if (!names.add(field.getName())) {
                throw PystepException.invalid(owner + " has two fields named '" + field.getName() + "': rename one");
            }
            if (field.getDictionary() != null) {
                throw PystepException.invalid(
                        owner + " has the dictionary-encoded field '" + field.getName() + "': decode it first");
            }
            // A map's struct of entries is no level that a user sees.
            check(field.getChildren(), owner, field.getType() instanceof ArrowType.Map ? depth : depth + 1);
        }
    }

    public static Field nullable(Field field, boolean nullable) {
        FieldType type = new FieldType(nullable, field.getType(), null, field.getMetadata());
        return new Field(field.getName(), type, field.getChildren());
    }

    /** The field with room for a null wherever a script could put one. */
    public static Field nullableThroughout(Field field) {
        List<Field> children =
                field.getChildren().stream().map(Fields::nullableThroughout).toList();
        if (field.getType() instanceof ArrowType.Map) {
            Field entries = children.get(0);
            List<Field> pair = List.of(
                    nullable(entries.getChildren().get(0), false),
                    entries.getChildren().get(1));
            children = List.of(new Field(entries.getName(), FieldType.notNullable(entries.getType()), pair));
        }
        return nullable(new Field(field.getName(), field.getFieldType(), children), true);
    }
}

package dev.pystep.io.parquet;

import dev.pystep.io.Names;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** Most readers of Parquet look fields up without regard to letter case, and rename or confuse those that then collide. */
final class FieldNames {
    private FieldNames() {}

    /** Refuses names that cannot stand side by side, at any depth. */
    static void check(List<Field> fields) throws ParquetException {
        check(fields, "");
    }

    private static void check(List<Field> fields, String where) throws ParquetException {
        Optional<String> conflict =
                Names.conflict(fields.stream().map(Field::getName).toList());
        if (conflict.isPresent()) {
            throw new ParquetException(where + conflict.get());
        }
        for (Field field : fields) {
            checkMembers(field, where.isEmpty() ? "the field '" + field.getName() + "' is a struct in which " : where);
        }
    }

    private static void checkMembers(Field field, String where) throws ParquetException {
        if (field.getType() instanceof ArrowType.Struct) {
            check(field.getChildren(), where);
            return;
        }
        for (Field child : field.getChildren()) {
            checkMembers(child, where);
        }
    }
}

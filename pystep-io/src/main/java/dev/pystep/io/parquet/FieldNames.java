package dev.pystep.io.parquet;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
        Map<String, String> seen = new HashMap<>();
        for (Field field : fields) {
            String name = field.getName();
            String other = seen.put(name.toLowerCase(Locale.ROOT), name);
            if (name.isEmpty() || name.contains("\0")) {
                throw new ParquetException(where + "a field's name is empty, or has a NUL character");
            }
            if (name.equals(other)) {
                throw new ParquetException(where + "two fields are named '" + name + "': rename one");
            }
            if (other != null) {
                throw new ParquetException(
                        where + "the fields '" + other + "' and '" + name + "' differ only in letter case: rename one");
            }
            checkMembers(field, where.isEmpty() ? "the field '" + name + "' is a struct in which " : where);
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

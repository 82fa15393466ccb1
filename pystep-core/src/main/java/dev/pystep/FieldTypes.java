package dev.pystep;

import dev.pystep.spi.types.TypeParser;
import dev.pystep.spi.types.ValueType;
import org.apache.arrow.vector.types.pojo.Field;

/** Between pystep's type names, such as {@code list<decimal(9,2)>}, and Arrow's fields. */
public final class FieldTypes {
    private FieldTypes() {}

    /** A nullable field of the named type. */
    public static Field field(String name, String type) {
        return TypeParser.parse(name, type, "UTC");
    }

    /** The name of a field's type. */
    public static String nameOf(Field field) {
        return ValueType.of(field).name();
    }
}

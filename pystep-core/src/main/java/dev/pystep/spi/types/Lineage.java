package dev.pystep.spi.types;

import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * How untouched fields stay in their source while rows go through steps.
 *
 * <p>A host ends its batches with lineage fields, whose values tell it where each row came from: a row number, or a line's bytes. No
 * script sees them. Each result and each failed row gets the values of its source row, or nulls if a frame does not tell that row.
 */
public final class Lineage {
    private static final String KEY = "pystep:lineage";
    private static final String STAND_IN = "pystep:stand_in";

    private Lineage() {}

    public static Field field(String name, ArrowType type) {
        return new Field(name, new FieldType(true, type, null, Map.of(KEY, "")), List.of());
    }

    public static boolean is(Field field) {
        return field.getMetadata().containsKey(KEY);
    }

    public static List<Field> of(Schema schema) {
        return schema.getFields().stream().filter(Lineage::is).toList();
    }

    /** Keeps the name and the position of a field that nobody decodes. Its vectors have no buffers. */
    public static Field standIn(String name) {
        return new Field(name, new FieldType(true, ArrowType.Null.INSTANCE, null, Map.of(STAND_IN, "")), List.of());
    }

    public static boolean isStandIn(Field field) {
        return field.getMetadata().containsKey(STAND_IN);
    }
}

package dev.pystep.io.json;

import dev.pystep.io.text.CellType;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/**
 * One place in the records, whose type is settled. The records themselves are a struct.
 *
 * @param declared null unless `types` declares it
 * @param children a struct's members, in the order of its keys, or a list's item
 */
record JsonField(Field field, @Nullable CellType declared, JsonKeys keys, List<JsonField> children) {
    Kind kind() {
        return ValueType.of(field).kind();
    }

    /** Whether a value's JSON in the input always spells that value. A declared type may make a number of text, or the reverse. */
    boolean isCopyable() {
        return declared == null || declared.kind() == Kind.JSON;
    }

    /** How many vectors hold its values. */
    int vectors() {
        return 1 + children.stream().mapToInt(JsonField::vectors).sum();
    }
}

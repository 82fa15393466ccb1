package dev.pystep.spi;

import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/**
 * What a step can do to its input's fields, as far as its settings and the syntax of its script tell.
 *
 * <p>A field that the step does not read either passes through it untouched, or is not in its output. So a host need not decode such a
 * field, and may push a {@linkplain Lineage#standIn stand-in} for it.
 *
 * @param read the fields whose values or types matter to the step; null for all
 * @param written the fields to which it may give other values; null for all that it reads
 * @param declared the name of the type of each field that it declares
 * @param dropped the fields that its output lacks in any case
 * @param keepsUnread whether the other fields that it does not read are in its output
 * @param returnsRow whether the script returns its row, and so also any list or dict in it that it has changed in place
 */
public record FieldUse(
        @Nullable Set<String> read,
        @Nullable Set<String> written,
        Map<String, String> declared,
        Set<String> dropped,
        boolean keepsUnread,
        boolean returnsRow) {

    public boolean reads(String field) {
        return read == null || read.contains(field);
    }

    /** Whether the input's values of this field may be in the output. */
    public boolean mayPass(String field) {
        return !dropped.contains(field) && (keepsUnread || reads(field));
    }

    /** Whether each result has the value that its source row had in this field. */
    public boolean leavesUntouched(Field field) {
        String name = field.getName();
        ValueType type = ValueType.of(field);
        if (dropped.contains(name)
                || !keepsUnread
                || !declared.getOrDefault(name, type.name()).equals(type.name())) {
            return false;
        }
        boolean isMutable = !type.children().isEmpty() || type.kind() == Kind.JSON;
        return !reads(name) || (written != null && !written.contains(name) && !(returnsRow && isMutable));
    }
}

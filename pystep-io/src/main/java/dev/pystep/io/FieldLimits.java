package dev.pystep.io;

import dev.pystep.PystepException;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** The fields that an output's format cannot hold, whatever their values. */
public final class FieldLimits {
    private FieldLimits() {}

    public static void check(List<Field> fields, Format format, String label) {
        if (format == Format.ARROW) {
            return;
        }
        Names.conflict(fields.stream().map(Field::getName).toList()).ifPresent(why -> {
            throw IoErrors.unwritable(label, why, null);
        });
        for (Field field : fields) {
            problem(ValueType.of(field), format).ifPresent(why -> {
                throw IoErrors.unwritable(label, "the field '" + field.getName() + "' " + why, null);
            });
        }
    }

    public static PystepException noFields(String label) {
        return IoErrors.unwritable(label, "there are no fields. Declare some with `returns`", null);
    }

    private static Optional<String> problem(ValueType type, Format format) {
        if (type.kind() == Kind.OPAQUE
                && !(type.field().getType() instanceof ArrowType.Null)
                && (format == Format.XLSX || format == Format.TABLE)) {
            return Optional.of("is of type " + type.name() + ". `drop` it, or write Parquet or Arrow");
        }
        if (type.kind() == Kind.DECIMAL && type.decimal().getPrecision() > 38) {
            return Optional.of("is a decimal of more than 38 digits. Write Arrow");
        }
        if (type.kind() == Kind.BINARY && format != Format.PARQUET && format != Format.TABLE) {
            return Optional.of("holds bytes. Encode them as text in the script, `drop` the field, or write Parquet");
        }
        List<String> names =
                type.children().stream().map(child -> child.field().getName()).toList();
        Optional<String> conflict = type.kind() == Kind.STRUCT ? Names.conflict(names) : Optional.empty();
        return conflict.map(why -> "is a struct in which " + why)
                .or(() -> type.children().stream()
                        .flatMap(child -> problem(child, format).stream())
                        .findFirst());
    }
}

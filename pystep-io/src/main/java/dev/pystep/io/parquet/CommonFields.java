package dev.pystep.io.parquet;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.spi.types.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** The fields of a source, which hold the values of all its files. */
final class CommonFields {
    private final ParquetFile first;
    private final List<Field> firstFields;
    private final boolean firstHasNanoseconds;
    private final List<Field> fields;

    /** For each field, its entry in the footers' Arrow schema. It is missing unless all files have the same one. */
    private final Map<String, Field> stored;

    /** The fields that some file stores in another way than the first, or in a way that an output should not take over. */
    private final Set<String> uneven = new HashSet<>();

    CommonFields(ParquetFile first) throws IOException {
        this.first = first;
        stored = storedFields(first);
        firstHasNanoseconds = Int96.needsNanoseconds(first);
        firstFields = fieldsOf(first, stored, firstHasNanoseconds);
        fields = new ArrayList<>(firstFields);
        for (ParquetField field : first.fields) {
            if (hasOptionalKeys(field.root())) {
                uneven.add(field.name());
            }
        }
    }

    /** The format forbids such maps and pyarrow refuses them, though Presto has written them. */
    private static boolean hasOptionalKeys(Node node) {
        boolean found = node.field().getType() instanceof ArrowType.Map
                && node.children().get(0).children().get(0).optional();
        for (Node child : node.children()) {
            found |= hasOptionalKeys(child);
        }
        return found;
    }

    private static Map<String, Field> storedFields(ParquetFile file) {
        Map<String, Field> byName = new HashMap<>();
        if (!file.arrowSchema.isEmpty()) {
            for (Field field : ArrowFooter.decode(file.arrowSchema)) {
                byName.put(field.getName(), field);
            }
        }
        return byName;
    }

    private static List<Field> fieldsOf(ParquetFile file, Map<String, Field> stored, boolean hasNanoseconds)
            throws ParquetException {
        List<Field> fields = new ArrayList<>();
        for (ParquetField each : file.fields) {
            Field field = hasNanoseconds
                    ? Int96.inNanoseconds(each.root(), each.root().field())
                    : each.root().field();
            Field entry = stored.get(each.name());
            fields.add(entry == null ? field : ArrowFooter.restore(field, entry));
        }
        FieldNames.check(fields);
        return fields;
    }

    /** Takes in a further file, whose fields must agree with the first file's in name, order and type. */
    void add(ParquetFile file) throws IOException {
        boolean hasNanoseconds = Int96.needsNanoseconds(file);
        if (hasNanoseconds == firstHasNanoseconds
                && file.arrowSchema.equals(first.arrowSchema)
                && file.footer.getSchema().equals(first.footer.getSchema())) {
            return;
        }
        Map<String, Field> itsStored = storedFields(file);
        List<Field> others = fieldsOf(file, itsStored, hasNanoseconds);
        for (int at = 0; at < Math.max(fields.size(), others.size()); at++) {
            Field merged =
                    at < fields.size() && at < others.size() ? merge(fields.get(at), others.get(at), true) : null;
            if (merged == null) {
                throw PystepException.invalid("The sources' fields disagree: field " + (at + 1) + " is "
                        + describe(firstFields, at) + " in " + first.label + ", but " + describe(others, at) + " in "
                        + file.label + ". Make them agree in a `sql` step");
            }
            fields.set(at, merged);
            if (!file.fields.get(at).elements().equals(first.fields.get(at).elements())) {
                uneven.add(merged.getName());
            }
        }
        stored.entrySet().retainAll(itsStored.entrySet());
    }

    private static String describe(List<Field> fields, int at) {
        return at < fields.size()
                ? "'" + fields.get(at).getName() + "' (" + FieldTypes.nameOf(fields.get(at)) + ")"
                : "missing";
    }

    /** A field for the values of both, or null if they disagree. The names of list elements do not count. */
    private static @Nullable Field merge(Field one, Field other, boolean namesCount) {
        ArrowType type = merge(one.getType(), other.getType());
        if (type == null
                || (namesCount && !one.getName().equals(other.getName()))
                || !Objects.equals(
                        one.getMetadata().get(ArrowTypes.EXTENSION),
                        other.getMetadata().get(ArrowTypes.EXTENSION))
                || one.getChildren().size() != other.getChildren().size()) {
            return null;
        }
        List<Field> children = new ArrayList<>();
        for (int i = 0; i < one.getChildren().size(); i++) {
            Field child = merge(one.getChildren().get(i), other.getChildren().get(i), type instanceof ArrowType.Struct);
            if (child == null) {
                return null;
            }
            children.add(child);
        }
        Map<String, String> metadata = new HashMap<>(one.getMetadata());
        metadata.entrySet().retainAll(other.getMetadata().entrySet());
        return Fields.nullable(ArrowTypes.with(one, type, metadata, children), one.isNullable() || other.isNullable());
    }

    private static @Nullable ArrowType merge(ArrowType one, ArrowType other) {
        if (one.equals(other)) {
            return one;
        }
        if (one instanceof ArrowType.Timestamp a
                && other instanceof ArrowType.Timestamp b
                && a.getTimezone() != null
                && b.getTimezone() != null
                && !a.getTimezone().equals(b.getTimezone())) {
            // Instants are the same in any zone, and are shown in that of the first file.
            return merge(a, new ArrowType.Timestamp(b.getUnit(), a.getTimezone()));
        }
        return widened(one).equals(widened(other)) ? widened(one) : null;
    }

    private static ArrowType widened(ArrowType type) {
        if (type instanceof ArrowType.Timestamp timestamp && timestamp.getUnit() == TimeUnit.MILLISECOND) {
            return new ArrowType.Timestamp(TimeUnit.MICROSECOND, timestamp.getTimezone());
        }
        if (type instanceof ArrowType.Time time && time.getUnit() == TimeUnit.MILLISECOND) {
            return new ArrowType.Time(TimeUnit.MICROSECOND, 64);
        }
        return type instanceof ArrowType.FixedSizeBinary ? ArrowType.Binary.INSTANCE : type;
    }

    List<Field> fields() {
        return fields;
    }

    /** How the field at this position is stored, or null if an output cannot store it in the same way. */
    @Nullable
    ParquetField storage(int position) {
        ParquetField field = first.fields.get(position);
        return uneven.contains(field.name()) ? null : field;
    }

    /** The field as the Arrow schema in the footer has it, with its dictionary or extension type, or else as it is read. */
    Field described(int position) {
        Field field = fields.get(position);
        return storage(position) == null ? field : stored.getOrDefault(field.getName(), field);
    }
}

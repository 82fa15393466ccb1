package dev.pystep.pipeline.files;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.internal.Spelling;
import dev.pystep.internal.types.Fields;
import dev.pystep.internal.types.Kind;
import dev.pystep.internal.types.ValueType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** Sources made of others. */
public final class Sources {
    private static final String NUMBER = "pystep row number";

    private Sources() {}

    /** One after another. Their fields must agree in name, order and type. */
    public static Source concatenated(List<Source> sources, Duck duck) throws IOException {
        List<Source> filled = sources.stream().filter(Source::hasFields).toList();
        // A text file without rows has no types that could disagree.
        filled = filled.size() > 1 && filled.stream().anyMatch(source -> source.rows() > 0)
                ? filled.stream().filter(source -> source.rows() > 0).toList()
                : filled;
        if (filled.size() <= 1) {
            return filled.isEmpty() ? sources.get(0) : filled.get(0);
        }
        Source first = filled.get(0);
        List<String> expected = signature(first.schema(duck));
        for (Source other : filled.subList(1, filled.size())) {
            List<String> found = signature(other.schema(duck));
            for (int at = 0; at < Math.max(expected.size(), found.size()); at++) {
                String one = at < expected.size() ? expected.get(at) : "missing";
                String another = at < found.size() ? found.get(at) : "missing";
                if (!one.equals(another)) {
                    throw PystepException.invalid("The sources' fields disagree: field " + (at + 1) + " is " + one
                            + " in " + first.label() + ", but " + another + " in " + other.label()
                            + ". Make them agree in a `sql` step");
                }
            }
        }
        Schema schema = first.schema(duck);
        List<Batches.Opener> openers = new ArrayList<>();
        for (Source source : filled) {
            openers.add(allocator ->
                    Batches.of(source.read(duck), allocator).mapped(batch -> Layouts.as(schema, batch, allocator)));
        }
        long rows = filled.stream().mapToLong(Source::rows).sum();
        return Source.of(
                first.label(),
                schema.getFields().stream().map(Fields::nullableThroughout).toList(),
                rows,
                List.of(),
                allocator -> Batches.chained(openers, allocator));
    }

    /** Each field's name and type. Sources that are read one after another must agree in these. */
    public static List<String> signature(Schema schema) {
        return schema.getFields().stream()
                .map(field -> "'" + field.getName() + "' (" + FieldTypes.nameOf(field) + ")")
                .toList();
    }

    /** Ties keep their order, and a last field keeps each row's number for messages. */
    public static Source sorted(Source source, List<SortKey> keys, Duck duck) throws IOException {
        List<Field> fields = new ArrayList<>(source.schema(duck).getFields());
        List<String> names = fields.stream().map(Field::getName).toList();
        for (SortKey key : keys) {
            if (!names.contains(key.field())) {
                throw PystepException.invalid("Cannot sort " + source.label() + " by the field '" + key.field()
                        + "', since there is none" + Spelling.advice(key.field(), names));
            }
            if (ValueType.of(fields.get(names.indexOf(key.field()))).kind() == Kind.NUMERIC) {
                throw PystepException.invalid("Cannot sort " + source.label() + " by the field '" + key.field()
                        + "', since `numeric` would sort as text: make it a decimal");
            }
        }
        String number = Duck.identifier(NUMBER);
        String order = keys.stream().map(key -> key.sql() + ", ").collect(Collectors.joining()) + number;
        String query = "select *, row_number() over () as " + number + " from ("
                + source.inDuck(duck).query() + ") order by " + order;
        FieldType numbers = new FieldType(true, new ArrowType.Int(64, true), null, Map.of(Fields.ROW_NUMBER, ""));
        fields.add(new Field(NUMBER, numbers, List.of()));
        return new Source(source.label(), query, source.rows(), fields, List.of());
    }
}

package dev.pystep.io;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Lineage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Sources made of splits or of other sources, and ways to read one. */
public final class Sources {
    private record Plain(String label, Schema schema, long rows, List<Field> lineage, List<Split> splits)
            implements Source {}

    /** Starts to read a split that can give only all its fields at once, with the lineage fields after them. */
    public interface WholeSplit {
        Batches open(BufferAllocator allocator) throws IOException;
    }

    private Sources() {}

    public static Source of(String label, Schema schema, long rows, List<Field> lineage, List<Split> splits) {
        return new Plain(label, schema, rows, lineage, splits);
    }

    /** A source of splits that always decode every field. Its schema may end with lineage fields. */
    public static Source ofWhole(String label, Schema whole, long rows, List<? extends WholeSplit> splits) {
        List<Field> lineage = Lineage.of(whole);
        List<Field> fields =
                whole.getFields().stream().filter(field -> !Lineage.is(field)).toList();
        Source shape = of(label, new Schema(fields, whole.getCustomMetadata()), rows, lineage, List.of());
        List<Split> projected = splits.stream()
                .<Split>map(split -> (projection, allocator) -> {
                    Schema schema = projection.schemaOf(shape);
                    return split.open(allocator).mapped(batch -> Layouts.select(schema, batch, allocator));
                })
                .toList();
        return of(label, shape.schema(), rows, lineage, projected);
    }

    public static Source empty(String label, Schema schema) {
        return of(label, schema, 0, List.of(), List.of());
    }

    /** At most so many rows. */
    public static Source first(Source source, long count) {
        if (count >= source.rows()) {
            return source;
        }
        Split split = (projection, allocator) -> new Batches() {
            private final Iterator<Split> splits = source.splits().iterator();
            private @Nullable Batches current;
            private long left = count;

            @Override
            public @Nullable VectorSchemaRoot next() throws IOException {
                while (left > 0 && (current != null || splits.hasNext())) {
                    current = current == null ? splits.next().read(projection, allocator) : current;
                    try (VectorSchemaRoot batch = current.next()) {
                        if (batch != null) {
                            RowSelection rows = RowSelection.range(0, (int) Math.min(left, batch.getRowCount()));
                            left -= rows.rows();
                            return Layouts.take(List.of(batch), rows, allocator);
                        }
                    }
                    close();
                }
                return null;
            }

            @Override
            public void close() throws IOException {
                if (current != null) {
                    current.close();
                }
                current = null;
            }
        };
        return of(source.label(), source.schema(), count, source.lineage(), List.of(split));
    }

    /** One after another. Their fields must agree in name, order and type. */
    public static Source concatenated(List<Source> sources) {
        List<Source> filled = withRows(sources);
        if (filled.size() == 1) {
            return filled.get(0);
        }
        Source first = filled.get(0);
        filled.forEach(other -> requireSameFields(first, other));
        boolean sharesLineage =
                filled.stream().allMatch(source -> source.lineage().equals(first.lineage()));
        Source shape = of(
                first.label(),
                new Schema(first.schema().getFields().stream()
                        .map(Fields::nullableThroughout)
                        .toList()),
                filled.stream().mapToLong(Source::rows).sum(),
                sharesLineage ? first.lineage() : List.of(),
                List.of());
        List<Split> splits = filled.stream()
                .flatMap(source -> source.splits().stream())
                .<Split>map(split -> (projection, allocator) -> {
                    Schema schema = projection.schemaOf(shape);
                    return split.read(projection, allocator).mapped(batch -> Layouts.as(schema, batch, allocator));
                })
                .toList();
        return of(shape.label(), shape.schema(), shape.rows(), shape.lineage(), splits);
    }

    /** At least one. A text file without rows has no types that could disagree with the others'. */
    private static List<Source> withRows(List<Source> sources) {
        List<Source> withFields = sources.stream()
                .filter(source -> !source.schema().getFields().isEmpty())
                .toList();
        List<Source> withRows =
                withFields.stream().filter(source -> source.rows() > 0).toList();
        return !withRows.isEmpty() ? withRows : !withFields.isEmpty() ? withFields : sources.subList(0, 1);
    }

    private static void requireSameFields(Source first, Source other) {
        List<String> expected = signature(first.schema());
        List<String> found = signature(other.schema());
        for (int at = 0; at < Math.max(expected.size(), found.size()); at++) {
            String one = at < expected.size() ? expected.get(at) : "missing";
            String another = at < found.size() ? found.get(at) : "missing";
            if (!one.equals(another)) {
                throw PystepException.invalid("The sources' fields disagree: field " + (at + 1) + " is " + one + " in "
                        + first.label() + ", but " + another + " in " + other.label()
                        + ". Make them agree in a `sql` step");
            }
        }
    }

    /** Each field's name and type. Sources that are read one after another must agree in these. */
    public static List<String> signature(Schema schema) {
        return schema.getFields().stream()
                .map(field -> "'" + field.getName() + "' (" + FieldTypes.nameOf(field) + ")")
                .toList();
    }

    /** Reads the wanted fields, and puts a stand-in in the place of each other one. */
    public static RowStream scan(Source source, Predicate<String> wanted, boolean withLineage, Scratch scratch) {
        List<Field> fields = new ArrayList<>(source.schema().getFields());
        List<Integer> decoded = new ArrayList<>();
        for (int at = 0; at < fields.size(); at++) {
            Field field = fields.get(at);
            if (Fields.isHidden(field) || wanted.test(field.getName())) {
                decoded.add(at);
            } else {
                fields.set(at, Lineage.standIn(field.getName()));
            }
        }
        // A sort's row numbers stay the last field.
        int end = fields.size()
                - (int) fields.stream().filter(Fields::isRowNumber).count();
        fields.addAll(end, withLineage ? source.lineage() : List.of());
        Schema schema = new Schema(fields);
        Batches batches = new Scan(source, new Projection(decoded, withLineage), scratch.allocator());
        return new RowStream(schema, batches.mapped(batch -> {
            scratch.requireGoingOn();
            return Layouts.select(schema, batch, scratch.allocator());
        }));
    }

    public static RowStream scan(Source source, Scratch scratch) {
        return scan(source, field -> true, false, scratch);
    }

    /** All fields, for code that takes Arrow's own kind of stream. The caller closes it. */
    public static ArrowReader reader(Source source, Scratch scratch) {
        return scan(source, scratch).asReader(scratch);
    }
}

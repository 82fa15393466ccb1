package dev.pystep.internal.engine;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.Structure;
import dev.pystep.Table;
import dev.pystep.internal.worker.Message;
import dev.pystep.spi.columns.Dictionaries;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Spelling;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** The whole tables of one run. Each worker gets them before it loads the script. */
final class Tables {
    private final StepSpec spec;
    private final List<Map<String, Object>> descriptions = new ArrayList<>();
    /** For further workers, which mode table has only to try again. */
    private final List<Message> kept = new ArrayList<>();

    private long rows;

    Tables(StepSpec spec) {
        this.spec = spec;
    }

    /** Reads a table to its end, and sends it to the first worker as it goes. */
    void add(String variable, ArrowReader reader, Consumer<Message> first) throws IOException {
        Table table = spec.tables().getOrDefault(variable, Table.of(Structure.PANDAS));
        VectorSchemaRoot root = reader.getVectorSchemaRoot();
        Schema schema = Dictionaries.decode(root.getSchema(), reader);
        Fields.check(schema.getFields(), "The table '" + variable + "'");
        List<ValueType> types = schema.getFields().stream().map(ValueType::of).toList();
        List<String> names = schema.getFields().stream().map(Field::getName).toList();
        Map<String, String> columns = columns(variable, table, names);
        boolean isSource = spec.mode() == Mode.TABLE;
        // `adds` passes on also the fields that the script does not get.
        boolean whole = isSource && spec.keepsInput() && !spec.declared().isEmpty();
        List<Integer> crossing = IntStream.range(0, names.size())
                .filter(at -> whole || columns.containsValue(names.get(at)))
                .boxed()
                .toList();
        descriptions.add(Map.of(
                "name",
                variable,
                "as",
                table.as().toString(),
                "columns",
                columns,
                "fields",
                crossing.stream()
                        .map(at -> StepPlan.describeInput(types.get(at), spec, isSource))
                        .toList()));
        List<ByteBuffer> name = List.of(StandardCharsets.UTF_8.encode(variable));
        // The first batch is the empty one that a reader starts with, so that an empty table has one too.
        do {
            try (Slice slice = new Slice(
                    root.getFieldVectors().isEmpty()
                            ? root
                            : Dictionaries.decode(
                                    root, reader, root.getVector(0).getAllocator()),
                    0)) {
                Message message = new Message(Message.Kind.TABLE, slice.parts(name, crossing, types, true));
                first.accept(message);
                kept.addAll(isSource && spec.errors().retries() == 0 ? List.of() : List.of(message));
                rows += slice.rows().getRowCount();
            }
        } while (reader.loadNextBatch());
    }

    /** For each column's label, its field. */
    private static Map<String, String> columns(String variable, Table table, List<String> names) {
        List<String> chosen = table.fields().isEmpty() ? names : table.fields();
        List<String> named = new ArrayList<>(chosen);
        named.addAll(table.bind().values());
        for (String name : named) {
            if (!names.contains(name)) {
                throw PystepException.invalid(
                        "The table '" + variable + "' has no field '" + name + "'" + Spelling.advice(name, names));
            }
        }
        Map<String, String> labels = new LinkedHashMap<>();
        table.bind().forEach((label, field) -> labels.put(field, label));
        Map<String, String> columns = new LinkedHashMap<>();
        for (String name : chosen) {
            if (columns.put(labels.getOrDefault(name, name), name) != null) {
                throw PystepException.invalid("The table '" + variable + "' would have two columns named '"
                        + labels.getOrDefault(name, name) + "'");
            }
        }
        return columns;
    }

    List<Map<String, Object>> describe() {
        return descriptions;
    }

    List<Message> messages() {
        return kept;
    }

    long rows() {
        return rows;
    }
}

package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.Structure;
import dev.pystep.spi.FieldUse;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Lineage;
import dev.pystep.spi.types.TypeParser;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Spelling;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** A step's settings applied to one input: which fields come out, and what the workers are told. */
final class StepPlan {
    private final StepSpec spec;
    private final Schema schema;
    private final List<ValueType> input;

    /** Those of the input's fields, and then of the hidden ones. */
    private final List<ValueType> batchTypes;

    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private final Map<String, String> declared;
    private final @Nullable Output output;

    /**
     * @param annotation the type that the script's return annotation declares
     * @param use what the script's syntax tells
     */
    StepPlan(StepSpec spec, Schema schema, @Nullable String annotation, FieldUse use) {
        this.spec = spec;
        this.schema = schema;
        Fields.check(schema.getFields(), "The input of step '" + spec.name() + "'");
        input = schema.getFields().stream()
                .filter(field -> !Fields.isHidden(field))
                .map(ValueType::of)
                .toList();
        batchTypes = schema.getFields().stream().map(ValueType::of).toList();
        input.forEach(type -> positions.put(type.field().getName(), positions.size()));
        checkSources();
        requireFree(positions.keySet().stream()
                .filter(name -> !spec.drop().contains(name))
                .toList());
        boolean annotated = spec.mode() == Mode.CELL && spec.declared().isEmpty() && annotation != null;
        declared = annotated ? Map.of(spec.column(), annotation) : spec.declared();

        List<String> cast =
                spec.casts().keySet().stream().filter(name -> !name.equals("*")).toList();
        requireKnown("cast", spec.mode() == Mode.TABLE && input.isEmpty() ? List.of() : cast, positions.keySet());
        output = !declared.isEmpty()
                ? outputOf(declared, spec.keepsInput())
                : onlyFilters(use) ? outputOf(Map.of(), true) : null;
        if (spec.mode() == Mode.CELL || (!declared.isEmpty() && spec.keepsInput())) {
            // Otherwise a script may make further fields, which `drop` may name.
            Set<String> known = new LinkedHashSet<>(positions.keySet());
            known.addAll(spec.mode() == Mode.CELL ? Set.of(spec.column()) : declared.keySet());
            requireKnown("drop", spec.drop(), known);
        } else if (declared.isEmpty()) {
            // A slip of the pen must not let a field through that was meant to go.
            List<String> slips = spec.drop().stream()
                    .filter(name -> !spec.script().contains('"' + name + '"')
                            && !spec.script().contains("'" + name + "'"))
                    .filter(name -> Spelling.nearest(name, positions.keySet()).isPresent())
                    .toList();
            requireKnown("drop", slips, positions.keySet());
        }
    }

    /**
     * Whether the script can only drop or repeat rows, so that its fields are known without a look at its results. A value that it reads
     * must be one that cannot be changed in place, and of a field that exists, since {@code setdefault} would add any other.
     */
    private boolean onlyFilters(FieldUse use) {
        return (spec.mode() == Mode.ROW || spec.mode() == Mode.ROWS)
                && spec.structure() == Structure.DICT
                && spec.casts().isEmpty()
                && !spec.options().containsKey("argument")
                && use.returnsRow()
                && Set.of().equals(use.written())
                && use.read() != null
                && use.read().stream().allMatch(name -> position(name) >= 0 && isImmutable(input.get(position(name))));
    }

    private static boolean isImmutable(ValueType type) {
        return type.children().isEmpty() && type.kind() != Kind.JSON && type.kind() != Kind.STRUCT;
    }

    /** The fields that settings name as a source of something. */
    private void checkSources() {
        requireKnown("partition by", spec.partitionBy(), positions.keySet());
        for (String key : spec.partitionBy()) {
            ValueType type = input.get(position(key));
            if (type.kind() == Kind.OPAQUE || !type.children().isEmpty()) {
                throw PystepException.invalid("Step '" + spec.name() + "' cannot partition by the field '" + key
                        + "' of type " + type.name() + ": choose a scalar");
            }
        }
        for (String key : List.of("argument", "script_field", "script_file_field")) {
            if (spec.options().get(key) instanceof String field) {
                requireKnown("take its `" + key + "` from", List.of(field), positions.keySet());
            }
        }
    }

    private void requireFree(Collection<String> names) {
        String column = spec.errors().column();
        if (column != null && names.contains(column)) {
            throw PystepException.invalid("Step '" + spec.name() + "' has a field '" + column
                    + "' already: give `error_column` another name");
        }
    }

    private void requireKnown(String key, Collection<String> names, Collection<String> known) {
        for (String name : names) {
            if (!known.contains(name)) {
                throw PystepException.invalid("Step '" + spec.name() + "' cannot " + key + " the field '" + name
                        + "', since there is none" + Spelling.advice(name, known));
            }
        }
    }

    StepSpec spec() {
        return spec;
    }

    Schema schema() {
        return schema;
    }

    List<ValueType> input() {
        return input;
    }

    List<ValueType> batchTypes() {
        return batchTypes;
    }

    /** The lineage fields, which follow the input's own. */
    List<Output.Column> lineage() {
        return IntStream.range(input.size(), batchTypes.size())
                .filter(at -> Lineage.is(batchTypes.get(at).field()))
                .mapToObj(at -> new Output.Column(batchTypes.get(at), at, false))
                .toList();
    }

    /** Whether only the worker can tell a result's source row, since a call gives any number of results for many rows. */
    boolean workerHasLineage() {
        return spec.mode() == Mode.PARTITION || (spec.mode() == Mode.ROWS && spec.isVectorized());
    }

    /** The place of the input's field of this name, or -1. */
    int position(String name) {
        return positions.getOrDefault(name, -1);
    }

    /** Null if the fields are to be inferred. */
    @Nullable
    Output declaredOutput() {
        return output;
    }

    /** The output for the fields that a worker inferred. */
    Output inferredOutput(JsonNode fields, boolean anyResult, boolean anyFailed) {
        Map<String, String> types = new LinkedHashMap<>();
        fields.forEach(field ->
                types.put(field.path("name").asText(), field.path("type").textValue()));
        lineage().forEach(column -> types.remove(column.type().field().getName()));
        if (spec.mode() == Mode.CELL && !anyResult) {
            types.put(spec.column(), position(spec.column()) < 0 ? "string" : null);
        }
        if (anyFailed && spec.errors().column() != null && spec.mode() != Mode.CELL) {
            // A failed row stays whole, whatever the results have.
            positions.keySet().stream().filter(name -> !types.containsKey(name)).forEach(name -> types.put(name, null));
        }
        return outputOf(types, spec.mode() == Mode.CELL || (!anyResult && types.isEmpty()));
    }

    /** A type of null is that of the input's field. */
    private Output outputOf(Map<String, String> types, boolean keepsInput) {
        Set<String> names = new LinkedHashSet<>(keepsInput ? positions.keySet() : Set.of());
        names.addAll(types.keySet());
        spec.drop().forEach(names::remove);
        List<Output.Column> columns = new ArrayList<>();
        for (String name : names) {
            columns.add(column(name, types.get(name), spec.mode() != Mode.CELL || types.containsKey(name)));
        }
        requireFree(names);
        Output result = new Output(columns, spec.errors().column(), lineage(), workerHasLineage());
        Fields.check(result.schema().getFields(), "The output of step '" + spec.name() + "'");
        return result;
    }

    private Output.Column column(String name, @Nullable String type, boolean writable) {
        int position = position(name);
        ValueType given = position < 0 ? null : input.get(position);
        ValueType wanted = type == null ? Objects.requireNonNull(given) : parse(name, type, spec);
        if (given == null || !given.name().equals(wanted.name())) {
            return new Output.Column(wanted, position, given != null);
        }
        // The input's own field, so that its buffers serve for the values that are kept.
        Field field = writable ? Fields.nullableThroughout(given.field()) : given.field();
        return new Output.Column(ValueType.of(field), position, false);
    }

    static ValueType parse(String name, String type, StepSpec spec) {
        return ValueType.of(TypeParser.parse(name, type, Objects.requireNonNullElse(spec.timezone(), "UTC")));
    }

    /** For the LOAD message. */
    Map<String, Object> describe() {
        Map<String, Object> step = new LinkedHashMap<>();
        step.put(
                "input",
                input.stream().map(type -> describeInput(type, spec, true)).toList());
        step.put(
                "lineage",
                lineage().stream()
                        .filter(column -> workerHasLineage())
                        .map(column -> describeInput(column.type(), spec, false))
                        .toList());
        step.put("declared", output == null ? null : declared.isEmpty() || spec.keepsInput() ? "adds" : "returns");
        step.put("names", List.copyOf(declared.keySet()));
        step.put("output", output == null ? null : output.describe());
        return step;
    }

    static Map<String, Object> describeInput(ValueType type, StepSpec spec, boolean withCast) {
        Map<String, Object> field = type.describe();
        field.put("parts", type.partCount());
        String name = type.field().getName();
        String cast = spec.casts().getOrDefault(name, spec.casts().get("*"));
        if (withCast && cast != null && !parse(name, cast, spec).name().equals(type.name())) {
            field.put("cast", parse(name, cast, spec).describe());
        }
        return field;
    }
}

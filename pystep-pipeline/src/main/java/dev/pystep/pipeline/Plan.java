package dev.pystep.pipeline;

import dev.pystep.PythonRuntime;
import dev.pystep.io.Place;
import dev.pystep.io.SortKey;
import dev.pystep.io.Source;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.duckdb.SqlTree;
import dev.pystep.io.formats.Formats;
import dev.pystep.pipeline.Pipeline.Step;
import dev.pystep.spi.FieldUse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/**
 * Decides which fields of each input and step are decoded, and which stay in their source.
 *
 * <p>Going forward from the inputs, it finds the fields that no step can have changed. Going back from the outputs, it finds the fields
 * that a script, a query or a sink needs as values. A sink needs no value of an untouched field that it can copy from the input.
 */
final class Plan {
    /**
     * Where the rows of an input or a step come from.
     *
     * @param inputs those that they were made from, by Python steps alone
     * @param untouched the fields that still have the inputs' values, as the first input describes them
     * @param hasLineage whether the rows can still tell a sink where each came from
     */
    record Origin(List<Source> inputs, Map<String, Field> untouched, boolean hasLineage) {
        static final Origin UNKNOWN = new Origin(List.of(), Map.of(), false);
    }

    /** What the readers of an input or a step need of its rows. */
    record Need(Predicate<String> fields, boolean lineage) {
        static final Need NOTHING = new Need(field -> false, false);
        static final Need VALUES = new Need(field -> true, false);

        Need and(Need other) {
            return new Need(fields.or(other.fields), lineage || other.lineage);
        }
    }

    private final Map<String, Source> inputs;
    private final Map<String, FieldUse> uses = new HashMap<>();
    private final Map<String, SqlTree> trees = new HashMap<>();
    private final Map<String, Origin> origins = new HashMap<>();
    private final Map<String, Need> needs = new HashMap<>();

    /** With {@code keepsAll}, every field of every step is decoded, for somebody to look at. */
    Plan(Pipeline pipeline, Map<String, Source> inputs, boolean keepsAll, PythonRuntime python, Duck duck) {
        this.inputs = inputs;
        inputs.forEach((name, source) -> origins.put(name, originOf(source)));
        for (Step step : pipeline.steps()) {
            if (step.sql() != null) {
                trees.put(step.name(), new SqlTree(step.sql(), duck));
            } else if (!keepsAll) {
                uses.put(step.name(), python.fieldUse(Objects.requireNonNull(step.python())));
                origins.put(step.name(), originAfter(step));
            }
        }
        for (int at = pipeline.steps().size() - 1; at >= 0; at--) {
            Step step = pipeline.steps().get(at);
            if (keepsAll) {
                Stream.concat(Stream.of(step.name()), step.sources().stream()).forEach(name -> add(name, Need.VALUES));
            } else {
                addNeedsOf(step);
            }
        }
    }

    private static Origin originOf(Source input) {
        Map<String, Field> fields = new HashMap<>();
        input.schema().getFields().forEach(field -> fields.put(field.getName(), field));
        return new Origin(List.of(input), fields, !input.lineage().isEmpty());
    }

    Origin origin(String name) {
        return origins.getOrDefault(name, Origin.UNKNOWN);
    }

    /** Of the rows as they come into a Python step, and so of its failed rows. */
    Origin originBefore(Step step) {
        List<Origin> all = step.from().stream().map(this::origin).toList();
        if (all.isEmpty() || all.contains(Origin.UNKNOWN)) {
            return Origin.UNKNOWN;
        }
        List<Source> sources =
                all.stream().flatMap(each -> each.inputs.stream()).toList();
        Map<String, Field> untouched = new HashMap<>(all.get(0).untouched);
        all.forEach(each -> untouched.entrySet().retainAll(each.untouched.entrySet()));
        boolean isInOrder = sources.size() == 1 && step.order().isEmpty();
        boolean hasLineage = all.stream().allMatch(Origin::hasLineage)
                && sources.stream().map(Source::getClass).distinct().count() == 1
                && (isInOrder || Formats.hasWholeRecords(sources.get(0)));
        return new Origin(sources, untouched, hasLineage);
    }

    private Origin originAfter(Step step) {
        Origin before = originBefore(step);
        if (before.inputs.isEmpty()) {
            return Origin.UNKNOWN;
        }
        Map<String, Field> untouched = new HashMap<>(before.untouched);
        untouched.values().removeIf(field -> !useOf(step).leavesUntouched(field));
        // A step that leaves no field untouched may also give its results in any order.
        boolean hasLineage =
                before.hasLineage && (!untouched.isEmpty() || Formats.hasWholeRecords(before.inputs.get(0)));
        return new Origin(before.inputs, untouched, hasLineage);
    }

    private FieldUse useOf(Step step) {
        return Objects.requireNonNull(uses.get(step.name()));
    }

    /** The fields that a step's script is known to write. */
    Set<String> writtenBy(String step) {
        return Objects.requireNonNullElse(Objects.requireNonNull(uses.get(step)).written(), Set.of());
    }

    SqlTree treeOf(Step step) {
        return Objects.requireNonNull(trees.get(step.name()));
    }

    private void addNeedsOf(Step step) {
        if (step.output() != null) {
            add(step.name(), needOf(step.output(), origin(step.name())));
        }
        step.tables().values().forEach(table -> add(table, Need.VALUES));
        step.from().forEach(source -> add(source, needBefore(step)));
    }

    private void add(String name, Need need) {
        needs.merge(name, need, Need::and);
    }

    Need need(String name) {
        return needs.getOrDefault(name, Need.NOTHING);
    }

    /** What a step needs of the rows that it reads, for itself and for all that follows it. */
    Need needBefore(Step step) {
        if (step.sql() != null) {
            return new Need(treeOf(step).usedFields(), false);
        }
        if (!uses.containsKey(step.name())) {
            return Need.VALUES;
        }
        FieldUse use = useOf(step);
        Need after = need(step.name());
        Set<String> keys = step.order().stream().map(SortKey::field).collect(Collectors.toSet());
        Need own = new Need(
                field -> use.reads(field) || keys.contains(field) || (use.mayPass(field) && after.fields.test(field)),
                after.lineage);
        return step.errorOutput() == null ? own : own.and(needOf(step.errorOutput(), originBefore(step)));
    }

    /** What an output needs of rows that have this origin. */
    Need needOf(Place output, Origin origin) {
        if (!origin.hasLineage) {
            return Need.VALUES;
        }
        Set<String> copied = new HashSet<>(origin.untouched.keySet());
        for (Source input : origin.inputs) {
            Optional<Set<String>> copyable = Formats.copyable(input, output, likeOf(output));
            if (copyable.isEmpty()) {
                return Need.VALUES;
            }
            copied.retainAll(copyable.get());
        }
        return new Need(field -> !copied.contains(field), true);
    }

    /** The input that an output's `like` names. */
    @Nullable
    Source likeOf(Place output) {
        return inputs.get(output.options().written().like());
    }
}

package dev.pystep.pipeline;

import dev.pystep.PythonRuntime;
import dev.pystep.StepStats;
import dev.pystep.io.Place;
import dev.pystep.io.RowStream;
import dev.pystep.io.Rows;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.arrow.RowFile;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.duckdb.Sorter;
import dev.pystep.io.duckdb.SqlRun;
import dev.pystep.io.sql.Sql;
import dev.pystep.pipeline.Pipeline.Step;
import dev.pystep.spi.ErrorFields;
import dev.pystep.spi.types.Lineage;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Moves rows through a pipeline's steps, as its {@link Plan} says. A step that is read once streams into its reader. Any other is stored
 * first, so that each step runs once.
 */
final class Flow {
    private final Pipeline pipeline;
    private final Plan plan;
    private final PythonRuntime python;
    private final Duck duck;
    private final Scratch scratch;
    private final Outputs outputs;
    private final RunListener listener;

    /** The inputs, and each step's rows once they are stored. */
    private final Map<String, Source> sources;

    private final Map<String, StepStream> runs = new HashMap<>();

    Flow(
            Pipeline pipeline,
            Plan plan,
            Map<String, Source> inputs,
            PythonRuntime python,
            Duck duck,
            Outputs outputs,
            RunListener listener) {
        this.pipeline = pipeline;
        this.plan = plan;
        this.python = python;
        this.duck = duck;
        this.outputs = outputs;
        this.listener = listener;
        scratch = duck.scratch();
        sources = new HashMap<>(inputs);
    }

    void run() throws IOException {
        for (Step step : pipeline.steps()) {
            List<Step> readers = pipeline.readersOf(step.name());
            if (step.python() != null
                    && step.output() == null
                    && readers.size() == 1
                    && canStream(step, readers.get(0))) {
                continue;
            }
            if (step.sql() != null || !readers.isEmpty()) {
                keep(step);
            }
            if (step.output() != null || !sources.containsKey(step.name())) {
                try (RowStream rows = open(step.name(), plan.need(step.name()))) {
                    if (step.output() == null) {
                        rows.drain();
                    } else {
                        write(rows, plan.origin(step.name()), () -> unchangedIn(step.name()), step.output());
                    }
                }
            }
        }
    }

    private static boolean canStream(Step step, Step reader) {
        return reader.order().isEmpty()
                && reader.from().equals(List.of(step.name()))
                && reader.timesItReads(step.name()) == 1;
    }

    /** The rows of an input or a step, for which only the steps that lead to it run. */
    Source kept(String name) throws IOException {
        if (!sources.containsKey(name)) {
            keptWithSources(pipeline.step(name));
        }
        return source(name);
    }

    Source keptWithSources(Step step) throws IOException {
        for (String name : step.sources()) {
            kept(name);
        }
        keep(step);
        return source(step.name());
    }

    private void keep(Step step) throws IOException {
        if (step.sql() != null) {
            query(step, step.sql());
            return;
        }
        try (RowStream rows = start(step)) {
            sources.put(step.name(), RowFile.of(rows, "step '" + step.name() + "'", scratch.newFile()));
        }
    }

    private Source source(String name) {
        return Objects.requireNonNull(sources.get(name));
    }

    private RowStream open(String name, Plan.Need need) throws IOException {
        return sources.containsKey(name) ? scan(source(name), need) : start(pipeline.step(name));
    }

    private RowStream scan(Source source, Plan.Need need) {
        return Sources.scan(source, need.fields(), need.lineage(), scratch);
    }

    private void query(Step step, Sql sql) throws IOException {
        long start = System.nanoTime();
        SqlRun query = new SqlRun(sql, plan.treeOf(step), duck);
        Source result = query.run(step.from(), new SqlRun.Tables() {
            @Override
            public @Nullable Source stored(String name) {
                return sources.get(name);
            }

            @Override
            public RowStream open(String name) throws IOException {
                return Flow.this.open(name, plan.needBefore(step));
            }
        });
        sources.put(step.name(), result);
        Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
        listener.progress(new StepStats(step.name(), query.rowsIn(), result.rows(), 0, 0, 0, elapsed, List.of()));
    }

    /** Null in mode table. */
    private @Nullable RowStream inputOf(Step step) throws IOException {
        if (step.from().isEmpty()) {
            return null;
        }
        Plan.Need need = plan.needBefore(step);
        if (!sources.containsKey(step.from().get(0))) {
            return start(pipeline.step(step.from().get(0)));
        }
        Source source = Sources.concatenated(
                step.from().stream().map(name -> asNeeded(source(name), step)).toList());
        listener.expect(step.name(), source.rows());
        return scan(
                step.order().isEmpty()
                        ? source
                        : Sorter.sorted(source, step.order(), need.fields(), need.lineage(), duck),
                need);
    }

    /** Stored steps have stand-ins for other fields each. To be read one after another, they must describe those alike. */
    private Source asNeeded(Source source, Step step) {
        if (step.from().size() == 1) {
            return source;
        }
        Predicate<String> needed = plan.needBefore(step).fields();
        List<Field> fields = source.schema().getFields().stream()
                .map(field -> needed.test(field.getName()) ? field : Lineage.standIn(field.getName()))
                .toList();
        return Sources.of(source.label(), new Schema(fields), source.rows(), source.lineage(), source.splits());
    }

    private RowStream start(Step step) throws IOException {
        RowStream input = inputOf(step);
        Map<String, Source> tables = new LinkedHashMap<>();
        step.tables().forEach((variable, name) -> tables.put(variable, source(name)));
        StepStream run = StepStream.start(Objects.requireNonNull(step.python()), input, tables, python, scratch);
        runs.put(step.name(), run);
        run.expect(rowsBefore(step));
        RowStream results = run.rows();
        Schema fields = input != null
                ? input.schema()
                : tables.size() == 1 ? source(step.sources().get(0)).schema() : new Schema(List.of());
        listener.fields(step.name(), fields, results.schema());
        return results;
    }

    /** A guess, since a step that streams into this one may drop or repeat rows. */
    private long rowsBefore(Step step) {
        return step.from().stream()
                .mapToLong(name -> sources.containsKey(name) ? source(name).rows() : rowsBefore(pipeline.step(name)))
                .sum();
    }

    /** Once its steps have run: the fields in which they have left every value of the inputs as it was. */
    private Set<String> unchangedIn(String name) {
        Set<String> unchanged = new HashSet<>(plan.origin(name).untouched().keySet());
        if (runs.containsKey(name) && !plan.origin(name).inputs().isEmpty()) {
            // A field that the script names as one that it writes counts as changed, whether or not the script was
            // compiled.
            Set<String> kept = new HashSet<>(runs.get(name).unchangedFields());
            kept.removeAll(plan.writtenBy(name));
            pipeline.step(name).from().forEach(source -> kept.retainAll(unchangedIn(source)));
            unchanged.addAll(kept);
        }
        return unchanged;
    }

    /** Writes the failed rows of a step, which were kept on disk as they came. */
    void writeFailed(Step step, Source failed) throws IOException {
        Place place = Objects.requireNonNull(step.errorOutput());
        Plan.Origin origin = plan.originBefore(step);
        try (RowStream rows =
                Sources.scan(failed, field -> true, plan.needOf(place, origin).lineage(), scratch)) {
            Map<String, Field> untouched = new HashMap<>(origin.untouched());
            // The error fields of an earlier run have been replaced.
            ErrorFields.ADDED.forEach(field -> untouched.remove(field.getName()));
            write(rows, new Plan.Origin(origin.inputs(), untouched, origin.hasLineage()), untouched::keySet, place);
        }
    }

    private void write(RowStream stream, Plan.Origin origin, Supplier<Set<String>> unchanged, Place place)
            throws IOException {
        boolean withLineage = plan.needOf(place, origin).lineage()
                && !Lineage.of(stream.schema()).isEmpty();
        List<Field> fields = stream.schema().getFields().stream()
                .filter(field -> !Lineage.is(field))
                .map(field -> origin.untouched().getOrDefault(field.getName(), field))
                .toList();
        Set<String> untouched = fields.stream()
                .map(Field::getName)
                .filter(origin.untouched()::containsKey)
                .collect(Collectors.toSet());
        outputs.write(
                stream.keeping(field -> withLineage || !Lineage.is(field), scratch.allocator()),
                new Rows(place.label(), new Schema(fields), origin.inputs(), untouched, withLineage),
                unchanged,
                place,
                plan.likeOf(place),
                scratch);
    }
}

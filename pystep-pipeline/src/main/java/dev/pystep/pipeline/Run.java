package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.io.Format;
import dev.pystep.io.Place;
import dev.pystep.io.RowStream;
import dev.pystep.io.Rows;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.formats.Formats;
import dev.pystep.io.jdbc.Database;
import dev.pystep.io.jdbc.DatabaseInput;
import dev.pystep.io.storage.Staging;
import dev.pystep.io.storage.Urls;
import dev.pystep.io.text.MalformedLines;
import dev.pystep.pipeline.Pipeline.Step;
import dev.pystep.spi.ErrorFields;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One run of a pipeline, and all that it holds until it is closed. */
public final class Run implements AutoCloseable {
    private static final Place FAILED = Place.ofFile("failed rows", Path.of(""), Format.ARROW);

    private final Pipeline pipeline;
    private final RunListener listener;
    private final ErrorOutputs errorOutputs;
    private final PythonRuntime python;
    private final TempFolder folder = TempFolder.create();
    private final Outputs outputs = new Outputs();
    private final Map<Place, Source> malformedLines = new LinkedHashMap<>();
    private volatile @Nullable TempFolder downloads;
    private volatile @Nullable Duck database;

    public Run(Pipeline pipeline, RunListener listener) {
        this.pipeline = pipeline;
        this.listener = listener;
        errorOutputs = new ErrorOutputs(pipeline, listener, folder.path());
        python = PythonRuntime.start(errorOutputs);
    }

    /** Compiles every script and binds every query, and runs none. Of the inputs it opens only local Parquet files. */
    public void check() {
        withDuck(duck -> {
            if (pipeline.steps().stream().anyMatch(step -> step.sql() != null)) {
                new DuckSqlCheck(duck).check(pipeline, inputsWithFooters(duck), python);
            }
            return null;
        });
    }

    /** The inputs whose fields can be known without reading their rows. */
    private Map<String, Source> inputsWithFooters(Duck duck) throws IOException {
        Map<String, Source> sources = new HashMap<>();
        for (Map.Entry<String, Place> input : pipeline.inputs().entrySet()) {
            Place place = input.getValue();
            boolean isLocal = !place.files().isEmpty() && place.files().stream().allMatch(Files::isRegularFile);
            if (isLocal
                    && place.format() == Format.PARQUET
                    && !pipeline.readersOf(input.getKey()).isEmpty()) {
                sources.put(input.getKey(), open(input.getKey(), 0, InputStream.nullInputStream(), duck));
            }
        }
        return sources;
    }

    /** Runs every step, and commits the outputs once all have succeeded. */
    public void execute(InputStream standardInput, Staging.StandardOutput standardOutput) {
        sample(Long.MAX_VALUE, standardInput, standardOutput);
    }

    /** The same on so many rows of each input. One that serves only for look-ups stays whole. */
    public void sample(long rows, InputStream standardInput, Staging.StandardOutput standardOutput) {
        withDuck(duck -> {
            pipeline.outputs().forEach(outputs::prepare);
            // Without outputs, a run is for somebody to look at the steps' fields.
            Flow flow = flow(rows, standardInput, pipeline.outputs().isEmpty(), duck);
            flow.run();
            for (Step step : pipeline.steps()) {
                Source failed = step.errorOutput() == null ? null : errorOutputs.source(step.errorOutput());
                if (failed != null) {
                    flow.writeFailed(step, failed);
                }
            }
            return null;
        });
        outputs.commit(standardOutput);
    }

    private Flow flow(long rows, InputStream standardInput, boolean keepsAll, Duck duck) throws IOException {
        Map<String, Source> sources = new HashMap<>();
        downloads = pipeline.downloads().fetch(Urls::download);
        for (String name : pipeline.inputs().keySet()) {
            List<Step> readers = pipeline.readersOf(name);
            boolean forLookUps = readers.stream()
                    .allMatch(step -> !step.from().isEmpty() && !step.from().contains(name));
            boolean isModel = pipeline.outputs().stream()
                    .anyMatch(output -> name.equals(output.options().written().like()));
            if (!readers.isEmpty() || isModel) {
                sources.put(name, open(name, forLookUps ? Long.MAX_VALUE : rows, standardInput, duck));
            }
        }
        writeMalformedLines(sources, duck.scratch());
        // A join or a look-up in a cut input finds less than in a run.
        sources.forEach((name, source) -> {
            if (sources.size() > 1 && source.rows() == rows) {
                listener.opened(source.label(), List.of("only its first " + rows + " rows are used"));
            }
        });
        new DuckSqlCheck(duck).check(pipeline, sources, python);
        Plan plan = new Plan(pipeline, sources, keepsAll, python, duck);
        return new Flow(pipeline, plan, sources, python, duck, outputs, listener);
    }

    /** Once all inputs are open, since `like` may name any of them. */
    private void writeMalformedLines(Map<String, Source> inputs, Scratch scratch) throws IOException {
        for (Map.Entry<Place, Source> each : malformedLines.entrySet()) {
            Place place = each.getKey();
            Source like = inputs.get(place.options().written().like());
            try (RowStream lines = Sources.scan(each.getValue(), scratch)) {
                outputs.write(lines, Rows.of(place.label(), lines.schema()), Set::of, place, like, scratch);
            }
        }
    }

    /** Looks at rows while they can be read. */
    public interface Viewer {
        void view(String part, Source rows, Scratch scratch) throws IOException;
    }

    /**
     * Runs the last step on so many rows of each input, and shows the parts "before", "after" and "failed". No failed row ends
     * it. The pipeline must have no outputs.
     */
    public void preview(long rows, Viewer viewer) {
        Step last = pipeline.steps().get(pipeline.steps().size() - 1);
        PythonStep tolerant = last.python() == null || last.python().mode() == Mode.TABLE
                ? last.python()
                : last.python().toleratingFailures();
        Step shown = new Step(last.name(), tolerant, last.sql(), last.from(), last.tables(), last.order(), null, null);
        withDuck(
                Stream.concat(pipeline.steps().stream().filter(step -> !step.equals(last)), Stream.of(shown))
                        .toList(),
                duck -> {
                    Flow flow = flow(rows, InputStream.nullInputStream(), true, duck);
                    List<Source> read = new ArrayList<>();
                    for (String name : last.python() != null && !last.from().isEmpty()
                            ? last.from()
                            : last.sources().stream().limit(1).toList()) {
                        read.add(flow.kept(name));
                    }
                    boolean hasErrorFields = false;
                    if (!read.isEmpty()) {
                        Source before = Sources.concatenated(read);
                        viewer.view("before", before, duck.scratch());
                        hasErrorFields = ErrorFields.clash(
                                        ErrorFields.schemaOf(before.schema().getFields()))
                                .isPresent();
                    }
                    errorOutputs.divert(last.name(), FAILED);
                    Source after = flow.keptWithSources(hasErrorFields ? last : shown);
                    Source failed = errorOutputs.source(FAILED);
                    if (failed != null) {
                        viewer.view("failed", failed, duck.scratch());
                    }
                    viewer.view("after", after, duck.scratch());
                    return null;
                });
    }

    /** Shows so many rows of one input, as the part "after". */
    public void previewInput(String input, long rows, Viewer viewer) {
        withDuck(List.of(), duck -> {
            viewer.view("after", open(input, rows, InputStream.nullInputStream(), duck), duck.scratch());
            return null;
        });
    }

    /** At most so many rows of the input of this name. */
    private Source open(String name, long rows, InputStream standardInput, Duck duck) throws IOException {
        Place place = Objects.requireNonNull(pipeline.inputs().get(name));
        if (place.location() instanceof Database database) {
            Source source = DatabaseInput.open(database, place.label(), rows, duck.scratch());
            listener.read(new InputStats(name, source.rows(), 0L, 0L));
            return source;
        }
        try (MalformedLines malformed = new MalformedLines(place, duck.scratch())) {
            Source source;
            try {
                source = Formats.open(place, standardInput, malformed, duck);
            } catch (PystepException e) {
                listener.read(new InputStats(name, null, null, malformed.count() > 0 ? malformed.count() : null));
                throw e;
            }
            listener.read(new InputStats(name, source.rows(), malformed.skipped(), malformed.count()));
            malformed.requireFew(source);
            listener.opened(
                    place.label(),
                    Stream.concat(source.notes().stream(), malformed.note().stream())
                            .toList());
            Place errors = place.errorOutput();
            if (errors != null && pipeline.outputs().contains(errors)) {
                malformedLines.put(errors, malformed.source(errors.label()));
            }
            return Sources.first(source, rows);
        }
    }

    /** The fields of the pipeline's first input. */
    public Schema inputFields(InputStream standardInput) {
        String name = pipeline.inputs().keySet().iterator().next();
        return Objects.requireNonNull(
                withDuck(duck -> open(name, 1000, standardInput, duck).schema()));
    }

    private interface Work<T> {
        @Nullable
        T run(Duck duck) throws IOException;
    }

    /** Checks every step first. */
    private <T> @Nullable T withDuck(Work<T> work) {
        return withDuck(pipeline.steps(), work);
    }

    private <T> @Nullable T withDuck(List<Step> steps, Work<T> work) {
        // Each step's worker starts while the others do, and while DuckDB does if a query will need it.
        List<CompletableFuture<Void>> compiled = steps.stream()
                .map(Step::python)
                .filter(Objects::nonNull)
                .map(script -> CompletableFuture.runAsync(() -> python.check(script), task -> new Thread(task).start()))
                .toList();
        try (BufferAllocator allocator = new RootAllocator();
                Duck duck = new Duck(new Scratch(folder, allocator));
                errorOutputs) {
            database = duck;
            if (steps.stream()
                    .anyMatch(step -> step.sql() != null || !step.order().isEmpty())) {
                duck.start();
            }
            compiled.forEach(CompletableFuture::join);
            if (!steps.isEmpty()) {
                // Many mistakes show without the inputs' fields, and so need not wait until the inputs are read.
                new DuckSqlCheck(duck).check(pipeline, Map.of(), python);
            }
            return work.run(duck);
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } catch (IOException e) {
            throw new PystepException(PystepException.Code.ENVIRONMENT, "Cannot use the temporary folder: " + e, e);
        }
    }

    /** Ends the workers, and removes all that was not committed. Another thread may call this to cancel the run. */
    @Override
    public void close() {
        outputs.close();
        Optional.ofNullable(database).ifPresent(duck -> duck.scratch().queries().cancel());
        python.close();
        folder.close();
        Optional.ofNullable(downloads).ifPresent(TempFolder::close);
    }
}

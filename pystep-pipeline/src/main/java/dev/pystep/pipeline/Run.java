package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.internal.TempFolder;
import dev.pystep.pipeline.Pipeline.Step;
import dev.pystep.pipeline.databases.Database;
import dev.pystep.pipeline.databases.DatabaseInput;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.MalformedLines;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.Source;
import dev.pystep.pipeline.files.Staging;
import dev.pystep.pipeline.files.Urls;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One run of a pipeline, and all that it holds until it is closed. */
public final class Run implements AutoCloseable {
    private final Pipeline pipeline;
    private final RunListener listener;
    private final ErrorOutputs errorOutputs;
    private final PythonRuntime python;
    private final TempFolder folder = TempFolder.create();
    private final Outputs outputs = new Outputs();
    private volatile @Nullable TempFolder downloads;

    public Run(Pipeline pipeline, RunListener listener) {
        this.pipeline = pipeline;
        this.listener = listener;
        errorOutputs = new ErrorOutputs(pipeline, listener, folder.path());
        python = PythonRuntime.start(errorOutputs);
    }

    /** Compiles every script and parses every query, and runs none. */
    public void check() {
        withDuck(duck -> null);
    }

    /** Runs every step, and commits the outputs once all have succeeded. */
    public void execute(InputStream standardInput, Staging.StandardOutput standardOutput) {
        sample(Long.MAX_VALUE, standardInput, standardOutput);
    }

    /** The same on so many rows of each input. One that serves only for look-ups stays whole. */
    public void sample(long rows, InputStream standardInput, Staging.StandardOutput standardOutput) {
        withDuck(duck -> {
            Map<String, Source> sources = new HashMap<>();
            pipeline.outputs().forEach(outputs::prepare);
            downloads = pipeline.downloads().fetch(Urls::download);
            for (Map.Entry<String, Place> input : pipeline.inputs().entrySet()) {
                String name = input.getKey();
                List<Step> readers = pipeline.steps().stream()
                        .filter(step -> step.timesItReads(name) > 0)
                        .toList();
                boolean forLookUps = readers.stream()
                        .allMatch(step -> !step.from().isEmpty() && !step.from().contains(name));
                if (!readers.isEmpty()) {
                    sources.put(name, open(input.getValue(), forLookUps ? Long.MAX_VALUE : rows, standardInput, duck));
                }
            }
            new Flow(pipeline, sources, python, duck, outputs, listener).run();
            errorOutputs.write(outputs, duck);
            return null;
        });
        outputs.commit(standardOutput);
    }

    /** At most so many rows. */
    private Source open(Place place, long rows, InputStream standardInput, Duck duck) throws IOException {
        if (place.location() instanceof Database database) {
            return DatabaseInput.open(database, place.label(), rows, duck);
        }
        try (MalformedLines malformed = new MalformedLines(place, duck)) {
            Source source = Source.open(place, standardInput, malformed, duck);
            listener.opened(
                    place.label(),
                    Stream.concat(source.notes().stream(), malformed.note(source).stream())
                            .toList());
            Place errors = place.errorOutput();
            if (errors != null && pipeline.outputs().contains(errors)) {
                outputs.write(malformed.source(errors.label()), errors, duck);
            }
            return source.rows() <= rows ? source : source.first(rows);
        }
    }

    /** The fields of the pipeline's first input. */
    public Schema inputFields(InputStream standardInput) {
        Place place = pipeline.inputs().values().iterator().next();
        return Objects.requireNonNull(
                withDuck(duck -> open(place, 1000, standardInput, duck).schema(duck)));
    }

    private interface Work<T> {
        @Nullable
        T run(Duck duck) throws IOException;
    }

    /** Checks every step first. */
    private <T> @Nullable T withDuck(Work<T> work) {
        // The workers start while DuckDB does.
        CompletableFuture<Void> compiled = CompletableFuture.runAsync(
                () -> pipeline.steps().stream()
                        .map(Step::python)
                        .filter(Objects::nonNull)
                        .forEach(python::check),
                task -> new Thread(task).start());
        try (BufferAllocator allocator = new RootAllocator();
                Duck duck = new Duck(folder, allocator);
                errorOutputs) {
            duck.start();
            compiled.join();
            pipeline.steps().stream().map(Step::sql).filter(Objects::nonNull).forEach(sql -> sql.check(duck));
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
        python.close();
        folder.close();
        Optional.ofNullable(downloads).ifPresent(TempFolder::close);
    }
}

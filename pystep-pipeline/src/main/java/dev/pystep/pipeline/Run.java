package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.internal.TempFolder;
import dev.pystep.pipeline.Pipeline.Step;
import dev.pystep.pipeline.files.ColumnCarry;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.ReadAhead;
import dev.pystep.pipeline.files.Sink;
import dev.pystep.pipeline.files.Source;
import dev.pystep.pipeline.files.Staging;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;

/**
 * One run of a pipeline. A step with a single reader streams into it; the rows of any other wait in a temporary file,
 * so that each step runs once.
 */
public final class Run implements AutoCloseable {
    /** Uses a stream of rows, and leaves it open. */
    private interface Reading {
        void read(ArrowReader rows) throws IOException;
    }

    private record Spool(Path file, long rows) {}

    private final Pipeline pipeline;
    private final RunListener listener;
    private final PythonRuntime python;
    private final TempFolder folder = TempFolder.create();
    private final Staging staging = new Staging();
    private final Map<String, Source> sources = new HashMap<>();
    private final Map<String, Spool> spools = new HashMap<>();

    public Run(Pipeline pipeline, RunListener listener) {
        this.pipeline = pipeline;
        this.listener = listener;
        python = PythonRuntime.start(listener);
    }

    /** Compiles every script, and runs none. */
    public void check() {
        pipeline.steps().forEach(step -> python.check(step.python()));
    }

    /** Runs every step, and commits the outputs once all have succeeded. */
    public void execute(InputStream standardInput, Staging.StandardOutput standardOutput) {
        // The workers start while DuckDB does.
        CompletableFuture<Void> checked = CompletableFuture.runAsync(this::check, task -> new Thread(task).start());
        try (BufferAllocator allocator = new RootAllocator();
                Duck duck = new Duck(folder, allocator)) {
            await(checked);
            for (Step step : pipeline.steps()) {
                openInput(step.from(), standardInput, duck);
            }
            for (Step step : pipeline.steps()) {
                runUnlessStreamed(step, duck, allocator);
            }
        } catch (IOException e) {
            throw new PystepException(PystepException.Code.ENVIRONMENT, "Cannot use the temporary folder: " + e, e);
        }
        staging.commit(standardOutput);
    }

    private static void await(CompletableFuture<Void> work) {
        try {
            work.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private void openInput(String name, InputStream standardInput, Duck duck) {
        if (pipeline.inputs().containsKey(name) && !sources.containsKey(name)) {
            Source source = Source.open(pipeline.inputs().get(name), standardInput, duck);
            sources.put(name, source);
            listener.opened(source.label(), source.notes());
        }
    }

    private void runUnlessStreamed(Step step, Duck duck, BufferAllocator allocator) throws IOException {
        long readers = pipeline.steps().stream()
                .filter(other -> other.from().equals(step.name()))
                .count();
        if (readers == 1 && step.output() == null) {
            return;
        }
        if (readers > 0) {
            run(step, duck, allocator, rows -> spools.put(step.name(), spool(rows, duck.newFile())));
        }
        if (step.output() != null) {
            write(step, step.output(), duck, allocator);
        } else if (readers == 0) {
            run(step, duck, allocator, Run::drain);
        }
    }

    private void write(Step step, Place output, Duck duck, BufferAllocator allocator) throws IOException {
        Path file = staging.stage(output);
        Source source = sources.get(step.from());
        Place input = pipeline.inputs().get(step.from());
        ColumnCarry carry = source == null || input == null || spools.containsKey(step.name())
                ? null
                : ColumnCarry.plan(input, source, output, schema -> python.untouchedFields(step.python(), schema), duck)
                        .orElse(null);
        if (carry == null) {
            read(step.name(), duck, allocator, rows -> Sink.write(rows, output, file, duck));
            return;
        }
        listener.expect(step.name(), Objects.requireNonNull(source).rows());
        carry.write(rows -> python.apply(step.python(), rows), output, file, duck);
    }

    private void read(String name, Duck duck, BufferAllocator allocator, Reading reading) throws IOException {
        Source source = sources.get(name);
        Spool spool = spools.get(name);
        if (source == null && spool == null) {
            Step step = pipeline.steps().stream()
                    .filter(each -> each.name().equals(name))
                    .findAny()
                    .orElseThrow();
            run(step, duck, allocator, reading);
            return;
        }
        try (ArrowReader rows = source != null
                ? source.read(duck)
                : new ArrowStreamReader(FileChannel.open(Objects.requireNonNull(spool).file), allocator)) {
            readAhead(rows, allocator, reading);
        }
    }

    /** Each input and each step has a thread of its own, so that reading, Python and writing overlap. */
    private static void readAhead(ArrowReader rows, BufferAllocator allocator, Reading reading) throws IOException {
        try (ArrowReader ahead = new ReadAhead(rows, allocator)) {
            reading.read(ahead);
        }
    }

    private void run(Step step, Duck duck, BufferAllocator allocator, Reading reading) throws IOException {
        if (sources.containsKey(step.from())) {
            listener.expect(step.name(), sources.get(step.from()).rows());
        } else if (spools.containsKey(step.from())) {
            listener.expect(step.name(), spools.get(step.from()).rows);
        }
        read(step.from(), duck, allocator, input -> {
            try (ArrowReader results = python.apply(step.python(), input)) {
                readAhead(results, allocator, reading);
            }
        });
    }

    private static Spool spool(ArrowReader rows, Path file) throws IOException {
        long count = 0;
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
                ArrowStreamWriter writer = new ArrowStreamWriter(rows.getVectorSchemaRoot(), null, channel)) {
            writer.start();
            while (rows.loadNextBatch()) {
                writer.writeBatch();
                count += rows.getVectorSchemaRoot().getRowCount();
            }
        }
        return new Spool(file, count);
    }

    private static void drain(ArrowReader rows) throws IOException {
        while (rows.loadNextBatch()) {
            // The step runs for what its script does, not for its rows.
        }
    }

    /** Ends the workers, and removes all that was not committed. Another thread may call this to cancel the run. */
    @Override
    public void close() {
        staging.close();
        python.close();
        folder.close();
    }
}

package dev.pystep.pipeline;

import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.StepStats;
import dev.pystep.pipeline.Pipeline.Step;
import dev.pystep.pipeline.files.ColumnCarry;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.ReadAhead;
import dev.pystep.pipeline.files.RowFile;
import dev.pystep.pipeline.files.Sink;
import dev.pystep.pipeline.files.Source;
import dev.pystep.pipeline.files.Sources;
import dev.pystep.pipeline.files.Sql;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Moves rows through a pipeline's steps. A Python step whose only reader is another streams into it. The rows of any
 * other step that is read are stored, so that each step runs once.
 *
 * @param sources the inputs, and each step's rows once they are stored
 */
record Flow(
        Pipeline pipeline,
        Map<String, Source> sources,
        PythonRuntime python,
        Duck duck,
        Outputs outputs,
        RunListener listener) {
    /** Uses a stream of rows, and leaves it open. */
    private interface Reading {
        void read(ArrowReader rows) throws IOException;
    }

    void run() throws IOException {
        for (Step step : pipeline.steps()) {
            List<Step> readers = pipeline.readersOf(step.name());
            if (step.sql() != null) {
                query(step, step.sql());
            } else if (readers.size() == 1 && step.output() == null && canStream(step, readers.get(0))) {
                continue;
            } else if (!readers.isEmpty()) {
                call(step, rows -> sources.put(step.name(), Sink.store(rows, "step '" + step.name() + "'", duck)));
            } else if (step.output() == null) {
                call(step, Flow::drain);
            }
            if (step.output() != null) {
                write(step, step.output());
            }
        }
    }

    /** The rows of an input or a step, for which only the steps that lead to it run. */
    Source kept(String name) throws IOException {
        if (!sources.containsKey(name)) {
            keep(pipeline.step(name));
        }
        return source(name);
    }

    Source keep(Step step) throws IOException {
        for (String name : step.sources()) {
            kept(name);
        }
        if (step.sql() != null) {
            query(step, step.sql());
        } else {
            call(
                    step,
                    rows -> sources.put(
                            step.name(),
                            RowFile.of(rows, "step '" + step.name() + "'", duck.newFile(), duck.allocator())));
        }
        return source(step.name());
    }

    private static boolean canStream(Step step, Step reader) {
        return reader.python() != null
                && reader.order().isEmpty()
                && reader.from().equals(List.of(step.name()))
                && reader.timesItReads(step.name()) == 1;
    }

    private Source source(String name) {
        return Objects.requireNonNull(sources.get(name));
    }

    private void query(Step step, Sql sql) throws IOException {
        long start = System.nanoTime();
        Map<String, Source> read = new LinkedHashMap<>();
        for (String name : step.from()) {
            read.put(name, source(name));
        }
        Source result = sql.run(read, duck);
        sources.put(step.name(), result);
        long rowsIn = read.values().stream().mapToLong(Source::rows).sum();
        listener.progress(new StepStats(
                step.name(), rowsIn, result.rows(), 0, 0, 0, Duration.ofNanos(System.nanoTime() - start), List.of()));
    }

    private void write(Step step, Place output) throws IOException {

        PythonStep script = step.python();
        Place input =
                step.from().size() == 1 ? pipeline.inputs().get(step.from().get(0)) : null;
        if (script != null && input != null && step.order().isEmpty() && !sources.containsKey(step.name())) {
            Source source = source(step.from().get(0));
            ColumnCarry carry = ColumnCarry.plan(
                            input, source, output, schema -> python.untouchedFields(script, schema), duck)
                    .orElse(null);
            if (carry != null) {
                listener.expect(step.name(), source.rows());
                carry.write(rows -> apply(step, rows), output, outputs.stage(output), duck);
                return;
            }
        }
        read(step.name(), rows -> outputs.write(rows, output, duck));
    }

    private void read(String name, Reading reading) throws IOException {
        if (sources.containsKey(name)) {
            read(source(name), reading);
        } else {
            call(pipeline.step(name), reading);
        }
    }

    private void read(Source source, Reading reading) throws IOException {
        use(source.read(duck), reading);
    }

    /** Each stream has a thread of its own, so that reading, Python and writing overlap. Closes the rows. */
    private void use(ArrowReader rows, Reading reading) throws IOException {
        try (rows;
                ArrowReader ahead = new ReadAhead(rows, duck.allocator())) {
            reading.read(ahead);
        }
    }

    private void call(Step step, Reading reading) throws IOException {
        Reading calling = input -> use(apply(step, input), reading);
        if (step.from().isEmpty()) {
            use(apply(step, null), reading);
        } else if (!sources.containsKey(step.from().get(0))) {
            read(step.from().get(0), calling);
        } else {
            Source source =
                    Sources.concatenated(step.from().stream().map(this::source).toList(), duck);
            listener.expect(step.name(), source.rows());
            read(step.order().isEmpty() ? source : Sources.sorted(source, step.order(), duck), calling);
        }
    }

    /** The input is null in mode table. */
    private ArrowReader apply(Step step, @Nullable ArrowReader input) throws IOException {
        PythonStep script = Objects.requireNonNull(step.python());
        Map<String, ArrowReader> tables = new LinkedHashMap<>();
        try {
            step.tables()
                    .forEach((variable, name) ->
                            tables.put(variable, source(name).read(duck)));
            ArrowReader first = input != null || tables.size() != 1
                    ? input
                    : tables.values().iterator().next();
            Schema fields = first == null
                    ? new Schema(List.of())
                    : first.getVectorSchemaRoot().getSchema();
            ArrowReader results = input == null
                    ? python.apply(script, tables, duck.allocator())
                    : python.apply(script, input, tables);
            try {
                listener.fields(
                        step.name(), fields, results.getVectorSchemaRoot().getSchema());
            } catch (IOException | RuntimeException e) {
                results.close();
                throw e;
            }
            return results;
        } finally {
            for (ArrowReader table : tables.values()) {
                table.close();
            }
        }
    }

    private static void drain(ArrowReader rows) throws IOException {
        while (rows.loadNextBatch()) {
            // The step runs for what its script does, not for its rows.
        }
    }
}

package dev.pystep.pipeline;

import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.StepRun;
import dev.pystep.io.Batches;
import dev.pystep.io.ReadAhead;
import dev.pystep.io.RowStream;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** A Python step's results, pulled from its input as they are needed. Closing this closes the input too. */
final class StepStream implements Batches {
    private final StepRun run;
    private final @Nullable Batches input;
    private @Nullable VectorSchemaRoot first;
    private boolean inputEnded;

    private StepStream(StepRun run, @Nullable Batches input) {
        this.run = run;
        this.input = input;
    }

    /**
     * Starts a step, which takes over its input.
     *
     * @param input null in mode table
     * @param tables by their variables
     */
    static StepStream start(
            PythonStep step,
            @Nullable RowStream input,
            Map<String, Source> tables,
            PythonRuntime python,
            Scratch scratch)
            throws IOException {
        Map<String, ArrowReader> readers = new LinkedHashMap<>();
        tables.forEach((variable, source) -> readers.put(variable, Sources.reader(source, scratch)));
        try {
            return input == null
                    ? new StepStream(python.start(step, readers, scratch.allocator()), null)
                    : new StepStream(python.start(step, input.schema(), scratch.allocator(), readers), input.batches());
        } catch (IOException | RuntimeException e) {
            try (input) {
                throw e;
            }
        } finally {
            for (ArrowReader reader : readers.values()) {
                reader.close();
            }
        }
    }

    /**
     * Gives the results once their fields are known, which for inferred ones is after the script's last call. They are pulled on a thread
     * of their own, so that all the steps of a chain work at once. Closing them closes this.
     */
    RowStream rows() throws IOException {
        try {
            first = run.schema() == null ? next() : null;
            return new RowStream(Objects.requireNonNull(run.schema()), new ReadAhead(this));
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    /** See {@link StepRun#expect}. */
    void expect(long rows) {
        run.expect(rows);
    }

    /** After the last result. See {@link StepRun#unchangedFields}. */
    Set<String> unchangedFields() {
        return run.unchangedFields();
    }

    @Override
    public @Nullable VectorSchemaRoot next() throws IOException {
        VectorSchemaRoot results = first;
        first = null;
        while (results == null && (results = run.poll()) == null && !inputEnded) {
            try (VectorSchemaRoot batch = input == null ? null : input.next()) {
                inputEnded = batch == null;
                if (batch == null) {
                    run.finish();
                } else {
                    run.push(batch);
                }
            }
        }
        return results;
    }

    @Override
    public void close() throws IOException {
        if (first != null) {
            first.close();
        }
        try (input) {
            run.close();
        }
    }
}

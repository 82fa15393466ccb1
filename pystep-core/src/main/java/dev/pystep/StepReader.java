package dev.pystep;

import dev.pystep.spi.columns.Dictionaries;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A step's results, pulled from its input as they are needed. If the fields are inferred, asking for the schema runs
 * the script over the whole input. Closing this reader does not close the input.
 */
public final class StepReader extends ArrowReader {
    private final StepRun run;
    private final @Nullable ArrowReader input;
    private @Nullable VectorSchemaRoot first;
    private boolean inputEnded;

    StepReader(StepRun run, @Nullable ArrowReader input, BufferAllocator allocator) {
        super(allocator);
        this.run = run;
        this.input = input;
    }

    @Override
    protected Schema readSchema() throws IOException {
        if (run.schema() == null) {
            first = next();
        }
        return Objects.requireNonNull(run.schema());
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        VectorSchemaRoot root = getVectorSchemaRoot();
        root.clear();
        try (VectorSchemaRoot batch = first == null ? next() : first) {
            first = null;
            if (batch != null) {
                Vectors.share(batch, root);
            }
            return batch != null;
        }
    }

    private @Nullable VectorSchemaRoot next() throws IOException {
        VectorSchemaRoot results;
        while ((results = run.poll()) == null && !inputEnded) {
            if (input != null && input.loadNextBatch()) {
                try (VectorSchemaRoot batch = Dictionaries.decode(input.getVectorSchemaRoot(), input, allocator)) {
                    run.push(batch);
                }
            } else {
                inputEnded = true;
                run.finish();
            }
        }
        return results;
    }

    /** Makes the current or next read throw. Any thread may call this. */
    public void cancel() {
        run.cancel();
    }

    public StepStats stats() {
        return run.stats();
    }

    @Override
    public long bytesRead() {
        return input == null ? 0 : input.bytesRead();
    }

    @Override
    protected void closeReadSource() {
        if (first != null) {
            first.close();
        }
        run.close();
    }
}

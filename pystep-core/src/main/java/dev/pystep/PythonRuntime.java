package dev.pystep;

import dev.pystep.internal.engine.Engine;
import dev.pystep.internal.engine.SingleRows;
import dev.pystep.internal.engine.StepWorkers;
import dev.pystep.internal.worker.Workers;
import dev.pystep.spi.FieldUse;
import dev.pystep.spi.columns.Dictionaries;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Runs steps in CPython processes. Each run has workers of its own, so no state passes between runs. A runtime is safe
 * to share between threads.
 *
 * <p>Scripts are trusted code: they run with this process's rights.
 */
public final class PythonRuntime implements AutoCloseable {
    private final StepListener listener;
    private final Workers workers = new Workers();
    private final Map<PythonStep, StepWorkers> checked = new HashMap<>();

    private PythonRuntime(StepListener listener) {
        this.listener = listener;
    }

    public static PythonRuntime start() {
        return start(new StepListener() {});
    }

    public static PythonRuntime start(StepListener listener) {
        return new PythonRuntime(listener);
    }

    /** Compiles the step's script on its interpreter, and runs none of it. The step's next run reuses that worker. */
    public void check(PythonStep step) {
        checked(step);
    }

    /**
     * The input's fields that the step provably neither reads nor changes, while it gives one row for each. A host that
     * can carry them past the step itself may leave them out of the input; the other fields come out as they would
     * have, and at least one of them goes both in and out. This runs none of the script.
     */
    public Set<String> untouchedFields(PythonStep step, Schema input) {
        return checked(step).untouched(input);
    }

    /** For a host that plans which fields to decode. This runs none of the script. */
    public FieldUse fieldUse(PythonStep step) {
        return checked(step).fieldUse();
    }

    /**
     * The fields that the step gives for this input, if its settings or its return annotation declare them. With null for
     * an input whose fields are not known, only {@code returns} can tell them. This runs none of the script.
     */
    public Optional<Schema> declaredFields(PythonStep step, @Nullable Schema input) {
        return checked(step).declaredFields(input);
    }

    /** A worker that has compiled the step, and waits for its next run. */
    private StepWorkers checked(PythonStep step) {
        StepWorkers compiled = compile(step);
        StepWorkers surplus;
        synchronized (checked) {
            surplus = checked.put(step, compiled);
        }
        if (surplus != null) {
            surplus.first().abort();
        }
        return compiled;
    }

    /** The step's results for a stream of batches, in the input's allocator. The caller closes both readers. */
    public StepReader apply(PythonStep step, ArrowReader input) throws IOException {
        return apply(step, input, Map.of());
    }

    /** The same with look-up tables, by their variables. Those are read to their ends now, and left open. */
    public StepReader apply(PythonStep step, ArrowReader input, Map<String, ? extends ArrowReader> tables)
            throws IOException {
        VectorSchemaRoot root = input.getVectorSchemaRoot();
        BufferAllocator allocator = Vectors.allocatorOf(root).orElseGet(RootAllocator::new);
        return new StepReader(
                start(step, Dictionaries.decode(root.getSchema(), input), allocator, tables), input, allocator);
    }

    /** The results of a step in mode table, whose sources are any number of whole tables. */
    public StepReader apply(PythonStep step, Map<String, ? extends ArrowReader> sources, BufferAllocator allocator)
            throws IOException {
        return new StepReader(start(step, sources, allocator), null, allocator);
    }

    /** The same as a run, which is handed no row. */
    public StepRun start(PythonStep step, Map<String, ? extends ArrowReader> sources, BufferAllocator allocator)
            throws IOException {
        if (step.mode() != Mode.TABLE) {
            throw new IllegalArgumentException("A step in mode " + step.mode() + " needs an input");
        }
        // The fields of an only source are the ones that `adds` follows, and whose types inference keeps.
        ArrowReader only = sources.size() == 1 ? sources.values().iterator().next() : null;
        Schema input = only == null
                ? new Schema(List.of())
                : Dictionaries.decode(only.getVectorSchemaRoot().getSchema(), only);
        return new Engine(compile(step).load(input, sources), allocator, listener);
    }

    /** A run to push batches into. They must share their root allocator with the one given here, which holds the results. */
    public StepRun start(PythonStep step, Schema input, BufferAllocator allocator) {
        return start(step, input, allocator, Map.of());
    }

    /** The same with look-up tables. */
    public StepRun start(
            PythonStep step, Schema input, BufferAllocator allocator, Map<String, ? extends ArrowReader> tables) {
        return new Engine(compileForRows(step).load(input, tables), allocator, listener);
    }

    /**
     * Prepares a step for a host that splits its input among processes. This runs the script's top level, to judge whether
     * rows are independent. In mode table the tables may be empty, and the input has the fields of an only source.
     */
    public SplitStep split(PythonStep step, Schema input, Map<String, ? extends ArrowReader> tables) {
        Schema output = compile(step).load(input, tables).outputOfSplit();
        return new SplitStep(step.spec().split(path -> path), input, output);
    }

    /** A run to push shares into. In mode table, the tables are its sources and it is handed no row. */
    public SplitStep.Run start(SplitStep step, BufferAllocator allocator, Map<String, ? extends ArrowReader> tables) {
        return new Engine(
                new StepWorkers(step.spec(), workers, listener).load(step.input(), tables), allocator, listener);
    }

    /** A function of one row. The step must declare its fields. */
    public RowFunction open(PythonStep step, Schema input) {
        return open(step, input, Map.of());
    }

    /** The same with look-up tables. */
    public RowFunction open(PythonStep step, Schema input, Map<String, ? extends ArrowReader> tables) {
        return new SingleRows(compileForRows(step).load(input, tables));
    }

    private StepWorkers compileForRows(PythonStep step) {
        if (step.mode() == Mode.TABLE) {
            throw new IllegalArgumentException(
                    "A step in mode table takes whole tables: use apply(step, sources, allocator)");
        }
        return compile(step);
    }

    private StepWorkers compile(PythonStep step) {
        StepWorkers compiled;
        synchronized (checked) {
            compiled = checked.remove(step);
        }
        return compiled != null ? compiled : new StepWorkers(step.spec(), workers, listener);
    }

    /** Ends every worker; runs that are still open fail as cancelled. Any thread may call this. */
    @Override
    public void close() {
        workers.close();
    }
}

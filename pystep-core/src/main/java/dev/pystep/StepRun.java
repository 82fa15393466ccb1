package dev.pystep;

import java.util.Set;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * One run of a step, for a host that is handed its rows. After each {@link #push}, {@link #flush} or {@link #finish},
 * call {@link #poll} until it gives null; memory then stays bounded. Results keep the input's order.
 *
 * <p>One thread at a time may use a run, but any thread may {@link #cancel} it.
 */
public interface StepRun extends AutoCloseable {
    /** The output's fields; null while they are still to be inferred, which ends with the first result. */
    @Nullable
    Schema schema();

    /** Optional: about how many rows will come. If they are many, the script is compiled at once, and not only after the first have run. */
    default void expect(long rows) {}

    /** Takes over the batch's buffers without copying, and leaves it empty. Never waits. */
    void push(VectorSchemaRoot batch);

    /**
     * The next results, which the caller closes; or null if the run would rather have more input. Waits only while
     * the workers have enough to do, or after a flush.
     *
     * @throws PystepException once all results before the failed row that ends the run have been given
     */
    @Nullable
    VectorSchemaRoot poll();

    /** Makes {@link #poll} wait for the results of all rows so far, unless their fields are still to be inferred. */
    void flush();

    /** Ends the input. Once {@link #poll} gives null, every result is out and the script has shut down. */
    void finish();

    /** Makes the current or next {@link #poll} throw. */
    void cancel();

    StepStats stats();

    /** The output's fields in which every result so far has the very value of its source row. */
    Set<String> unchangedFields();

    /** Ends the workers and frees every buffer that has not been handed out. */
    @Override
    void close();
}

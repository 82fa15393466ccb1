package dev.pystep;

import org.apache.arrow.vector.VectorSchemaRoot;

/** Hears from the steps of a {@link PythonRuntime}. Calls come from any thread, and should be quick. */
public interface StepListener {
    /** A line that a script wrote to its standard output or error. By default it goes to {@link System#err}. */
    default void log(String step, String line) {
        System.err.println(line);
    }

    /**
     * Failed rows of a step with an {@link PythonStep.Builder#errorOutput error output}, in order and as they came in, with
     * {@code error_row}, {@code error_type}, {@code error_message} and {@code error_line}. The first call of a run has no rows,
     * and tells the fields. The batch is closed after the call, which comes from the thread that starts or polls the run.
     */
    default void failed(String step, VectorSchemaRoot rows) {
        throw PystepException.invalid("Step '" + step + "' has an error output: override StepListener.failed");
    }

    /** Something went wrong that does not fail the run, such as a {@code shutdown()} that raised. It is in the log too. */
    default void warning(String step, String message) {}

    /** An error's message as it may stand in a row. A host that has secrets takes them out here. */
    default String redact(String message) {
        return message;
    }

    /** Called as batches complete, and a last time when the run is closed, whether or not it failed. */
    default void progress(StepStats stats) {}
}

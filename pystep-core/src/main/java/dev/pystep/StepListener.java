package dev.pystep;

/** Hears from the steps of a {@link PythonRuntime}. Calls come from any thread, and should be quick. */
public interface StepListener {
    /** A line that a script wrote to its standard output or error. By default it goes to {@link System#err}. */
    default void log(String step, String line) {
        System.err.println(line);
    }

    /** Called as batches complete, and a last time when the run is closed, whether or not it failed. */
    default void progress(StepStats stats) {}
}

package dev.pystep.pipeline;

import dev.pystep.StepListener;
import java.util.List;

/** Hears from a {@link Run}. */
public interface RunListener extends StepListener {
    /** An input has been looked at. The notes say what a user should know of how it is read. */
    default void opened(String input, List<String> notes) {}

    /** A step is about to read so many rows. Not called where another step is still making them. */
    default void expect(String step, long rows) {}
}

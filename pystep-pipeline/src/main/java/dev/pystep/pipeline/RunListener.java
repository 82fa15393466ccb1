package dev.pystep.pipeline;

import dev.pystep.StepListener;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;

/** Hears from a {@link Run}. */
public interface RunListener extends StepListener {
    /** An input has been looked at. The notes say what a user should know of how it is read. */
    default void opened(String input, List<String> notes) {}

    /** An input has been read to its end, or as far as it could be. */
    default void read(InputStats input) {}

    /** A Python step's output fields are known. Its input has none if it reads several tables, or none. */
    default void fields(String step, Schema input, Schema output) {}

    /** A step is about to read so many rows. Not called where another step is still making them. */
    default void expect(String step, long rows) {}
}

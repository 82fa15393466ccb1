package dev.pystep.spark.internal;

import dev.pystep.StepListener;
import java.io.Serializable;

/** Where a task's prints go: to its executor's standard error. */
public record Log(Mask mask) implements StepListener, Serializable {
    /** Takes secrets out of a message. */
    public interface Mask extends Serializable {
        String apply(String message);
    }

    @Override
    public void log(String step, String line) {
        System.err.println(mask.apply(line));
    }

    @Override
    public String redact(String message) {
        return mask.apply(message);
    }
}

package dev.pystep.internal.worker;

import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * How to start a step's workers.
 *
 * @param folder the working directory
 * @param timeout of one call; zero for none
 * @param log takes each line that a worker prints
 * @param warnings takes what went wrong in a worker without failing the run, when that worker ends
 */
public record Launch(Path python, Path folder, Duration timeout, Consumer<String> log, Consumer<String> warnings) {
    public Launch on(Path otherPython) {
        return new Launch(otherPython, folder, timeout, log, warnings);
    }
}

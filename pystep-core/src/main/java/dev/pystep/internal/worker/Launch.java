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
 */
public record Launch(Path python, Path folder, Duration timeout, Consumer<String> log) {}

package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.Staging;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds out, before any row runs, whether a pipeline's outputs can be written and would harm nothing. */
final class Targets {
    private Targets() {}

    static void check(Pipeline pipeline) {
        boolean standardOutputTaken = false;
        for (int i = 0; i < pipeline.steps().size(); i++) {
            Place output = pipeline.steps().get(i).output();
            if (output != null && output.path() != null) {
                check(output.label(), output.path(), pipeline, i);
            } else if (output != null && standardOutputTaken) {
                throw PystepException.invalid("Two steps write to standard output: give one an `output` file");
            } else if (output != null) {
                standardOutputTaken = true;
            }
        }
    }

    /** Checks one path against what the pipeline reads, and against the outputs of so many of its steps. */
    static void check(String label, Path path, Pipeline pipeline, int steps) {
        Path target = Staging.realPath(path);
        if (Files.isDirectory(target)) {
            throw refusal(label, "it is a folder");
        }
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            return;
        }
        if (pipeline.files().stream().map(Staging::realPath).anyMatch(target::equals)) {
            throw refusal(label, "the pipeline also reads it. Choose another name");
        }
        for (Pipeline.Step step : pipeline.steps().subList(0, steps)) {
            Path other = step.output() == null ? null : step.output().path();
            if (other != null && Staging.realPath(other).equals(target)) {
                throw refusal(label, "it is also the output of step '" + step.name() + "'");
            }
        }
        Path folder = Staging.nearestFolder(target);
        if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw refusal(label, folder + " is not a folder that may be written to");
        }
    }

    private static PystepException refusal(String label, String why) {
        return PystepException.invalid("Cannot write " + label + ": " + why);
    }
}

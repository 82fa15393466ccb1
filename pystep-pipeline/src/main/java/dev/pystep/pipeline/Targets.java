package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.Staging;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Finds out, before any row runs, whether a pipeline's outputs can be written and would harm nothing. */
final class Targets {
    private Targets() {}

    static void check(Pipeline pipeline) {
        boolean standardOutputTaken = false;
        List<Place> outputs =
                pipeline.steps().stream().flatMap(Pipeline.Step::outputs).toList();
        for (int i = 0; i < outputs.size(); i++) {
            Place output = outputs.get(i);
            if (output.path() != null) {
                check(output.label(), output.path(), pipeline, i);
            } else if (standardOutputTaken) {
                throw PystepException.invalid("Two outputs go to standard output: give one of them a file");
            } else {
                standardOutputTaken = true;
            }
        }
    }

    /** Checks one path against what the pipeline reads, and against so many of its outputs. */
    static void check(String label, Path path, Pipeline pipeline, int outputs) {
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
        int left = outputs;
        for (Pipeline.Step step : pipeline.steps()) {
            for (Place other : step.outputs().toList()) {
                if (left-- > 0
                        && other.path() != null
                        && Staging.realPath(other.path()).equals(target)) {
                    throw refusal(label, "it is also an output of step '" + step.name() + "'");
                }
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

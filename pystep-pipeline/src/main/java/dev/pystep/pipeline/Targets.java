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

    static void check(Pipeline pipeline, boolean takesFolders) {
        boolean standardOutputTaken = false;
        List<Place> outputs = pipeline.outputs();
        for (int i = 0; i < outputs.size(); i++) {
            Place output = outputs.get(i);
            if (output.path() != null) {
                check(output.label(), output.path(), pipeline, i, takesFolders);
            } else if (!output.isStandard()) {
                if (outputs.subList(0, i).stream()
                        .anyMatch(other -> other.location().equals(output.location()))) {
                    throw refusal(output.label(), "it is also an output before this one");
                }
                if (output.location() instanceof Place.Url
                        && pipeline.inputs().values().stream()
                                .anyMatch(input -> input.location().equals(output.location()))) {
                    throw refusal(output.label(), "the pipeline also reads it. Choose another name");
                }
            } else if (standardOutputTaken) {
                throw PystepException.invalid("Two outputs go to standard output: give one of them a file");
            } else {
                standardOutputTaken = true;
            }
        }
    }

    /** Checks one path against what the pipeline reads, and against so many of its outputs. */
    static void check(String label, Path path, Pipeline pipeline, int outputs, boolean takesFolder) {
        Path target = Staging.realPath(path);
        if (Files.isDirectory(target) && !takesFolder) {
            throw refusal(label, "it is a folder");
        }
        if (Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path)) {
            return;
        }
        if (pipeline.files().stream().map(Staging::realPath).anyMatch(target::equals)) {
            throw refusal(label, "the pipeline also reads it. Choose another name");
        }
        if (pipeline.outputs().stream()
                .limit(outputs)
                .flatMap(other -> other.files().stream())
                .map(Staging::realPath)
                .anyMatch(target::equals)) {
            throw refusal(label, "it is also an output before this one");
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

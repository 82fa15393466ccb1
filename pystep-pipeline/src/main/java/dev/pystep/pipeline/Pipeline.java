package dev.pystep.pipeline;

import dev.pystep.PythonStep;
import dev.pystep.pipeline.files.Place;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline that is ready to run: its params are applied, its paths are absolute, and its names all lead somewhere.
 *
 * @param files all that it reads, its own file and scripts included
 */
public record Pipeline(Map<String, Place> inputs, List<Step> steps, List<Path> files) {
    /** A step, with the name of the input or earlier step that it reads. */
    public record Step(
            PythonStep python, String from, @Nullable Place output) {
        public String name() {
            return python.name();
        }
    }

    /**
     * What a command line adds to a file. Its paths start at the current folder, and "-" is a standard stream.
     *
     * @param format of the standard streams, and of an input or output here whose name tells none
     * @param stepKeys the step's keys, if the file is a script
     */
    public record Arguments(
            Map<String, String> params,
            @Nullable String input,
            Map<String, String> inputOptions,
            @Nullable String output,
            @Nullable String format,
            Map<String, Object> stepKeys) {}

    /** Reads a pipeline file, or makes a pipeline of one step from a {@code .py} file. */
    public static Pipeline read(Path file, Arguments arguments, Secrets secrets) {
        return PipelineReader.read(file, arguments, secrets);
    }

    /** Refuses a path for one more output, such as a report, if writing it would harm the pipeline. */
    public void checkWritable(Path path) {
        Targets.check(path.toString(), path, this, steps.size());
    }
}

package dev.pystep.pipeline;

import dev.pystep.PythonStep;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.SortKey;
import dev.pystep.io.sql.Sql;
import dev.pystep.io.storage.Urls;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline that is ready to run: its params are applied, its paths are absolute, and its names all lead somewhere.
 *
 * @param files all that it reads, its own file and scripts included
 */
public record Pipeline(
        Map<String, Place> inputs, List<Step> steps, List<Path> files, Downloads downloads, boolean writesInputErrors) {
    /** The resources that are URLs, by the paths at which scripts are to find them. A run makes their folder. */
    public record Downloads(Path folder, Map<Path, String> files) {
        public interface Copier {
            void copy(String url, Path target) throws IOException;
        }

        /** Their folder, which the caller closes; null if there are none. */
        public @Nullable TempFolder fetch(Copier copier) {
            if (files.isEmpty()) {
                return null;
            }
            TempFolder made = TempFolder.createReserved(folder);
            files.forEach((path, url) -> {
                try {
                    Files.createDirectories(path.getParent());
                    copier.copy(url, path);
                } catch (IOException e) {
                    made.close();
                    throw IoErrors.unreadable(Urls.label(url), IoErrors.explain(e), e);
                }
            });
            return made;
        }
    }

    /** All that it writes. */
    public List<Place> outputs() {
        Stream<Place> ofInputs = inputs.values().stream()
                .filter(input -> writesInputErrors)
                .map(Place::errorOutput)
                .filter(Objects::nonNull);
        return Stream.concat(ofInputs, steps.stream().flatMap(Step::outputs)).toList();
    }

    /**
     * A step: either Python or SQL.
     *
     * @param from the inputs and earlier steps whose rows it reads; for SQL, all that it may
     * @param tables for each of a Python step's whole tables, its variable and its source
     * @param order how its rows must be sorted first, partition keys included
     */
    public record Step(
            String name,
            @Nullable PythonStep python,
            @Nullable Sql sql,
            List<String> from,
            Map<String, String> tables,
            List<SortKey> order,
            @Nullable Place output,
            @Nullable Place errorOutput) {
        Step withOutputs(@Nullable Place rows, @Nullable Place failed) {
            return new Step(name, python, sql, from, tables, order, rows, failed);
        }

        Stream<Place> outputs() {
            return Stream.of(output, errorOutput).filter(Objects::nonNull);
        }

        List<String> sources() {
            return Stream.concat(from.stream(), tables.values().stream()).toList();
        }

        public long timesItReads(String source) {
            return Collections.frequency(sources(), source);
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
            Map<String, Object> stepKeys,
            Purpose purpose) {}

    /** What a pipeline is read for. */
    public enum Purpose {
        RUN,
        /** A snippet may leave its outputs undeclared, for them to be found. */
        INFER,
        /** Inputs and outputs may be folders of part files. */
        SPARK
    }

    /** Reads a pipeline file, or makes a pipeline of one step from a {@code .py} file. */
    public static Pipeline read(Path file, Arguments arguments, Secrets secrets) {
        return PipelineReader.read(file, arguments, new Draft(Map.of(), Integer.MAX_VALUE), secrets);
    }

    /** The steps that read this input or step. */
    public List<Step> readersOf(String name) {
        return steps.stream().filter(step -> step.timesItReads(name) > 0).toList();
    }

    /**
     * A pipeline as an editor has it.
     *
     * @param texts those that take the place of its files, by their real paths
     * @param steps how many of the first count
     */
    public record Draft(Map<Path, String> texts, int steps) {}

    public static Pipeline read(Path file, Draft draft, Purpose purpose, Secrets secrets) {
        return PipelineReader.read(
                file, new Arguments(Map.of(), null, Map.of(), null, null, Map.of(), purpose), draft, secrets);
    }

    Step step(String name) {
        return steps.stream().filter(step -> step.name().equals(name)).findAny().orElseThrow();
    }

    /** The same steps with no output but, if they are to be shown, the last one's rows as CSV on standard output. */
    public Pipeline withoutOutputs(boolean show) {

        Place shown = new Places(Path.of(""), new Params(), null, new Secrets()).standardOutput();
        return new Pipeline(
                inputs,
                steps.stream()
                        .map(step ->
                                step.withOutputs(show && step.equals(steps.get(steps.size() - 1)) ? shown : null, null))
                        .toList(),
                files,
                downloads,
                false);
    }

    /** A pipeline of the command line's input alone, for its fields to be looked at. */
    public static Pipeline ofInput(Arguments arguments, Secrets secrets) {
        return PipelineReader.ofInput(arguments, secrets);
    }

    /** Refuses a path for one more output, such as a report, if writing it would harm the pipeline. */
    public void checkWritable(Path path) {
        Targets.check(path.toString(), path, this, Integer.MAX_VALUE, false);
    }
}

package dev.pystep;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Python that a step runs on.
 *
 * @param chosenBy why this one, in words for a user
 */
public record Interpreter(Path executable, String chosenBy) {
    private static final String VARIABLE = "PYSTEP_PYTHON";

    /**
     * The requested interpreter, else that of {@code PYSTEP_PYTHON}, else {@code python3} or {@code python} on the path.
     *
     * @param requested a command's name, a path, or a virtual environment's folder
     * @param folder where a relative {@code requested} starts
     */
    public static Interpreter choose(@Nullable String requested, Path folder) {
        return choose(requested, folder, System.getenv());
    }

    static Interpreter choose(@Nullable String requested, Path folder, Map<String, String> environment) {
        String path = environment.getOrDefault("PATH", "");
        if (requested != null) {
            return named(requested, folder, path, "the step's `python`");
        }
        String variable = environment.getOrDefault(VARIABLE, "");
        if (!variable.isEmpty()) {
            return named(variable, Path.of(""), path, VARIABLE);
        }
        return Stream.of("python3", "python")
                .flatMap(name -> onPath(name, path).map(found -> new Interpreter(found, name + " on PATH")).stream())
                .findFirst()
                .orElseThrow(() -> PystepException.invalid("Cannot find python3 or python on PATH: install Python 3.9"
                        + " or later, or name an interpreter in " + VARIABLE));
    }

    private static Interpreter named(String name, Path folder, String path, String chosenBy) {
        // Links are not resolved: a virtual environment's python is one, and must keep its place.
        Path place = folder.resolve(name).toAbsolutePath();
        boolean bare = !name.contains("/") && !name.contains(File.separator);
        return (bare ? onPath(name, path) : Optional.<Path>empty())
                .or(() -> firstRunnable(Stream.of(
                        place,
                        place.resolve("bin/python3"),
                        place.resolve("bin/python"),
                        place.resolve("Scripts/python.exe"))))
                .map(found -> new Interpreter(found, chosenBy))
                .orElseThrow(
                        () -> PystepException.invalid(
                                "Cannot find the Python '" + name + "' that " + chosenBy
                                        + " names: give a command on PATH, the path of an interpreter, or a virtual environment's folder"));
    }

    private static Optional<Path> onPath(String name, String path) {
        return firstRunnable(Arrays.stream(path.split(File.pathSeparator, -1))
                .filter(folder -> !folder.isEmpty())
                .map(folder -> Path.of(folder, name).toAbsolutePath()));
    }

    private static Optional<Path> firstRunnable(Stream<Path> candidates) {
        return candidates
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }
}

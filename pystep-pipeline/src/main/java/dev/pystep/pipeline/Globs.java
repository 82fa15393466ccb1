package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.IoErrors;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** Paths with {@code *}, {@code ?}, {@code [ab]} or {@code {a,b}} in a name, or {@code **} for any folders. */
final class Globs {
    private static final Pattern SPECIAL = Pattern.compile("[*?\\[{]");

    private Globs() {}

    /** The files that match, in order of their paths. One that exists under that very name, or none, stands alone. */
    static List<Path> expand(Path folder, Path path) {
        if (Files.exists(folder.resolve(path))
                || !SPECIAL.matcher(path.toString()).find()) {
            return List.of(folder.resolve(path));
        }
        Stream<Path> found = Stream.of(path.isAbsolute() ? path.getRoot() : folder);
        for (Path name : path) {
            found = found.flatMap(parent -> matches(parent, name.toString()));
        }
        List<Path> files =
                found.filter(Files::isRegularFile).distinct().sorted().toList();
        return files.isEmpty() ? List.of(folder.resolve(path)) : files;
    }

    private static Stream<Path> matches(Path parent, String name) {
        if (!SPECIAL.matcher(name).find() || Files.exists(parent.resolve(name))) {
            return Stream.of(parent.resolve(name));
        }
        if (!Files.isDirectory(parent)) {
            return Stream.empty();
        }
        List<Path> found = new ArrayList<>();
        try (DirectoryStream<Path> children = Files.newDirectoryStream(parent, name)) {
            children.forEach(found::add);
        } catch (IOException | PatternSyntaxException e) {
            throw PystepException.invalid("Cannot look for " + name + " in " + parent + ": " + IoErrors.explain(e));
        }
        // As in a shell, and without the lock files of open workbooks.
        found.removeIf(
                child -> child.getFileName().toString().matches("(?s)(\\.|~\\$).*") && !name.matches("(?s)[.~].*"));
        if (!name.equals("**")) {
            return found.stream();
        }
        return Stream.concat(
                Stream.of(parent),
                found.stream()
                        .filter(child -> Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS))
                        .flatMap(child -> matches(child, name)));
    }
}

package dev.pystep.internal;

import dev.pystep.PystepException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A folder that only this user can enter, and that goes with all its files when closed. */
public record TempFolder(Path path) implements AutoCloseable {
    public static Path systemFolder() {
        return Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    }

    public static TempFolder create() {
        return createIn(systemFolder(), "pystep-");
    }

    public static TempFolder createIn(Path parent, String prefix) {
        try {
            return new TempFolder(Files.createTempDirectory(parent, prefix));
        } catch (IOException e) {
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT, "Cannot make a temporary folder in " + parent + ": " + e, e);
        }
    }

    @Override
    public void close() {
        try (Stream<Path> files = Files.walk(path)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException | UncheckedIOException e) {
            // Another thread is closing it, or has: nothing here is worth failing a run for.
        }
    }
}

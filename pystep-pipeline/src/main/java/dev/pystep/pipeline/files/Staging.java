package dev.pystep.pipeline.files;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.pystep.PystepException;
import dev.pystep.internal.TempFolder;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Outputs in the making. Each is written beside its target, and takes the target's place only on {@link #commit}, so a
 * run that fails leaves every output as it was. Any thread may close this.
 */
public final class Staging implements AutoCloseable {
    /** Takes the finished file of an output that has no path. */
    public interface StandardOutput {
        void accept(Path file, Format format) throws IOException;
    }

    /** {@code target} is null for a stream, a pipe or a device, which can only be written to, not replaced. */
    private record Staged(
            Place place, TempFolder folder, @Nullable Path target) {
        Path file() {
            return folder.path().resolve("output");
        }
    }

    private final List<Staged> staged = new ArrayList<>();
    private boolean closed;

    /** The file to write in place of this output. */
    public synchronized Path stage(Place place) {
        if (closed) {
            throw new PystepException(PystepException.Code.CANCELLED, "The run was cancelled");
        }
        Path path = place.path();
        Staged output;
        if (path == null || (Files.exists(path) && !Files.isRegularFile(path))) {
            output = new Staged(place, TempFolder.create(), null);
        } else {
            Path target = realPath(path);
            output = new Staged(place, TempFolder.createIn(nearestFolder(target), ".pystep-"), target);
        }
        staged.add(output);
        return output.file();
    }

    /** The path with its links resolved, as far as it exists. */
    public static Path realPath(Path path) {
        Path absolute = path.toAbsolutePath();
        try {
            return absolute.toRealPath();
        } catch (IOException e) {
            Path parent = absolute.getParent();
            return parent == null
                    ? absolute
                    : realPath(parent).resolve(absolute.getFileName()).normalize();
        }
    }

    /** Missing folders are made only on commit. */
    public static Path nearestFolder(Path target) {
        Path folder = Objects.requireNonNull(target.getParent());
        return Files.exists(folder) ? folder : nearestFolder(folder);
    }

    /** Streams come first: one that fails can still leave every file as it was. */
    public void commit(StandardOutput standardOutput) {
        for (Staged output : staged) {
            Path path = output.place.path();
            if (output.target == null) {
                attempt(output, () -> {
                    if (path == null) {
                        standardOutput.accept(output.file(), output.place.format());
                        return;
                    }
                    try (OutputStream stream = Files.newOutputStream(path)) {
                        Files.copy(output.file(), stream);
                    }
                });
            }
        }
        replaceFiles();
    }

    /** Under the lock, so that a signal's clean-up comes before or after all of it. */
    private synchronized void replaceFiles() {
        for (Staged output : staged) {
            Path target = output.target;
            if (target != null) {
                attempt(output, () -> {
                    Files.createDirectories(Objects.requireNonNull(target.getParent()));
                    PosixFileAttributeView old = Files.getFileAttributeView(target, PosixFileAttributeView.class);
                    if (old != null && Files.exists(target)) {
                        Files.setPosixFilePermissions(
                                output.file(), old.readAttributes().permissions());
                    }
                    Files.move(output.file(), target, ATOMIC_MOVE);
                });
            }
        }
    }

    private interface Action {
        void run() throws IOException;
    }

    private static void attempt(Staged output, Action action) {
        try {
            action.run();
        } catch (IOException e) {
            throw new PystepException(
                    PystepException.Code.DATA, "Cannot write " + output.place.label() + ": " + Duck.explain(e), e);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        staged.forEach(output -> output.folder.close());
    }
}

package dev.pystep.pipeline.files;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.pystep.PystepException;
import dev.pystep.internal.TempFolder;
import dev.pystep.internal.worker.Worker;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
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

    /** {@code target} is null for a stream, a pipe, a device or a URL, which can only be written to, not replaced. */
    private record Staged(
            Place place, TempFolder folder, @Nullable Path target) {
        Path file() {
            return folder.path().resolve("output");
        }

        /** What the target was, until all outputs are in place. */
        Path old() {
            return folder.path().resolve("old");
        }
    }

    private final List<Staged> staged = new ArrayList<>();
    private boolean closed;

    /** The file to write in place of this output. */
    public synchronized Path stage(Place place) {
        if (closed) {
            throw Worker.cancelled();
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

    /** Streams come first, and then what {@code databases} commits: a failure there can still leave every file as it was. */
    public void commit(StandardOutput standardOutput, Runnable databases) {
        for (Staged output : staged) {
            Path path = output.place.path();
            if (output.target == null) {
                attempt(output, () -> {
                    if (output.place.location() instanceof Place.Url remote) {
                        Urls.upload(output.file(), remote.url());
                        return;
                    }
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
        replaceFiles(databases);
    }

    /** Under the lock, so that a signal's clean-up comes before or after all of it. */
    private synchronized void replaceFiles(Runnable databases) {
        if (closed) {
            throw Worker.cancelled();
        }
        // All that takes time comes first, so that the renames follow each other at once.
        List<Staged> files =
                staged.stream().filter(output -> output.target != null).toList();
        files.forEach(output -> attempt(output, () -> prepare(output, files.size() > 1)));
        databases.run();
        List<Staged> replaced = new ArrayList<>();
        try {
            for (Staged output : files) {
                attempt(output, () -> Files.move(output.file(), output.target, ATOMIC_MOVE));
                replaced.add(output);
            }
        } catch (PystepException e) {
            replaced.forEach(output -> attempt(output, () -> undo(output)));
            throw e;
        }
    }

    private static void prepare(Staged output, boolean keepOld) throws IOException {
        Path target = Objects.requireNonNull(output.target);
        Files.createDirectories(Objects.requireNonNull(target.getParent()));
        if (!Files.isRegularFile(target)) {
            return;
        }
        PosixFileAttributeView old = Files.getFileAttributeView(target, PosixFileAttributeView.class);
        if (old != null) {
            Files.setPosixFilePermissions(output.file(), old.readAttributes().permissions());
        }
        if (keepOld) {
            try {
                Files.createLink(output.old(), target);
            } catch (IOException | UnsupportedOperationException noLinks) {
                Files.copy(target, output.old(), StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
    }

    private static void undo(Staged output) throws IOException {
        if (Files.exists(output.old())) {
            Files.move(output.old(), output.target, ATOMIC_MOVE);
        } else {
            Files.delete(output.target);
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

package dev.pystep.io.storage;

import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The outputs of one run. Each is written to a file of its own first and reaches its target only on {@link #commit}, so a
 * run that fails leaves every output as it was. Any thread may close this.
 */
public final class Staging implements AutoCloseable {
    /** Takes the finished file of an output that has no path. */
    public interface StandardOutput {
        void accept(Path file, Format format) throws IOException;
    }

    private record Entry(String label, StagedOutput output) {}

    private interface Step {
        void apply(StagedOutput output) throws IOException;
    }

    private final List<Entry> entries = new CopyOnWriteArrayList<>();
    private @Nullable StandardOutput standardOutput;
    private boolean closed;

    /** Writes one file or stream by the rules for a run's outputs. */
    public static void write(String label, Path target, byte[] content) {
        try (Staging staging = new Staging()) {
            staging.add(label, outputAt(target));
            apply(staging.entries.get(0), output -> Files.write(output.file(), content));
            staging.commit(() -> {});
        }
    }

    /** Throws, with the reason, if an output could not or should not be written to this path. */
    public static void check(Path target) throws IOException {
        if (isStream(target)) {
            Descriptors.check(target);
        } else {
            StagedFile.check(realPath(target));
        }
    }

    /** The same for a URL, whose server is asked. */
    public static void check(Place.Url target) throws IOException {
        StagedUpload.check(target.url());
    }

    /** Whether the path names a pipe, a device or an open descriptor. Those are written to, and never replaced. */
    public static boolean isStream(Path path) {
        return Descriptors.isDescriptor(Links.follow(path))
                || (Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path));
    }

    /** The path with its links resolved, including links to what does not exist yet. */
    public static Path realPath(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return Links.follow(path);
        }
    }

    /** The closest folder above the target that exists. Missing folders are made only on commit. */
    public static Path nearestFolder(Path target) {
        Path folder = Objects.requireNonNull(target.getParent());
        return Files.exists(folder) ? folder : nearestFolder(folder);
    }

    /** The file to write in place of this output. */
    public synchronized Path stage(Place place) {
        requireOpen();
        return add(place.label(), outputAt(place));
    }

    private StagedOutput outputAt(Place place) {
        if (place.location() instanceof Place.Url remote) {
            return new StagedUpload(remote.url());
        }
        return place.isStandard()
                ? new StagedStream(
                        file -> Objects.requireNonNull(standardOutput).accept(file, place.format()))
                : outputAt(Objects.requireNonNull(place.path()));
    }

    private static StagedOutput outputAt(Path path) {
        return isStream(path) ? StagedStream.to(path) : new StagedFile(realPath(path));
    }

    private Path add(String label, StagedOutput output) {
        entries.add(new Entry(label, output));
        return output.file();
    }

    /** Commits every output and then runs {@code last}. If any of that fails, all that can be undone is undone. */
    public void commit(StandardOutput standardOutput, Runnable last) {
        this.standardOutput = standardOutput;
        commit(last);
    }

    private void commit(Runnable last) {
        entries.forEach(entry -> apply(entry, StagedOutput::prepare));
        // What cannot be undone may wait for a reader without end, so it must not hold the lock that close() needs.
        entries.stream().filter(entry -> !entry.output.canUndo()).forEach(entry -> apply(entry, StagedOutput::commit));
        commitOrUndo(entries.stream().filter(entry -> entry.output.canUndo()).toList(), last);
    }

    /** Holds the lock, so that the clean-up after a signal comes either before or after all of it. */
    private synchronized void commitOrUndo(List<Entry> reversible, Runnable last) {
        requireOpen();
        Deque<Entry> begun = new ArrayDeque<>();
        try {
            for (Entry entry : reversible) {
                begun.push(entry);
                apply(entry, StagedOutput::commit);
            }
            last.run();
        } catch (RuntimeException failure) {
            StringBuilder notRestored = new StringBuilder();
            for (Entry entry : begun) {
                try {
                    entry.output.undo();
                } catch (IOException e) {
                    notRestored.append("\nCannot restore " + entry.label + ": " + IoErrors.explain(e));
                }
            }
            throw notRestored.isEmpty()
                    ? failure
                    : new PystepException(PystepException.Code.DATA, failure.getMessage() + notRestored, failure);
        }
    }

    private static void apply(Entry entry, Step step) {
        try {
            step.apply(entry.output);
        } catch (IOException e) {
            throw new PystepException(
                    PystepException.Code.DATA, "Cannot write " + entry.label + ": " + IoErrors.explain(e), e);
        }
    }

    private void requireOpen() {
        if (closed) {
            throw PystepException.cancelled();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        entries.forEach(entry -> entry.output.close());
    }
}

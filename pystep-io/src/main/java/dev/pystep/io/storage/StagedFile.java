package dev.pystep.io.storage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** An output to a local file. It is written in a private folder beside its target, and renamed into place. */
final class StagedFile implements StagedOutput {
    private final Path target;
    private final TempFolder folder;
    private List<Path> newFolders = List.of();
    private boolean committed;
    private boolean holdsOnlyCopy;

    /** The target's links must have been resolved. */
    StagedFile(Path target) {
        this.target = target;
        folder = TempFolder.createIn(Staging.nearestFolder(target), ".pystep-");
    }

    static void check(Path target) throws IOException {
        requireReplaceable(target);
        FileAttributes.check(target);
    }

    private static void requireReplaceable(Path target) throws IOException {
        if (Files.isDirectory(target)) {
            throw new IOException("it is a folder");
        }
        if (Files.isSymbolicLink(target)) {
            throw new IOException("its links form a loop");
        }
        if (Files.exists(target) && !Files.isRegularFile(target)) {
            throw new IOException("it is not a regular file");
        }
        FileAttributes.requireWritable(target);
    }

    @Override
    public Path file() {
        return folder.path().resolve("output");
    }

    private Path backup() {
        return folder.path().resolve("old");
    }

    @Override
    public void prepare() throws IOException {
        requireReplaceable(target);
        if (!Files.exists(target)) {
            return;
        }
        FileAttributes.copy(target, file());
        try {
            Files.createLink(backup(), target);
        } catch (IOException | UnsupportedOperationException noHardLinks) {
            FileAttributes.copy(target, Files.copy(target, backup()));
            Files.setLastModifiedTime(backup(), Files.getLastModifiedTime(target));
        }
    }

    @Override
    public void commit() throws IOException {
        requireReplaceable(target);
        Path parent = Objects.requireNonNull(target.getParent());
        newFolders = Stream.iterate(parent, path -> !Files.exists(path, NOFOLLOW_LINKS), Path::getParent)
                .toList();
        Files.createDirectories(parent);
        Files.move(file(), target, ATOMIC_MOVE);
        committed = true;
    }

    @Override
    public boolean canUndo() {
        return true;
    }

    @Override
    public void undo() throws IOException {
        if (committed && Files.exists(backup())) {
            try {
                Files.move(backup(), target, ATOMIC_MOVE);
            } catch (IOException e) {
                holdsOnlyCopy = true;
                throw new IOException("move " + backup() + " back before the next run clears it", e);
            }
        } else if (committed) {
            Files.delete(target);
        }
        // A folder that someone else has put a file in meanwhile stays.
        newFolders.forEach(path -> path.toFile().delete());
    }

    @Override
    public void close() {
        if (!holdsOnlyCopy) {
            folder.close();
        }
    }
}

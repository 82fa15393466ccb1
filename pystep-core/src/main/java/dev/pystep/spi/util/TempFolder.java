package dev.pystep.spi.util;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.pystep.PystepException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Comparator;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A folder that only this user can enter, and that goes with all its files when closed. Its process holds a lock in it, so
 * that the next folder to be made beside it can tell and clear that of a process that was killed.
 */
public final class TempFolder implements AutoCloseable {
    private static final String SYSTEM = "pystep.tmpdir";
    private static final String LOCK = ".pystep-lock";
    /** Starts the names of this process's folders, whose locks it would lose by merely looking at them. */
    private static final String OURS = Integer.toHexString(Objects.hash(
                    ProcessHandle.current().pid(),
                    ProcessHandle.current().info().startInstant()))
            + "-";

    private final Path path;
    private final FileChannel lock;

    private TempFolder(Path path) throws IOException {
        this.path = path;
        Path unlocked = path.resolve(LOCK + ".new");
        lock = FileChannel.open(unlocked, CREATE_NEW, WRITE);
        try {
            lock.tryLock();
            Files.move(unlocked, path.resolve(LOCK));
        } catch (IOException e) {
            // A file system without locks: the folder serves, though nobody will dare to clear it.
        }
    }

    public static Path systemFolder() {
        return Path.of(System.getProperty(SYSTEM, System.getProperty("java.io.tmpdir")))
                .toAbsolutePath();
    }

    /**
     * For a program that owns its JVM: makes libraries put their temporary files into such a folder. Else the native code that
     * they unpack would stay for good after a kill.
     */
    public static void shelterLibraries() {
        TempFolder folder = create();
        System.setProperty(SYSTEM, systemFolder().toString());
        System.setProperty("java.io.tmpdir", folder.path.toString());
        Runtime.getRuntime().addShutdownHook(new Thread(folder::close));
    }

    public static TempFolder create() {
        return createIn(systemFolder(), "pystep-");
    }

    /** The path of a folder that can be made later. */
    public static Path reserve() {
        return systemFolder().resolve("pystep-" + OURS + UUID.randomUUID());
    }

    public static TempFolder createReserved(Path path) {
        try {
            return new TempFolder(Files.createDirectory(
                    path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))));
        } catch (IOException e) {
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    "Cannot make the temporary folder " + path + ": " + e.getMessage(),
                    e);
        }
    }

    public static TempFolder createIn(Path parent, String prefix) {
        Path path = null;
        try {
            path = Files.createTempDirectory(parent, prefix + OURS);
            clearAbandoned(parent, prefix, Files.getOwner(path));
            return new TempFolder(path);
        } catch (IOException e) {
            if (path != null) {
                delete(path);
            }
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    "Cannot make a temporary folder in " + parent + ": " + e.getMessage(),
                    e);
        }
    }

    private static synchronized void clearAbandoned(Path parent, String prefix, UserPrincipal user) {
        for (String name : Objects.requireNonNullElse(parent.toFile().list(), new String[0])) {
            Path folder = name.startsWith(prefix) && !name.startsWith(prefix + OURS) ? parent.resolve(name) : null;
            if (folder != null
                    && Files.isDirectory(folder, NOFOLLOW_LINKS)
                    && Files.isRegularFile(folder.resolve(LOCK), NOFOLLOW_LINKS)) {
                try (FileChannel file = FileChannel.open(folder.resolve(LOCK), WRITE)) {
                    // Another user could swap links into a folder of theirs while it is being cleared.
                    if (Files.getOwner(folder, NOFOLLOW_LINKS).equals(user) && file.tryLock() != null) {
                        delete(folder);
                    }
                } catch (IOException | OverlappingFileLockException e) {
                    // It is another user's, or someone else is clearing it.
                }
            }
        }
    }

    public Path path() {
        return path;
    }

    /** The lock goes last, so that whatever is left can still be cleared later. */
    private static void delete(Path folder) {
        Path last = folder.resolve(LOCK);
        // More than once, since a thread that is being cancelled may still add a file.
        for (int round = 0; round < 3 && Files.exists(folder); round++) {
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder())
                        .filter(file -> !file.equals(last))
                        .forEach(file -> file.toFile().delete());
                Files.deleteIfExists(last);
                Files.deleteIfExists(folder);
            } catch (IOException | UncheckedIOException e) {
                // Another thread is closing it, or has: nothing here is worth failing a run for.
            }
        }
    }

    @Override
    public void close() {
        try (lock) {
            delete(path);
        } catch (IOException e) {
            // The lock has nothing to write.
        }
    }
}

package dev.pystep.io.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/**
 * What a local file or folder passes on to the one that replaces it: owner, group, mode, ACL and extended attributes.
 * Java can neither read nor remove a POSIX ACL, so the system's {@code cp} copies them.
 */
public final class FileAttributes {
    private FileAttributes() {}

    /** Throws if this user may not replace the target, or could not give a new one the same owner and group. */
    public static void check(Path target) throws IOException {
        requireWritable(target);
        Path folder = Staging.nearestFolder(target);
        if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw new IOException(folder + " is not a folder that may be written to");
        }
        if (Files.exists(target)) {
            // Only a trial can tell, since privileges and the kind of file system both have a say.
            try (TempFolder trial = TempFolder.createIn(folder, ".pystep-")) {
                copyOwnership(target, Files.createFile(trial.path().resolve("trial")));
            }
        }
    }

    /** Looks at the mode too, since the system lets root write to any file. */
    static void requireWritable(Path target) throws IOException {
        if (Files.exists(target)
                && !(Files.isWritable(target)
                        && Files.getPosixFilePermissions(target).contains(PosixFilePermission.OWNER_WRITE))) {
            throw new IOException("it is read-only");
        }
    }

    /** Both are files or both are folders. The new one must be in a private folder, and keeps its content and its time. */
    public static void copy(Path old, Path fresh) throws IOException {
        FileTime written = Files.getLastModifiedTime(fresh);
        if (Files.isDirectory(old) || !copyDirectly(old, fresh)) {
            copyThroughDuplicate(old, fresh);
        }
        Files.setLastModifiedTime(fresh, written);
        // cp says nothing if it cannot set the owner or the group.
        copyOwnership(old, fresh);
    }

    private static void copyOwnership(Path old, Path fresh) throws IOException {
        PosixFileAttributes wanted = Files.readAttributes(old, PosixFileAttributes.class);
        PosixFileAttributeView view = Files.getFileAttributeView(fresh, PosixFileAttributeView.class);
        try {
            if (!view.readAttributes().group().equals(wanted.group())) {
                view.setGroup(wanted.group());
            }
            if (!view.getOwner().equals(wanted.owner())) {
                view.setOwner(wanted.owner());
            }
        } catch (FileSystemException e) {
            throw new IOException(
                    "it belongs to " + wanted.owner().getName() + ":"
                            + wanted.group().getName()
                            + ", and this user cannot give a new file that owner and group."
                            + " Remove it first, or choose another name",
                    e);
        }
    }

    /** Gives false where {@code cp} is not GNU's, as on macOS. */
    private static boolean copyDirectly(Path old, Path fresh) throws IOException {
        try {
            // Naming xattr as well makes a failure to copy one an error.
            cp("-R", "--attributes-only", "--preserve=all", "--preserve=xattr", old.toString(), fresh.toString());
            return true;
        } catch (IOException failure) {
            try {
                cp("--attributes-only", "--version");
            } catch (IOException notGnu) {
                return false;
            }
            throw failure;
        }
    }

    /** Duplicates the old one, attributes included, and then exchanges the duplicate's content. */
    private static void copyThroughDuplicate(Path old, Path fresh) throws IOException {
        Path duplicate = fresh.resolveSibling(UUID.randomUUID().toString());
        if (!copyDirectly(old, duplicate)) {
            cp("-Rp", old.toString(), duplicate.toString());
        }
        if (Files.isDirectory(old)) {
            PathUtils.cleanDirectory(duplicate);
            try (Stream<Path> children = Files.list(fresh)) {
                for (Path child : children.toList()) {
                    Files.move(child, duplicate.resolve(child.getFileName()));
                }
            }
        } else {
            try (OutputStream content = Files.newOutputStream(duplicate)) {
                Files.copy(fresh, content);
            }
        }
        Files.move(duplicate, fresh, ATOMIC_MOVE);
    }

    private static void cp(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of("cp"));
        Collections.addAll(command, arguments);
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        process.getOutputStream().close();
        try (InputStream output = process.getInputStream()) {
            String said = new String(output.readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw new IOException("its permissions and attributes cannot be kept: " + said);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the run was interrupted");
        }
    }
}

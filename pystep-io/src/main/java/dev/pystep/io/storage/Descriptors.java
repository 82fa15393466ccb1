package dev.pystep.io.storage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;

import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.output.CloseShieldOutputStream;

/** Paths that name an open file descriptor, such as {@code /dev/stdout} and {@code /dev/fd/3}. */
public final class Descriptors {
    private static final Pattern PATH = Pattern.compile("/(dev|proc/\\d+(/task/\\d+)?)/fd/\\d{1,9}");
    private static final Path FOLDER = Path.of("/dev/fd");

    private static volatile List<String> inherited = List.of("0", "1", "2");

    /** Whoever read standard output, which an output named by its path, wants no more. */
    public static final class OutputClosed extends IOException {
        private static final long serialVersionUID = 1L;

        OutputClosed(IOException cause) {
            super(cause.getMessage(), cause);
        }
    }

    private Descriptors() {}

    /** A program calls this before it opens anything, so that no output can name a file that it opens for itself. */
    public static void recordInherited() {
        // The listing includes its own descriptor, which is closed again by now.
        inherited = Stream.of(Objects.requireNonNullElse(FOLDER.toFile().list(), new String[] {"0", "1", "2"}))
                .filter(number -> new File(FOLDER.toFile(), number).exists())
                .toList();
    }

    /** The path's links must have been followed up to the descriptor. */
    static boolean isDescriptor(Path path) {
        return PATH.matcher(path.toString()).matches();
    }

    private static boolean isOurs(Path path) {
        return isDescriptor(path) && (path.startsWith(FOLDER) || path.startsWith(Links.follow(Path.of("/proc/self"))));
    }

    static boolean isStandardOutput(Path path) {
        Path descriptor = Links.follow(path);
        return isOurs(descriptor) && descriptor.endsWith("1");
    }

    /** Refuses a path that names a descriptor which is not open for writing. */
    static void check(Path path) throws IOException {
        Path descriptor = Links.follow(path);
        if (!isDescriptor(descriptor)) {
            return;
        }
        String number = String.valueOf(descriptor.getFileName());
        // The mode of a descriptor's entry tells how it was opened.
        if ((isOurs(descriptor) && !inherited.contains(number))
                || !Files.exists(descriptor, NOFOLLOW_LINKS)
                || !Files.getPosixFilePermissions(descriptor, NOFOLLOW_LINKS)
                        .contains(PosixFilePermission.OWNER_WRITE)) {
            throw new IOException("descriptor " + number + " is not open for writing");
        }
    }

    /**
     * Opens a stream's path for writing. A descriptor of this process is used itself, because Linux would give a second
     * one its own position in the file, and the two would overwrite each other.
     */
    static OutputStream open(Path path) throws IOException {
        check(path);
        Path descriptor = Links.follow(path);
        return isOurs(descriptor)
                ? CloseShieldOutputStream.wrap(
                        new FileOutputStream(numbered(Integer.parseInt(String.valueOf(descriptor.getFileName())))))
                : Files.newOutputStream(path, APPEND);
    }

    private static FileDescriptor numbered(int number) throws IOException {
        if (number <= 2) {
            return List.of(FileDescriptor.in, FileDescriptor.out, FileDescriptor.err)
                    .get(number);
        }
        try {
            // Java has no public way to use any other descriptor.
            FileDescriptor descriptor = new FileDescriptor();
            Field field = FileDescriptor.class.getDeclaredField("fd");
            field.setAccessible(true);
            field.setInt(descriptor, number);
            return descriptor;
        } catch (ReflectiveOperationException | InaccessibleObjectException e) {
            throw new IOException("Java needs --add-opens=java.base/java.io=ALL-UNNAMED for this descriptor", e);
        }
    }
}

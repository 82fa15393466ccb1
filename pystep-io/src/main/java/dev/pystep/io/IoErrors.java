package dev.pystep.io;

import dev.pystep.PystepException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Failures of inputs and outputs, in a user's words. */
public final class IoErrors {
    private IoErrors() {}

    public static PystepException unreadable(String label, String why, @Nullable Throwable cause) {
        return new PystepException(PystepException.Code.DATA, "Cannot read " + label + ": " + why, cause);
    }

    public static PystepException unreadable(String label, Exception cause) {
        return unreadable(label, explain(cause instanceof EOFException ? cutShort() : cause), cause);
    }

    public static EOFException cutShort() {
        return new EOFException("it ends too early, and so was cut short");
    }

    /** For a second pass over a file that does not find what the first did. */
    public static IOException changed(@Nullable Exception cause) {
        return new IOException("it has changed since the run began", cause);
    }

    public static PystepException unwritable(String label, String why, @Nullable Throwable cause) {
        return new PystepException(PystepException.Code.DATA, "Cannot write " + label + ": " + why, cause);
    }

    /** The cause of a failure in one line, without the kind of error that DuckDB puts before it. */
    public static String explain(Throwable failure) {
        if (failure instanceof NoSuchFileException) {
            return "there is no such file";
        }
        if (failure instanceof AccessDeniedException) {
            return "permission is denied";
        }
        String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        return message.lines().findFirst().orElse("").replaceAll("^(.*?\\b[A-Z][\\w ]* Error: )+", "");
    }

    /** For a failure that another thread caught. Throws an unchecked one as it is, and gives any other for the caller to throw. */
    public static IOException rethrown(Throwable failure) {
        if (failure instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof IOException io ? io : new IOException(failure);
    }
}

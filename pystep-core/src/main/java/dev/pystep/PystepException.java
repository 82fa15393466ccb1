package dev.pystep;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Every failure that pystep reports. Its message is written for the script's author. */
public final class PystepException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Whose fault it is. */
    public enum Code {
        /** The step, pipeline or script is wrong, whatever the rows hold. */
        INVALID,
        /** The script raised an exception, gave a result that does not fit, or ended its worker. */
        SCRIPT,
        /** An input or an output cannot be read or written exactly. */
        DATA,
        /** The machine is at fault: a broken interpreter, a full disk. */
        ENVIRONMENT,
        /** The host cancelled the run. */
        CANCELLED
    }

    private final Code code;
    private final @Nullable ScriptFailure failure;

    public PystepException(Code code, String message) {
        this(code, message, null);
    }

    public PystepException(Code code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
        this.failure = null;
    }

    public PystepException(Code code, ScriptFailure failure) {
        super(failure.toString());
        this.code = code;
        this.failure = failure;
    }

    public static PystepException invalid(String message) {
        return new PystepException(Code.INVALID, message);
    }

    public static PystepException cancelled() {
        return new PystepException(Code.CANCELLED, "The run was cancelled");
    }

    public Code code() {
        return code;
    }

    /** Where the script failed, if it is to blame. */
    public Optional<ScriptFailure> failure() {
        return Optional.ofNullable(failure);
    }
}

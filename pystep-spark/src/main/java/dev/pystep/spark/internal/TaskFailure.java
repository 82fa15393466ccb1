package dev.pystep.spark.internal;

import dev.pystep.PystepException;
import dev.pystep.ScriptFailure;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;

/** A failure of pystep's in a task. Since it has a condition, Spark throws it on the driver as it is, with no wrapping. */
public final class TaskFailure extends RuntimeException implements SparkThrowable {
    private static final long serialVersionUID = 1L;

    private TaskFailure(PystepException cause) {
        super(cause.getMessage(), cause, false, false);
    }

    /** Masked, since Spark logs it. */
    public static TaskFailure of(PystepException failure, Log log) {
        PystepException masked = failure.failure()
                .map(at -> new PystepException(
                        failure.code(),
                        new ScriptFailure(
                                at.step(),
                                at.row(),
                                at.line(),
                                at.type(),
                                log.redact(at.message()),
                                log.redact(at.traceback()))))
                .orElseGet(() -> new PystepException(failure.code(), log.redact(String.valueOf(failure.getMessage()))));
        masked.setStackTrace(new StackTraceElement[0]);
        return new TaskFailure(masked);
    }

    /** The failure of pystep's that has ended a job, if that was one. */
    public static Optional<PystepException> in(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(PystepException.class::isInstance)
                .map(PystepException.class::cast)
                .findFirst();
    }

    @Override
    public String getCondition() {
        return "PYTHON_EXCEPTION";
    }
}

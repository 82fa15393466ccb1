package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.internal.worker.WorkerDied;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whether the rows of one run are independent. Any thread may use it.
 *
 * <p>The worker judges the script's source, but a library's method may change an object without showing it. So under {@code workers:
 * auto} the first worker takes the first rows alone, as a trial, and each worker is asked now and then whether the script's globals
 * have changed. A change during the trial leaves the run on one worker. After it, rows may be wrong already, and the run fails.
 */
final class Independence {
    private static final long TRIAL_ROWS = 1_000;
    private static final long TRIAL_NANOS = 100_000_000;

    /** A worker spends at most one part in so many of its time on checks, apart from those that end the trial and the run. */
    private static final int TIME_PER_CHECK = 50;

    private final StepSpec spec;
    private final long nanosBetweenChecks;
    private volatile @Nullable String whySequential;
    private volatile boolean isChecked;
    private volatile boolean onTrial;

    /** From a worker's answer to LOAD. */
    Independence(StepSpec spec, JsonNode loaded) {
        this.spec = spec;
        whySequential = loaded.path("sequential").textValue();
        isChecked = loaded.path("check_seconds").isNumber();
        onTrial = isChecked && startsWithTrial(spec);
        nanosBetweenChecks = (long) (loaded.path("check_seconds").asDouble() * 1e9 * TIME_PER_CHECK);
    }

    /** The tasks of a split step all start at once, so none can go first. */
    static boolean startsWithTrial(StepSpec spec) {
        return spec.workers() == StepSpec.AUTO && !spec.isSplit();
    }

    @Nullable
    String whySequential() {
        return whySequential;
    }

    /** Whether only the first worker may take rows, for now or for good. */
    boolean needsOneWorker() {
        return onTrial || (whySequential != null && spec.workers() == StepSpec.AUTO);
    }

    /**
     * Checks a worker between two tasks, if that is due. So far it has answered so many rows, in so much time.
     *
     * @param isLarge whether the input is worth further workers, without which the trial need not end
     */
    void afterTask(Lane lane, long rows, long nanos, boolean isLarge) throws WorkerDied {
        boolean endsTrial = onTrial
                && ((isLarge && (rows >= TRIAL_ROWS || nanos >= TRIAL_NANOS)) || (Compilation.isEager() && rows > 0));
        if (endsTrial || (isChecked && lane.nanosUnchecked() > nanosBetweenChecks)) {
            check(lane, endsTrial);
        }
    }

    /** Checks a worker after its last row, unless it has seen every row itself. */
    void atEnd(Lane lane) throws WorkerDied {
        if (isChecked && lane.nanosUnchecked() > 0 && (!onTrial || lane.hasLostWorker())) {
            check(lane, false);
        }
    }

    private void check(Lane lane, boolean endsTrial) throws WorkerDied {
        String changed = lane.changedGlobal(endsTrial);
        if (changed != null && (!onTrial || lane.hasLostWorker())) {
            throw new PystepException(
                    PystepException.Code.SCRIPT,
                    "Step '" + spec.name() + "' changed `" + changed
                            + "`, which rows share, after they had been taken for"
                            + " independent. Some results may be wrong: set `workers: 1`");
        }
        if (changed != null) {
            whySequential = "its first rows changed `" + changed + "`, which rows share";
            isChecked = false;
        }
        if (changed != null || endsTrial) {
            onTrial = false;
        }
    }

    /** For the summary. */
    Optional<String> note() {
        return Optional.ofNullable(whySequential)
                .filter(why -> spec.workers() == StepSpec.AUTO && spec.mode() != Mode.TABLE)
                .map(why -> "one worker, since " + why + ". If rows are independent, set `workers`");
    }
}

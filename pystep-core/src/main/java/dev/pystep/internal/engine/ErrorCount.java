package dev.pystep.internal.engine;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.ScriptFailure;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Counts a run's failed rows, and says when they end it. */
public final class ErrorCount {
    private final String step;
    private final ErrorPolicy policy;
    /** With inferred types each failed row is seen twice: in its draft, and when that is settled. */
    private final long[] seen = new long[2];

    private @Nullable ScriptFailure first;

    ErrorCount(StepSpec spec) {
        step = spec.name();
        policy = spec.errors();
    }

    /** Of all the shares of a split step. */
    public ErrorCount(StepSpec spec, long rows, @Nullable ScriptFailure first) {
        this(spec);
        seen[0] = rows;
        this.first = first;
    }

    @Nullable
    ScriptFailure first() {
        return first;
    }

    long rows() {
        return Math.max(seen[0], seen[1]);
    }

    /** The run's failure, if this one is too many. */
    @Nullable
    PystepException add(Failure failure, Slice slice, boolean settled) {
        long number = slice.numberOf(failure.start());
        if (!policy.goesOn()) {
            seen[0] = number > 0 ? 1 : 0;
            return new PystepException(Code.SCRIPT, failure.at(step, number));
        }
        int rows = failure.end() - failure.start();
        if (first == null && rows > 0) {
            first = failure.at(step, number);
        }
        int pass = settled ? 1 : 0;
        long allowed = policy.mostRows() < 0 ? rows : policy.mostRows() - seen[pass];
        seen[pass] += allowed < rows ? allowed + 1 : rows;
        if (allowed >= rows) {
            return null;
        }
        String why =
                String.format(Locale.ROOT, " (failed row %,d, and `max_errors` is %,d)", seen[pass], policy.mostRows());
        return new PystepException(
                Code.SCRIPT, failure.adding(why).at(step, slice.numberOf(failure.start() + (int) allowed)));
    }

    /** Counts the row on which a worker's death ends the run. */
    void addFatal() {
        seen[0]++;
    }

    /** Once all of so many rows are answered. */
    public void checkShare(long all) {
        BigDecimal percent = policy.mostPercent();
        String why = null;
        if (percent != null
                && BigDecimal.valueOf(100 * rows()).compareTo(percent.multiply(BigDecimal.valueOf(all))) > 0) {
            why = String.format(
                    Locale.ROOT,
                    "%,d of %,d rows failed, and `max_errors` is %s%%",
                    rows(),
                    all,
                    percent.stripTrailingZeros().toPlainString());
        } else if (policy.mostRows() >= 0 && rows() > policy.mostRows()) {
            why = String.format(Locale.ROOT, "%,d rows failed, and `max_errors` is %,d", rows(), policy.mostRows());
        } else if (percent == null && policy.mostRows() < 0 && rows() == all) {
            why = "every row failed";
        }
        if (why != null && first != null) {
            throw new PystepException(
                    Code.SCRIPT,
                    new ScriptFailure(
                            step,
                            first.row(),
                            first.line(),
                            first.type(),
                            first.message() + " (" + why + ")",
                            first.traceback()));
        }
    }

    /** For the summary. */
    public Optional<String> note() {
        return Optional.ofNullable(first)
                .map(failure -> (failure.row() > 0 ? "the first failed row is " + failure.row() : "one failed row")
                        + (failure.line() > 0 ? ", at script line " + failure.line() : "") + ": " + failure.type()
                        + ": " + failure.message().lines().findFirst().orElse(""));
    }
}

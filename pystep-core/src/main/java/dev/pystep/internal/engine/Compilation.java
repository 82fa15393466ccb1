package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.internal.compiler.Program;
import dev.pystep.internal.compiler.Refusal;
import dev.pystep.internal.compiler.runtime.Kernel;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.WorkerDied;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Whether one run's script is compiled, and what has come of that. Any thread may use it. */
final class Compilation {
    /** CPython is done with fewer rows before the compiler has been loaded. */
    private static final long FEWEST_ROWS = 10_000;

    private static final long MOST_NANOS_A_ROW = 1_000_000_000;
    private static final int MOST_BATCHES_SKIPPED = 64;

    private final long fewestRows = isEager() ? 0 : FEWEST_ROWS;
    private final StepWorkers.Loaded step;
    private final Kernel.Limits limits;
    private final AtomicLong rows = new AtomicLong();
    private final Object compiling = new Object();
    private volatile @Nullable Program program;
    private volatile @Nullable String refusal;
    private volatile boolean due;
    /** While most rows fall back, ever more batches go straight to CPython. */
    private int skip;

    private int skipped;

    Compilation(StepWorkers.Loaded step) {
        this.step = step;
        long timeout = step.plan().spec().errors().timeout().toNanos();
        limits = new Kernel.Limits(
                timeout == 0 ? MOST_NANOS_A_ROW : Math.min(timeout / 10, MOST_NANOS_A_ROW), new AtomicBoolean());
        refusal = step.whySequential();
    }

    /** Tests set this property, so that a few rows take the routes that otherwise only a large input takes. */
    static boolean isEager() {
        return Boolean.getBoolean("pystep.eager");
    }

    /** Whether the next batch should try the compiled way, now that the input is known to have so many rows. */
    synchronized boolean wants(long rowsSoFar) {
        due = step.plan().spec().mayCompile() && rowsSoFar >= fewestRows;
        return isLikely() && skipped++ >= skip;
    }

    boolean isLikely() {
        return due && refusal == null;
    }

    /** The first lane to ask has its worker translate the script. Null if that cannot be compiled. */
    @Nullable
    Program program(Lane lane) throws WorkerDied {
        synchronized (compiling) {
            if (program == null && refusal == null) {
                JsonNode tree = lane.ask(new Message(Message.Kind.TRANSLATE, List.of()));
                StepPlan plan = step.plan();
                try {
                    program = new Program(tree, name -> plan.input().get(plan.position(name)));
                } catch (Refusal e) {
                    refuse(e);
                }
            }
            return program;
        }
    }

    boolean isReady() {
        return program != null;
    }

    void refuse(Refusal why) {
        refusal = why.getMessage();
    }

    /** Says whether enough of a batch's rows have stayed for the compiled way to be worth it. */
    synchronized boolean observe(int all, int fallbacks) {
        boolean worthIt = 2 * fallbacks <= all;
        // A few rows say little of the next.
        skip = worthIt || all < 100 ? 0 : Math.min(2 * skip + 1, MOST_BATCHES_SKIPPED);
        skipped = 0;
        return worthIt || all < 100;
    }

    void count(int more) {
        rows.addAndGet(more);
    }

    long rows() {
        return rows.get();
    }

    Kernel.Limits limits() {
        return limits;
    }

    /** Counts from none again. */
    long takeRows() {
        return rows.getAndSet(0);
    }

    /** For the summary. */
    Optional<String> note() {
        if (!due) {
            return Optional.empty();
        }
        return Optional.of(
                refusal != null && rows() == 0
                        ? "not compiled, since " + refusal
                        : String.format(Locale.ROOT, "%,d rows ran compiled", rows()));
    }
}

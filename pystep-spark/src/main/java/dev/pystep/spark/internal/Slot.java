package dev.pystep.spark.internal;

import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.SplitStep;
import dev.pystep.StepListener;
import dev.pystep.StepRun;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** One worker in an executor. A task borrows it, and leaves it for the step's next task. */
public final class Slot implements StepListener {
    private static final Duration MOST_IDLE = Duration.ofSeconds(10);
    private static final Deque<Slot> IDLE = new ArrayDeque<>();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Slot::retireAll));
    }

    final UUID id = UUID.randomUUID();
    final BufferAllocator allocator = new RootAllocator();

    /** Batches of failed rows that the task has yet to pass on. */
    final Deque<VectorSchemaRoot> failed = new ArrayDeque<>();

    private final UUID job;
    private final Log log;
    private final PythonRuntime python = PythonRuntime.start(this);
    private final TempFolder folder = TempFolder.create();
    private volatile SplitStep.@Nullable Run run;
    private long idleSince;

    private Slot(UUID job, Log log) {
        this.job = job;
        this.log = log;
    }

    static Slot borrow(UUID job, Log log) {
        synchronized (IDLE) {
            Optional<Slot> idle =
                    IDLE.stream().filter(slot -> slot.job.equals(job)).findFirst();
            idle.ifPresent(IDLE::remove);
            return idle.orElseGet(() -> new Slot(job, log));
        }
    }

    /** Its run, which starts with the first task. */
    SplitStep.Run run(SplitStep step, Supplier<Shipment> shipped, Function<String, Iterator<byte[]>> sources) {
        if (run == null) {
            Shipment shipment = shipped.get();
            try {
                SplitStep here = shipment.unpack(step, folder.path());
                run = shipment.withTables(sources, allocator, tables -> python.start(here, allocator, tables));
            } catch (IOException e) {
                throw new PystepException(PystepException.Code.ENVIRONMENT, "Cannot unpack a step's files: " + e, e);
            }
        }
        return run;
    }

    void giveBack() {
        synchronized (IDLE) {
            idleSince = System.nanoTime();
            IDLE.addFirst(this);
        }
        CompletableFuture.delayedExecutor(MOST_IDLE.toMillis(), TimeUnit.MILLISECONDS)
                .execute(() -> retire(slot -> System.nanoTime() - slot.idleSince >= MOST_IDLE.toNanos()));
    }

    /** Lets the scripts of this process's idle workers shut down. */
    public static void retireAll() {
        retire(slot -> true);
    }

    static void retire(UUID job) {
        retire(slot -> slot.job.equals(job));
    }

    private static synchronized void retire(Predicate<Slot> isDue) {
        List<Slot> due;
        synchronized (IDLE) {
            due = IDLE.stream().filter(isDue).toList();
            IDLE.removeAll(due);
        }
        for (Slot slot : due) {
            try {
                Objects.requireNonNull(slot.run).finish();
                slot.run.poll();
            } catch (PystepException e) {
                slot.log("", String.valueOf(e.getMessage()));
            } finally {
                slot.close();
            }
        }
    }

    /** From any thread. */
    void cancel() {
        python.close();
        Optional.ofNullable(run).ifPresent(StepRun::cancel);
    }

    void close() {
        Optional.ofNullable(run).ifPresent(StepRun::close);
        failed.forEach(VectorSchemaRoot::close);
        python.close();
        folder.close();
        allocator.close();
    }

    @Override
    public void failed(String step, VectorSchemaRoot rows) {
        if (rows.getRowCount() > 0) {
            failed.add(Vectors.shared(rows, allocator));
        }
    }

    @Override
    public void log(String step, String line) {
        log.log(step, line);
    }

    @Override
    public String redact(String message) {
        return log.redact(message);
    }
}

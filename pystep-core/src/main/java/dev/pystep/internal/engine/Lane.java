package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.Worker;
import dev.pystep.internal.worker.WorkerDied;
import dev.pystep.spi.util.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One worker, and those that take its place if it dies. For one thread at a time. */
final class Lane {
    /** Of one request. Past that, something other than a row is at fault. */
    private static final int MOST_DEATHS_BETWEEN_CALLS = 5;

    private final StepWorkers.Loaded step;
    private final Supplier<Worker> spawn;
    private @Nullable Worker worker;
    private boolean hasLostWorker;
    private long nanosUnchecked;

    /** The worker, if there is one yet, has loaded the step. */
    Lane(StepWorkers.Loaded step, @Nullable Worker worker, Supplier<Worker> spawn) {
        this.step = step;
        this.worker = worker;
        this.spawn = spawn;
    }

    /** Starts the worker before it has a request, so that others can take those meanwhile. */
    void start() throws WorkerDied {
        try {
            worker();
        } catch (WorkerDied died) {
            if (!revives()) {
                throw died;
            }
        }
    }

    private boolean revives() {
        return step.outlivesWorkers() && step.plan().spec().errors().recovers();
    }

    private Worker worker() throws WorkerDied {
        if (worker == null) {
            Worker started = spawn.get();
            try {
                step.workers().prepare(started, step);
            } catch (RuntimeException e) {
                started.abort();
                throw e;
            }
            worker = started;
        }
        return worker;
    }

    /**
     * Sends a request about so many rows, and passes on each piece of its answer. Where the step allows, a new worker goes on
     * where a dead one's answers ended, and is told which calls have cost a worker.
     *
     * @param continues whether the first row's call began in the request before
     */
    void exchange(Message request, int rows, boolean continues, Consumer<Piece> answers) throws WorkerDied {
        List<Object> deaths = new ArrayList<>();
        Message resume = null;
        int start = 0;
        for (int between = 0; ; ) {
            try {
                Worker current = worker();
                if (resume != null) {
                    current.send(resume);
                }
                long sent = System.nanoTime();
                current.send(request);
                for (boolean last = false; !last; ) {
                    Piece piece = receive(current, request.kind().callsScript() ? start : -1, rows);
                    start = piece.end();
                    last = piece.isLast();
                    answers.accept(piece);
                }
                nanosUnchecked += request.kind().callsScript() ? Math.max(1, System.nanoTime() - sent) : 0;
                return;
            } catch (WorkerDied died) {
                worker = null;
                hasLostWorker = true;
                boolean inCall = request.kind().callsScript() && died.row() >= start && died.row() < Math.max(rows, 1);
                if (step.concurrency() > 1 && between < 2 && !died.timedOut()) {
                    // Any of the rows that overlap may have done it, through a thread.
                    inCall = false;
                    between = 1;
                }
                if (!revives() || (!inCall && ++between > MOST_DEATHS_BETWEEN_CALLS)) {
                    throw died;
                }
                List<Object> cause = step.workers().failureOf(died).cause();
                if (inCall) {
                    deaths.add(List.of(died.row(), died.end(), cause));
                }
                Map<String, Object> state = Map.of(
                        "start",
                        start,
                        "deaths",
                        deaths,
                        "careful",
                        between > 1,
                        "lost",
                        continues && start == 0 ? cause : List.of());
                resume = request.kind().callsScript() ? Message.json(Message.Kind.RESUME, state) : null;
            }
        }
    }

    private Piece receive(Worker from, int start, int rows) throws WorkerDied {
        Message answer = from.receive();
        try {
            return Piece.checked(step.workers().unlessFailed(answer), start, rows);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw from.garbled("its answer does not fit its batch");
        }
    }

    /** Sends a request that has no rows, and gives the JSON of its answer. */
    JsonNode ask(Message request) throws WorkerDied {
        List<Piece> answer = new ArrayList<>();
        exchange(request, 0, false, answer::add);
        return Json.parse(answer.get(0).evidence());
    }

    /** A global of the script's that rows have changed; null if there is none. */
    @Nullable
    String changedGlobal(boolean endsTrial) throws WorkerDied {
        nanosUnchecked = 0;
        return ask(Message.json(Message.Kind.CHECK, endsTrial)).textValue();
    }

    /** How long the script has run since the last call of {@link #changedGlobal}. */
    long nanosUnchecked() {
        return nanosUnchecked;
    }

    /** Whether a worker has died, and taken with it whatever its script held. */
    boolean hasLostWorker() {
        return hasLostWorker;
    }

    /** Lets the script shut down. */
    void stop() throws WorkerDied {
        try {
            if (worker != null) {
                worker.stop();
            }
        } catch (WorkerDied died) {
            if (!revives()) {
                throw died;
            }
            step.workers().warn("After its last row, " + died.getMessage() + ".");
        }
    }

    void abort() {
        if (worker != null) {
            worker.abort();
        }
    }
}

package dev.pystep.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pystep.PystepException;
import dev.pystep.StepStats;
import dev.pystep.pipeline.Figures;
import dev.pystep.pipeline.InputStats;
import dev.pystep.pipeline.RunListener;
import dev.pystep.pipeline.Secrets;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.arrow.vector.types.pojo.Schema;

/** The runs that are going on. Each answers its call with events, and is cancelled if its client goes. */
final class Runs implements AutoCloseable {
    private static final long PROGRESS_NANOS = 100_000_000;

    /** What a run does; its value is the last event's. */
    interface Work {
        Object run(Running running) throws IOException;
    }

    private final Map<String, Running> running = new ConcurrentHashMap<>();

    /** One run, and its listener. */
    static final class Running implements RunListener {
        final Secrets secrets;
        private final Events events;
        private final List<Runnable> onCancel = new ArrayList<>();
        private final Map<String, Long> expected = new ConcurrentHashMap<>();
        private final Map<String, List<Schema>> fields = new ConcurrentHashMap<>();
        private final Map<String, StepStats> latest = new LinkedHashMap<>();
        private long lastSent = System.nanoTime();
        private volatile boolean cancelled;

        private Running(Context call, Secrets secrets) throws IOException {
            this.secrets = secrets;
            events = new Events(call, this::cancel);
        }

        synchronized void onCancel(Runnable action) {
            if (cancelled) {
                throw PystepException.cancelled();
            }
            onCancel.add(action);
        }

        void cancel() {
            synchronized (this) {
                cancelled = true;
            }
            onCancel.forEach(Runnable::run);
        }

        void send(String kind, Object content) {
            events.send(kind, content);
        }

        @Override
        public void log(String step, String line) {
            send("log", Map.of("step", step, "line", redact(line)));
        }

        @Override
        public String redact(String message) {
            return secrets.mask(message);
        }

        @Override
        public void opened(String input, List<String> notes) {
            notes.forEach(note -> send("note", redact(input + ": " + note)));
        }

        @Override
        public void read(InputStats input) {
            send("input", Figures.of(input, secrets));
        }

        @Override
        public void fields(String step, Schema input, Schema output) {
            fields.put(step, List.of(input, output));
        }

        /** A Python step's input and output. */
        List<Schema> fieldsOf(String step) {
            return Objects.requireNonNull(fields.get(step));
        }

        @Override
        public void expect(String step, long rows) {
            expected.put(step, rows);
        }

        @Override
        public synchronized void progress(StepStats stats) {
            if (latest.put(stats.step(), stats) == null || System.nanoTime() - lastSent > PROGRESS_NANOS) {
                lastSent = System.nanoTime();
                send("progress", figures());
            }
        }

        /** Of each step that has begun. */
        synchronized List<ObjectNode> figures() {
            return latest.values().stream()
                    .map(stats -> Figures.of(stats, secrets).put("rows_expected", expected.get(stats.step())))
                    .toList();
        }
    }

    void serve(Context call, Secrets secrets, Work work) throws IOException {
        String id = UUID.randomUUID().toString();
        Running run = new Running(call, secrets);
        running.put(id, run);
        try (Events unused = run.events) {
            run.send("run", id);
            try {
                Object result = work.run(run);
                run.send("progress", run.figures());
                run.send("done", result);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                run.send("progress", run.figures());
                run.send("error", Bodies.describe(run.cancelled ? PystepException.cancelled() : e, secrets));
            }
        } finally {
            running.remove(id);
        }
    }

    /** Answers once its workers have ended. */
    void cancel(Context call) {
        Optional.ofNullable(running.get(call.pathParam("run"))).ifPresent(Running::cancel);
        call.status(204);
    }

    @Override
    public void close() {
        running.values().forEach(Running::cancel);
    }
}

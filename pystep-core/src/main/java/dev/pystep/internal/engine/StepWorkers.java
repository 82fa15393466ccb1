package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Interpreter;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.ScriptFailure;
import dev.pystep.StepListener;
import dev.pystep.internal.worker.Json;
import dev.pystep.internal.worker.Launch;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.Worker;
import dev.pystep.internal.worker.WorkerDied;
import dev.pystep.internal.worker.Workers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Brings up the workers of one run, and turns what goes wrong in them into words. The first starts at once. */
public final class StepWorkers {
    /**
     * A step whose first worker has run the script's top level.
     *
     * @param crossing the places of the input's fields that workers need
     * @param whySequential why the script needs a single worker; null if rows are independent
     */
    public record Loaded(
            StepWorkers workers,
            Plan plan,
            List<Integer> crossing,
            @Nullable String whySequential,
            boolean asArrow,
            Tables tables) {}

    private final StepSpec spec;
    private final Workers workers;
    private final Launch launch;
    private final Worker first;
    private final JsonNode analysis;

    public StepWorkers(StepSpec spec, Workers workers, StepListener listener) {
        this.spec = spec;
        this.workers = workers;
        Interpreter python = Interpreter.choose(spec.python(), spec.folder());
        launch = new Launch(python.executable(), spec.folder(), line -> listener.log(spec.name(), line));
        first = spawn();
        try {
            analysis = compile(first);
        } catch (RuntimeException e) {
            first.abort();
            throw e;
        }
    }

    public Worker first() {
        return first;
    }

    Worker spawn() {
        return workers.spawn(launch);
    }

    private JsonNode compile(Worker worker) {
        worker.connect();
        return ask(worker, Message.json(Message.Kind.COMPILE, spec.describe()));
    }

    /** See {@link dev.pystep.PythonRuntime#untouchedFields}. */
    public Set<String> untouched(Schema input) {
        Set<String> names = new LinkedHashSet<>();
        input.getFields().forEach(field -> names.add(field.getName()));
        Set<String> read = texts(analysis.path("read"));
        read.addAll(spec.casts().keySet());
        read.addAll(spec.drop());
        read.remove("*");
        // The error for an unknown name suggests a field, and so needs them all.
        if (spec.isPartitioned() || !spec.keepsInput() || analysis.path("read").isNull() || !names.containsAll(read)) {
            return Set.of();
        }
        spec.drop().forEach(names::remove);
        int kept = names.size();
        names.removeAll(read);
        names.removeAll(texts(analysis.path("other")));
        names.removeAll(spec.tables().keySet());
        names.removeAll(spec.declared().keySet());
        names.remove(spec.column());
        if (kept > 0 && names.size() == kept) {
            names.remove(names.iterator().next());
        }
        return names;
    }

    private static Set<String> texts(JsonNode array) {
        Set<String> texts = new LinkedHashSet<>();
        array.forEach(text -> texts.add(text.asText()));
        return texts;
    }

    /** Reads the tables to their ends, and leaves them open. */
    public Loaded load(Schema input, Map<String, ? extends ArrowReader> given) {
        try {
            for (String variable : spec.tables().keySet()) {
                if (!given.containsKey(variable)) {
                    throw PystepException.invalid(
                            "Step '" + spec.name() + "' was not given its table '" + variable + "'");
                }
            }
            if (spec.mode() == Mode.TABLE
                    && spec.keepsInput()
                    && !spec.declared().isEmpty()
                    && given.size() != 1) {
                throw PystepException.invalid(
                        "Step '" + spec.name() + "' needs exactly one source for `adds`: use `returns`");
            }
            Plan plan = new Plan(spec, input, analysis.path("returns").textValue());
            Tables tables = new Tables(spec);
            for (Map.Entry<String, ? extends ArrowReader> table : given.entrySet()) {
                tables.add(table.getKey(), table.getValue(), message -> send(first, message));
            }
            return load(first, plan, tables);
        } catch (IOException e) {
            first.abort();
            throw new PystepException(
                    Code.DATA, "Cannot read a table of step '" + spec.name() + "': " + e.getMessage(), e);
        } catch (RuntimeException e) {
            first.abort();
            throw e;
        }
    }

    private void send(Worker worker, Message message) {
        try {
            worker.send(message);
        } catch (WorkerDied died) {
            throw death(died, 0);
        }
    }

    private Loaded load(Worker worker, Plan plan, Tables tables) {
        Map<String, Object> settings = plan.describe();
        settings.put("tables", tables.describe());
        JsonNode reply = ask(worker, Message.json(Message.Kind.LOAD, settings));
        List<Integer> crossing = new ArrayList<>();
        reply.path("crossing").forEach(name -> crossing.add(plan.position(name.asText())));
        return new Loaded(
                this,
                plan,
                crossing,
                reply.path("sequential").textValue(),
                reply.path("arrow").asBoolean(),
                tables);
    }

    /** Brings a further worker to where the first one is. */
    void prepare(Worker worker, Loaded like) {
        compile(worker);
        like.tables.messages().forEach(message -> send(worker, message));
        if (!load(worker, like.plan, like.tables).crossing.equals(like.crossing)) {
            throw PystepException.invalid(
                    "Step '" + spec.name() + "' defines `process` differently in each worker: set `workers: 1`");
        }
    }

    private JsonNode ask(Worker worker, Message question) {
        try {
            worker.send(question);
            return Json.parse(unlessFailed(worker.receive()).parts().get(0));
        } catch (WorkerDied died) {
            throw death(died, 0);
        }
    }

    /** Throws if the answer is a failure that belongs to no row. */
    Message unlessFailed(Message answer) {
        if (answer.kind() == Message.Kind.FAILED) {
            throw failure(Json.parse(answer.parts().get(0)), 0);
        }
        return answer;
    }

    PystepException failure(JsonNode failure, long row) {
        return new PystepException(
                failure.path("invalid").asBoolean() ? Code.INVALID : Code.SCRIPT,
                new ScriptFailure(
                        spec.name(),
                        row,
                        failure.path("line").asInt(),
                        failure.path("type").asText(),
                        failure.path("message").asText(),
                        failure.path("traceback").asText()));
    }

    /** The row is 0 if the worker was at none. */
    PystepException death(WorkerDied died, long row) {
        int line = died.lineIn(Objects.toString(spec.scriptFile(), "<script>"));
        String how = Objects.requireNonNull(died.getMessage());
        return new PystepException(Code.SCRIPT, new ScriptFailure(spec.name(), row, line, "WorkerDied", how, ""));
    }
}

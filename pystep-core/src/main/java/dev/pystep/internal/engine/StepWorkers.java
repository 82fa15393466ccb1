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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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
            @Nullable String whySequential) {}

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
        Map<String, Object> script = new HashMap<>();
        script.put("source", spec.script());
        script.put("path", Objects.toString(spec.scriptFile(), null));
        script.put("mode", spec.mode().toString());
        return ask(worker, Message.json(Message.Kind.COMPILE, script));
    }

    /** See {@link dev.pystep.PythonRuntime#untouchedFields}. */
    public Set<String> untouched(Schema input) {
        Set<String> names = new LinkedHashSet<>();
        input.getFields().forEach(field -> names.add(field.getName()));
        Set<String> read = texts(analysis.path("keys"));
        read.removeAll(texts(analysis.path("written")));
        boolean passes = spec.mode() == Mode.CELL
                || (spec.mode() == Mode.ROW && analysis.path("passes_row").asBoolean());
        read.addAll(spec.casts().keySet());
        read.addAll(spec.drop());
        read.remove("*");
        // The error for an unknown name suggests a field, and so needs them all.
        if (!passes || !spec.keepsInput() || analysis.path("keys").isNull() || !names.containsAll(read)) {
            return Set.of();
        }
        spec.drop().forEach(names::remove);
        int kept = names.size();
        names.removeAll(texts(analysis.path("keys")));
        names.removeAll(spec.declared().keySet());
        names.removeAll(spec.casts().keySet());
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

    public Loaded load(Schema input) {
        try {
            return load(first, new Plan(spec, input, analysis.path("returns").textValue()));
        } catch (RuntimeException e) {
            first.abort();
            throw e;
        }
    }

    private Loaded load(Worker worker, Plan plan) {
        JsonNode reply = ask(worker, Message.json(Message.Kind.LOAD, plan.describe()));
        List<Integer> crossing = new ArrayList<>();
        reply.path("crossing").forEach(name -> crossing.add(plan.position(name.asText())));
        return new Loaded(this, plan, crossing, reply.path("sequential").textValue());
    }

    /** Brings a further worker to where the first one is. */
    void prepare(Worker worker, Loaded like) {
        compile(worker);
        if (!load(worker, like.plan).crossing.equals(like.crossing)) {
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

    /** {@code firstRow} is the number of the first row of the batch that the worker had, or 0 if it had none. */
    PystepException death(WorkerDied died, long firstRow) {
        long row = firstRow > 0 && died.row() >= 0 ? firstRow + died.row() : 0;
        int line = died.lineIn(Objects.toString(spec.scriptFile(), "<script>"));
        String how = Objects.requireNonNull(died.getMessage());
        return new PystepException(Code.SCRIPT, new ScriptFailure(spec.name(), row, line, "WorkerDied", how, ""));
    }
}

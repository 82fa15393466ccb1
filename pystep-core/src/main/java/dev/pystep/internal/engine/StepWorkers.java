package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Interpreter;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.ScriptFailure;
import dev.pystep.StepListener;
import dev.pystep.internal.worker.Launch;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.Worker;
import dev.pystep.internal.worker.WorkerDied;
import dev.pystep.internal.worker.Workers;
import dev.pystep.spi.FieldUse;
import dev.pystep.spi.util.Json;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Brings up the workers of one run, and turns what goes wrong in them into words. The first starts at once. */
public final class StepWorkers {
    /**
     * A step whose first worker has run the script's top level.
     *
     * @param crossing the places of the input's fields that workers need
     */
    public record Loaded(
            StepWorkers workers,
            StepPlan plan,
            List<Integer> crossing,
            Independence independence,
            boolean asArrow,
            int concurrency,
            Tables tables) {

        /** Why the script needs a single worker; null if rows are independent. */
        @Nullable
        String whySequential() {
            return independence.whySequential();
        }

        /** How many workers may run side by side. */
        int size() {
            int asked = plan.spec().isSplit() ? 1 : plan.spec().workers();
            return asked != StepSpec.AUTO
                    ? asked
                    : whySequential() == null ? Runtime.getRuntime().availableProcessors() : 1;
        }

        /** Whether a new worker could go on where another has died. */
        boolean outlivesWorkers() {
            return whyDeathEnds() == null;
        }

        /** The end of a sentence; null if nothing is lost with a worker. */
        @Nullable
        String whyDeathEnds() {
            StepSpec spec = plan.spec();
            if (spec.mode() == Mode.VARIABLES && spec.isPartitioned()) {
                return "its variables live on through a partition";
            }
            return spec.workers() > 1 || spec.mode() == Mode.TABLE || whySequential() == null
                    ? null
                    : whySequential() + ". If rows are independent, set `workers` to 2 or more";
        }

        /** The output's fields. Refuses a step that cannot be split, and ends the worker either way. */
        public Schema outputOfSplit() {
            workers.first().abort();
            StepSpec spec = plan.spec();
            Output output = plan.declaredOutput();
            if (output == null) {
                throw PystepException.invalid(
                        "Step '" + spec.name() + "' must declare its fields, since no task sees all results: set "
                                + (spec.mode() == Mode.CELL ? "`type`" : "`adds` or `returns`")
                                + ", as `pystep infer` prints them");
            }
            boolean isOneCall = spec.mode() == Mode.TABLE
                    || (spec.mode() == Mode.PARTITION && spec.partitionBy().isEmpty());
            if (whySequential() != null && spec.workers() == StepSpec.AUTO && !isOneCall) {
                throw PystepException.invalid(
                        "Step '" + spec.name() + "' cannot be split among tasks, since " + whySequential()
                                + ". Set `workers: 1` to run it in one task, or `workers: 2` if its rows are independent");
            }
            return output.schema();
        }

        /** For a death that ends the run. */
        Failure lastFailure(WorkerDied died) {
            Failure failure = workers.failureOf(died);
            boolean explain = plan.spec().errors().recovers() && !outlivesWorkers();
            return explain
                    ? failure.adding(". The run ends, since the script's state is gone: " + whyDeathEnds())
                    : failure;
        }
    }

    private final StepSpec spec;
    private final Workers workers;
    private Launch launch;
    private Worker first;
    private JsonNode analysis;

    public StepWorkers(StepSpec spec, Workers workers, StepListener listener) {
        this.spec = spec;
        this.workers = workers;
        Interpreter python = Interpreter.choose(spec.python(), Path.of(spec.folder()));
        launch = new Launch(
                python.executable(),
                Path.of(spec.folder()),
                spec.errors().timeout(),
                line -> listener.log(spec.name(), line),
                message -> listener.warning(spec.name(), message));
        first = spawn();
        try {
            connect(first);
            analysis = compile(first);
            moveTo(analysis.path("environment"));
        } catch (WorkerDied died) {
            throw death(died);
        } catch (RuntimeException e) {
            first.abort();
            throw e;
        }
    }

    /** Starts again on the Python of the step's own environment, if there is one and it is ready. */
    private void moveTo(JsonNode python) throws WorkerDied {
        if (python.isTextual()) {
            Worker before = first;
            launch = launch.on(Path.of(python.asText()));
            first = spawn();
            // While the next one starts.
            before.abort();
            connect(first);
            analysis = compile(first);
        }
    }

    /** If the first does not start, the interpreter is at fault. */
    private static void connect(Worker first) {
        try {
            first.connect();
        } catch (WorkerDied died) {
            throw new PystepException(Code.ENVIRONMENT, String.valueOf(died.getMessage()));
        }
    }

    public Worker first() {
        return first;
    }

    Worker spawn() {
        return workers.spawn(launch);
    }

    void warn(String message) {
        launch.log().accept(message);
        launch.warnings().accept(message);
    }

    private JsonNode compile(Worker worker) throws WorkerDied {
        return ask(worker, Message.json(Message.Kind.COMPILE, spec.describe()));
    }

    public FieldUse fieldUse() {
        boolean passes = analysis.path("passes").asBoolean();
        boolean keepsUnread = passes
                ? spec.declared().isEmpty() || spec.keepsInput()
                : !spec.declared().isEmpty() && spec.keepsInput();
        Set<String> read = texts(analysis.path("reads"));
        Stream.of(spec.declared().keySet(), spec.partitionBy(), spec.tables().keySet())
                .forEach(read::addAll);
        if (spec.mode() == Mode.CELL) {
            read.add(spec.column());
        }
        // A failed row stays whole, though the results may lack its fields.
        boolean readsAll = analysis.path("reads").isNull()
                || (spec.errors().column() != null && spec.declared().isEmpty() && !passes);
        Map<String, String> declared = new LinkedHashMap<>();
        spec.declared()
                .forEach((name, type) ->
                        declared.put(name, StepPlan.parse(name, type, spec).name()));
        return new FieldUse(
                readsAll ? null : read,
                analysis.path("writes").isNull() ? null : texts(analysis.path("writes")),
                declared,
                Set.copyOf(spec.drop()),
                keepsUnread,
                passes && spec.mode() != Mode.CELL);
    }

    /** See {@link dev.pystep.PythonRuntime#untouchedFields}. */
    public Set<String> untouched(Schema input) {
        Set<String> names = new LinkedHashSet<>();
        input.getFields().forEach(field -> names.add(field.getName()));
        Set<String> named = texts(analysis.path("needs"));
        named.addAll(spec.casts().keySet());
        named.addAll(spec.drop());
        named.remove("*");
        FieldUse use = fieldUse();
        boolean isOneForOne =
                spec.mode() != Mode.ROWS && !spec.options().containsKey("active") && !spec.isPartitioned();
        // The error for an unknown name suggests a field, and so needs them all.
        if (!isOneForOne
                || spec.errors().diverts()
                || !spec.keepsInput()
                || !use.keepsUnread()
                || !names.containsAll(named)) {
            return Set.of();
        }
        spec.drop().forEach(names::remove);
        int kept = names.size();
        names.removeIf(name -> use.reads(name)
                || named.contains(name)
                || name.equals(spec.errors().column()));
        if (kept > 0 && names.size() == kept) {
            names.remove(names.iterator().next());
        }
        return names;
    }

    /** See {@link dev.pystep.PythonRuntime#declaredFields}. */
    public Optional<Schema> declaredFields(@Nullable Schema input) {
        if (input != null) {
            StepPlan plan = new StepPlan(spec, input, analysis.path("returns").textValue(), fieldUse());
            return Optional.ofNullable(plan.declaredOutput()).map(Output::schema);
        }
        List<Output.Column> columns = spec.declared().entrySet().stream()
                .filter(field -> !spec.drop().contains(field.getKey()))
                .map(field -> StepPlan.parse(field.getKey(), field.getValue(), spec))
                .map(type -> new Output.Column(type, -1, false))
                .toList();
        return spec.keepsInput()
                ? Optional.empty()
                : Optional.of(new Output(columns, spec.errors().column(), List.of(), false).schema());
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
            StepPlan plan = new StepPlan(spec, input, analysis.path("returns").textValue(), fieldUse());
            // Only now, so that a mere check installs nothing.
            if (analysis.path("build").asBoolean()) {
                moveTo(ask(first, new Message(Message.Kind.BUILD, List.of())));
            }
            Tables tables = new Tables(spec);
            for (Map.Entry<String, ? extends ArrowReader> table : given.entrySet()) {
                tables.add(table.getKey(), table.getValue(), message -> send(first, message));
            }
            return load(first, plan, tables, Independence.startsWithTrial(spec));
        } catch (WorkerDied died) {
            throw death(died);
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
            throw death(died);
        }
    }

    private Loaded load(Worker worker, StepPlan plan, Tables tables, boolean onTrial) throws WorkerDied {
        Map<String, Object> settings = plan.describe();
        settings.put("tables", tables.describe());
        settings.put("on_trial", onTrial);
        JsonNode reply = ask(worker, Message.json(Message.Kind.LOAD, settings));
        List<Integer> crossing = new ArrayList<>();
        reply.path("crossing").forEach(name -> crossing.add(plan.position(name.asText())));
        if (plan.workerHasLineage()) {
            plan.lineage().forEach(column -> crossing.add(column.position()));
        }
        return new Loaded(
                this,
                plan,
                crossing,
                new Independence(spec, reply),
                reply.path("arrow").asBoolean(),
                reply.path("concurrency").asInt(),
                tables);
    }

    /** Brings a further worker to where the first one is. */
    void prepare(Worker worker, Loaded like) throws WorkerDied {
        worker.connect();
        compile(worker);
        for (Message message : like.tables.messages()) {
            worker.send(message);
        }
        if (!load(worker, like.plan, like.tables, false).crossing.equals(like.crossing)) {
            throw PystepException.invalid(
                    "Step '" + spec.name() + "' defines `process` differently in each worker: set `workers: 1`");
        }
    }

    private JsonNode ask(Worker worker, Message question) throws WorkerDied {
        worker.send(question);
        Message answer = worker.receive();
        try {
            return Json.parse(unlessFailed(answer).parts().get(0));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw worker.garbled("its answer is no JSON");
        }
    }

    /** Throws if the answer is a failure that belongs to no row. */
    Message unlessFailed(Message answer) {
        if (answer.kind() == Message.Kind.FAILED) {
            JsonNode failure = Json.parse(answer.parts().get(0));
            throw new PystepException(
                    failure.path("invalid").asBoolean()
                            ? Code.INVALID
                            : failure.path("type").asText().equals("InstallFailed") ? Code.ENVIRONMENT : Code.SCRIPT,
                    new ScriptFailure(
                            spec.name(),
                            0,
                            failure.path("line").asInt(),
                            failure.path("type").asText(),
                            failure.path("message").asText(),
                            failure.path("traceback").asText()));
        }
        return answer;
    }

    Failure failureOf(WorkerDied died) {
        int line = died.lineIn(Objects.toString(spec.scriptFile(), "<script>"));
        if (!died.timedOut()) {
            return new Failure(died.row(), died.row() + 1, "WorkerDied", String.valueOf(died.getMessage()), line, "");
        }
        String seconds = BigDecimal.valueOf(spec.errors().timeout().toNanos(), 9)
                .stripTrailingZeros()
                .toPlainString();
        String where = line == 0
                ? ""
                : ", and was at line " + line + ": "
                        + spec.script()
                                .lines()
                                .skip(line - 1)
                                .findFirst()
                                .orElse("")
                                .strip();
        String message = "the call took longer than " + seconds + " s" + where
                + " (it could not be interrupted, so its worker was killed)";
        return new Failure(died.row(), died.row() + 1, "Timeout", message, line, "");
    }

    /** Of a worker that was at no row. */
    PystepException death(WorkerDied died) {
        return new PystepException(Code.SCRIPT, failureOf(died).at(spec.name(), 0));
    }
}

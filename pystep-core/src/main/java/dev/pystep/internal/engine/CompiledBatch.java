package dev.pystep.internal.engine;

import dev.pystep.PystepException;
import dev.pystep.internal.compiler.Program;
import dev.pystep.internal.compiler.Refusal;
import dev.pystep.internal.compiler.runtime.Input;
import dev.pystep.internal.compiler.runtime.Kernel;
import dev.pystep.internal.compiler.runtime.Probe;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.WorkerDied;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Answers one request as a worker would, with the compiled script. The rows that fall back go to the lane's worker as a batch of their
 * own, and its pieces are woven in.
 *
 * <p>Where types are inferred, a first pass only picks the rows that show each field's classes, for the worker to draft. The batch is
 * run again once the types are known, which a script that compiles cannot notice, unless the first pass has kept results of those types.
 */
final class CompiledBatch {
    private final StepWorkers.Loaded step;
    private final Compilation compilation;
    private final Lane lane;
    private final Task task;
    private final Message request;
    private final Consumer<Piece> answers;
    /** The parts of each field that crosses, by its place in the input. */
    private final Map<Integer, List<ByteBuffer>> columns = new LinkedHashMap<>();

    private final int leadingParts;
    /** The rows before this one are answered. */
    private int sent;

    /** Whether a failure has ended the batch. */
    private boolean ended;

    private boolean inLongCall;

    /** How to compile a task: the fields that its request has, its output unless that is still to be inferred, and what a first pass has kept. */
    record Order(
            List<Integer> crossing,
            @Nullable Output output,
            @Nullable KeptResults kept) {}

    CompiledBatch(
            StepWorkers.Loaded step,
            Compilation compilation,
            Lane lane,
            Task task,
            Message request,
            Consumer<Piece> answers) {
        this.step = step;
        this.compilation = compilation;
        this.lane = lane;
        this.task = task;
        this.request = request;
        this.answers = answers;
        leadingParts = request.kind() == Message.Kind.RERUN ? 2 : 1;
        int at = leadingParts;
        for (int position : Objects.requireNonNull(task.order).crossing) {
            columns.put(
                    position, request.parts().subList(at, at += typeAt(position).partCount()));
        }
    }

    private ValueType typeAt(int position) {
        return step.plan().input().get(position);
    }

    /** False if nothing was answered, and the whole request is better left to the worker. */
    boolean run() throws WorkerDied {
        Program program = compilation.program(lane);
        Output output = Objects.requireNonNull(task.order).output;
        if (program == null) {
            return false;
        }
        List<Input> inputs = new ArrayList<>();
        for (String name : program.inputs()) {
            int position = step.plan().position(name);
            inputs.add(new Input(typeAt(position), Objects.requireNonNull(columns.get(position))));
        }
        try {
            return output == null ? probe(program, inputs) : compute(program, inputs, output);
        } catch (Refusal e) {
            compilation.refuse(e);
            return false;
        }
    }

    /** A kernel that is cancelled just leaves off. */
    private void throwIfCancelled() {
        if (compilation.limits().cancelled().get()) {
            throw PystepException.cancelled();
        }
    }

    private boolean probe(Program program, List<Input> inputs) throws WorkerDied {
        List<Probe> probes = program.outputs().stream().map(name -> new Probe()).toList();
        Kernel kernel = program.bind(inputs, probes, compilation.limits());
        boolean isWhole = kernel.probe(task.rows);
        throwIfCancelled();
        if (!compilation.observe(task.rows, isWhole ? kernel.fallbacks().cardinality() : task.rows) || !isWhole) {
            return false;
        }
        List<ByteBuffer> kept = KeptResults.partsOf(kernel, probes);
        kernel.witnesses().or(kernel.fallbacks());
        int[] rows = kernel.witnesses().stream().toArray();
        if (rows.length > 0) {
            Fallbacks some = new Fallbacks(rows, task.rows);
            ask(some, piece -> {
                boolean apart = isApart(piece);
                int start = some.rowAt(piece.start());
                if (apart && sent < start) {
                    send(Piece.ofProbe(sent, start, false, List.of(), null, kept));
                }
                int end = endOf(piece, some, apart);
                send(Piece.ofProbe(sent, end, ended || end == task.rows, some.failuresOf(piece), piece, kept));
            });
        }
        if (sent < task.rows && !ended) {
            send(Piece.ofProbe(sent, task.rows, true, List.of(), null, kept));
        }
        return true;
    }

    /** Whether the worker's next piece is one of a long call, which must hold nothing else. */
    private boolean isApart(Piece piece) {
        boolean apart = piece.isOpen() || inLongCall;
        inLongCall = piece.isVoid() ? inLongCall : piece.isOpen();
        return apart;
    }

    /** How far the batch is answered with the worker's next piece. */
    private int endOf(Piece piece, Fallbacks some, boolean apart) {
        ended = !step.plan().spec().errors().goesOn() && !piece.failures().isEmpty();
        if (ended) {
            return some.rowAt(piece.failures().get(0).start()) + 1;
        }
        return apart ? sent + piece.end() - piece.start() : some.rowAt(piece.end());
    }

    private boolean compute(Program program, List<Input> inputs, Output output) throws WorkerDied {
        KeptResults kept = Objects.requireNonNull(task.order).kept;
        while (sent < task.rows && !ended) {
            CompiledResults results = new CompiledResults(program, output, step.plan());
            if (sent == 0 && kept != null && results.takeIfAlike(kept)) {
                compilation.count(task.rows);
                send(results.alone(0, task.rows, true));
                break;
            }
            Kernel kernel = program.bind(inputs, results.sinks(), compilation.limits());
            int first = sent;
            int end = kernel.run(first, task.rows);
            throwIfCancelled();
            int[] rows = kernel.fallbacks().stream().toArray();
            if (!compilation.observe(end - first, rows.length) && first == 0) {
                return false;
            }
            compilation.count(end - first - rows.length);
            results.take(kernel);
            if (rows.length > 0) {
                weave(results, rows, end);
            }
            if (sent < end && !ended) {
                send(results.alone(sent, end, end == task.rows));
            }
        }
        return true;
    }

    private void weave(CompiledResults results, int[] rows, int end) throws WorkerDied {
        Fallbacks some = new Fallbacks(rows, end);
        ask(some, piece -> {
            boolean apart = isApart(piece);
            int start = some.rowAt(piece.start());
            if (apart && sent < start) {
                send(results.alone(sent, start, false));
            }
            int to = endOf(piece, some, apart);
            send(results.woven(sent, to, ended || to == task.rows, piece, some));
        });
    }

    private void send(Piece piece) {
        sent = piece.end();
        answers.accept(piece);
    }

    private void ask(Fallbacks some, Consumer<Piece> pieces) throws WorkerDied {
        List<ByteBuffer> parts = new ArrayList<>(request.parts().subList(0, leadingParts));
        parts.set(0, Parts.allocate(Integer.BYTES).putInt(0, some.count()));
        columns.forEach((position, column) -> some.select(typeAt(position), column, task.rows, parts));
        try {
            lane.exchange(new Message(request.kind(), parts), some.count(), false, pieces);
        } catch (WorkerDied died) {
            throw died.row() < 0 || died.row() >= some.count() ? died : died.at(some.rowAt(died.row()));
        }
    }
}

package dev.pystep.internal.engine;

import dev.pystep.PystepException;
import dev.pystep.RowFunction;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.WorkerDied;
import dev.pystep.spi.columns.ObjectReader;
import dev.pystep.spi.columns.ObjectWriter;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Spelling;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Sends each row as a batch of one, on the caller's thread. */
public final class SingleRows implements RowFunction {
    /** One row, with which its batch or partition ends. */
    private static final ByteBuffer ONE_ROW = Parts.allocate(8).putInt(0, 1).putInt(4, 1);

    private final StepWorkers.Loaded step;
    private final StepPlan plan;
    private final Lane lane;
    private final Output output;
    private long calls;
    private @Nullable PystepException ended;

    public SingleRows(StepWorkers.Loaded step) {
        this.step = step;
        plan = step.plan();
        lane = new Lane(step, step.workers().first(), step.workers()::spawn);
        if (plan.spec().errors().goesOn()) {
            lane.abort();
            throw PystepException.invalid(
                    "Step '" + plan.spec().name()
                            + "' is called one row at a time, and a row that fails throws: leave out `error_output` and `error_column`");
        }
        Output declared = plan.declaredOutput();
        if (declared == null) {
            lane.abort();
            throw PystepException.invalid("Step '" + plan.spec().name() + "' cannot infer its fields from one row at a"
                    + " time: declare them with `type`, `adds` or `returns`");
        }
        output = declared;
    }

    @Override
    public Map<String, Object> call(Map<String, ?> row) {
        List<Map<String, Object>> rows = callAll(row);
        if (rows.size() != 1) {
            throw new IllegalStateException("The step gave " + rows.size() + " rows: use callAll");
        }
        return rows.get(0);
    }

    @Override
    public synchronized List<Map<String, Object>> callAll(Map<String, ?> row) {
        if (ended != null) {
            throw ended;
        }
        Message request = request(row);
        calls++;
        List<Piece> pieces = new ArrayList<>(1);
        try {
            lane.exchange(request, 1, false, piece -> {
                if (piece.isVoid()) {
                    pieces.clear();
                }
                pieces.add(piece);
            });
        } catch (WorkerDied died) {
            PystepException failure = new PystepException(
                    PystepException.Code.SCRIPT,
                    step.lastFailure(died).at(plan.spec().name(), calls));
            ended = step.outlivesWorkers() ? null : failure;
            throw failure;
        }
        List<Map<String, Object>> rows = new ArrayList<>();
        for (Piece piece : pieces) {
            if (!piece.failures().isEmpty()) {
                throw new PystepException(
                        PystepException.Code.SCRIPT,
                        piece.failures().get(0).at(plan.spec().name(), calls));
            }
            rows.addAll(join(piece, row));
        }
        return rows;
    }

    private Message request(Map<String, ?> row) {
        for (String name : row.keySet()) {
            if (plan.position(name) < 0) {
                List<String> known =
                        plan.schema().getFields().stream().map(Field::getName).toList();
                throw wrongRow("it has no field '" + name + "'" + Spelling.advice(name, known), null);
            }
        }
        List<ByteBuffer> parts = new ArrayList<>();
        parts.add(ONE_ROW);
        for (int position : step.crossing()) {
            ValueType type = plan.input().get(position);
            Object value = row.get(type.field().getName());
            try {
                ObjectWriter.write(Collections.singletonList(value), type, parts);
            } catch (IllegalArgumentException e) {
                throw wrongRow(
                        "its field '" + type.field().getName() + "' is " + type.name() + ", which cannot hold " + value,
                        e);
            }
        }
        return new Message(Message.Kind.BATCH, parts);
    }

    private PystepException wrongRow(String why, @Nullable Throwable cause) {
        String message =
                "The row does not fit the input of step '" + plan.spec().name() + "': " + why;
        return new PystepException(PystepException.Code.DATA, message, cause);
    }

    private List<Map<String, Object>> join(Piece piece, Map<String, ?> input) {
        List<Map<String, Object>> rows = new ArrayList<>();
        for (int i = 0; i < piece.results(); i++) {
            rows.add(new LinkedHashMap<>());
        }
        Iterator<ByteBuffer> parts = piece.columnParts();
        for (int field = 0; field < output.columns().size() && !rows.isEmpty(); field++) {
            ValueType type = output.columns().get(field).type();
            String name = type.field().getName();
            Piece.Origin origin = piece.origin(field);
            ByteBuffer kept = origin == Piece.Origin.MIXED ? parts.next() : null;
            List<Object> values = origin == Piece.Origin.KEPT ? null : ObjectReader.read(parts, type, rows.size());
            for (int i = 0; i < rows.size(); i++) {
                boolean isKept = kept != null && Parts.bit(kept, i);
                rows.get(i).put(name, values == null || isKept ? input.get(name) : values.get(i));
            }
        }
        return rows;
    }

    @Override
    public synchronized void close() {
        if (ended != null) {
            return;
        }
        ended = PystepException.cancelled();
        try {
            lane.stop();
        } catch (WorkerDied died) {
            throw step.workers().death(died);
        } catch (PystepException cancelled) {
            // The runtime was closed first.
            lane.abort();
        }
    }
}

package dev.pystep.internal.engine;

import dev.pystep.PystepException;
import dev.pystep.spi.columns.Interleave;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.ValueOrder;
import dev.pystep.spi.types.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Finds where one partition ends and the next begins, and refuses a key that is out of order. */
final class KeyOrder implements AutoCloseable {
    private final StepPlan plan;
    private final List<Integer> positions;
    /** The key of the last row so far. */
    private final List<FieldVector> last = new ArrayList<>();

    KeyOrder(StepPlan plan, BufferAllocator allocator) {
        this.plan = plan;
        positions = plan.spec().partitionBy().stream().map(plan::position).toList();
        positions.forEach(at -> last.add(plan.input().get(at).field().createVector(allocator)));
    }

    /** Tells the number of rows before each new key. So many rows came before this batch, which is not empty. */
    void scan(VectorSchemaRoot batch, long before, boolean afresh, LongConsumer ends) {
        List<ValueOrder> across = new ArrayList<>();
        List<ValueOrder> within = new ArrayList<>();
        for (int i = 0; i < positions.size(); i++) {
            ValueType type = plan.input().get(positions.get(i));
            FieldVector keys = batch.getVector(positions.get(i));
            across.add(new ValueOrder(type, last.get(i), keys));
            within.add(new ValueOrder(type, keys, keys));
        }
        for (int row = afresh ? 1 : 0; row < batch.getRowCount() && !within.isEmpty(); row++) {
            int order = row == 0 ? compare(across, 0, 0) : compare(within, row - 1, row);
            if (order > 0) {
                throw new PystepException(
                        PystepException.Code.DATA,
                        "Step '" + plan.spec().name() + "' got row " + (before + row + 1)
                                + " out of order: sort its input by "
                                + plan.spec().partitionBy() + ", ascending and with nulls first");
            }
            if (order < 0) {
                ends.accept(before + row);
            }
        }
        for (int i = 0; i < positions.size(); i++) {
            last.get(i).clear();
            Interleave.copy(
                    List.of(batch.getVector(positions.get(i))),
                    RowSelection.range(batch.getRowCount() - 1, 1),
                    last.get(i));
        }
    }

    private static int compare(List<ValueOrder> keys, int first, int second) {
        int order = 0;
        for (int i = 0; i < keys.size() && order == 0; i++) {
            order = keys.get(i).compare(first, second);
        }
        return order;
    }

    @Override
    public void close() {
        last.forEach(FieldVector::close);
    }
}

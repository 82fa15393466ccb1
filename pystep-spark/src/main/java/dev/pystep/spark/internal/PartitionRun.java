package dev.pystep.spark.internal;

import dev.pystep.PystepException;
import dev.pystep.SplitStep;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.TaskContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;

/** One task's rows on their way through a worker. */
final class PartitionRun {
    private static final long WATCH_MILLIS = 100;

    /** What every task of a step is given. */
    record Order(
            UUID job,
            SplitStep step,
            StructType input,
            Broadcast<Shipment> shipment,
            Log log,
            CollectionAccumulator<Done> done)
            implements Serializable {}

    /** What came of a task, and when, by the clock's milliseconds. */
    record Done(int partition, UUID slot, SplitStep.Tally tally, long start, long end) implements Serializable {}

    private final Order order;
    private final int partition;
    private final TaskInput input;
    private final Function<String, Iterator<byte[]>> sources;
    private final TaskContext task = TaskContext.get();
    private final long start = System.currentTimeMillis();
    private final Slot slot;
    private boolean inputEnded;
    private boolean isAnswered;
    private boolean isOver;

    PartitionRun(Order order, int partition, Iterator<InternalRow> rows, Function<String, Iterator<byte[]>> sources) {
        this.order = order;
        this.partition = partition;
        this.sources = sources;
        input = new TaskInput(rows, order.input, order.step.input());
        slot = Slot.borrow(order.job, order.log);
        Conversions.atTaskEnd(this::end);
        watch();
    }

    /** Spark kills a task by setting a flag, which a task that waits for Python would never see. */
    private synchronized void watch() {
        if (!isOver && task.isInterrupted()) {
            slot.cancel();
        } else if (!isOver) {
            CompletableFuture.delayedExecutor(WATCH_MILLIS, TimeUnit.MILLISECONDS)
                    .execute(this::watch);
        }
    }

    /** The next results, which the caller closes; null after the last. */
    @Nullable
    VectorSchemaRoot next() {
        try {
            return isAnswered ? null : advance(slot.run(order.step, order.shipment::value, sources));
        } catch (PystepException e) {
            task.killTaskIfInterrupted();
            throw TaskFailure.of(e, order.log);
        }
    }

    private @Nullable VectorSchemaRoot advance(SplitStep.Run run) {
        VectorSchemaRoot results;
        while ((results = run.poll()) == null && !inputEnded) {
            if (!slot.failed.isEmpty()) {
                // The caller must take the failed rows before their sources go, also where no row has a result.
                return VectorSchemaRoot.create(order.step.output(), slot.allocator);
            }
            input.release(run);
            inputEnded = !input.hasNext();
            if (!inputEnded) {
                try (VectorSchemaRoot batch = input.next(slot.allocator)) {
                    run.push(batch);
                }
                if (input.isFull()) {
                    run.flush();
                }
            } else if (order.step.isWhole()) {
                run.finish();
            } else {
                run.endShare();
            }
        }
        if (results == null) {
            isAnswered = true;
            order.done.add(new Done(partition, slot.id, run.takeTally(), start, System.currentTimeMillis()));
        }
        return results;
    }

    /** The next failed rows so far, which the caller closes. */
    @Nullable
    VectorSchemaRoot nextFailed() {
        return slot.failed.poll();
    }

    /** The source rows of a batch of results or failed rows. They must be taken before {@link #next} is called again. */
    List<UnsafeRow> sourcesOf(VectorSchemaRoot batch) {
        return input.sourcesOf(batch);
    }

    /** The results, as {@link SourceRows#join} gives them. */
    Iterator<InternalRow> rows() {
        return SourceRows.join(order.step.output(), queue -> {
            VectorSchemaRoot results = next();
            if (results != null) {
                queue.addAll(sourcesOf(results));
            }
            return results;
        });
    }

    /** A worker that is still at work, or that has carried state, serves no further task. */
    private synchronized void end() {
        isOver = true;
        if (isAnswered && !order.step.isWhole() && !task.isInterrupted()) {
            slot.giveBack();
        } else {
            slot.close();
        }
    }
}

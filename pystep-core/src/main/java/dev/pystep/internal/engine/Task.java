package dev.pystep.internal.engine;

import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.WorkerDied;
import dev.pystep.spi.columns.Vectors;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One request to whichever worker is free, and its answers. The {@link WorkerPool}'s lock guards what changes here. */
final class Task {
    final Message.Kind kind;
    /** Its place among the run's tasks. */
    final long number;

    final int rows;
    /** The memory that its rows take. */
    final long bytes;
    /** A task that continues a partition goes to the worker that had the open one before it. */
    final boolean continues;

    final boolean open;
    /** Null unless it is for the compiled script. */
    final CompiledBatch.@Nullable Order order;

    final long created = System.nanoTime();
    final Deque<Piece> answers = new ArrayDeque<>();
    /** Null once a worker has taken it. */
    @Nullable
    Message request;

    @Nullable
    RuntimeException failure;

    @Nullable
    WorkerDied death;

    /** The slice is that of the request, if it has rows. */
    Task(Message request, long number, @Nullable Slice slice, CompiledBatch.@Nullable Order order) {
        this.order = order;
        this.kind = request.kind();
        this.request = request;
        this.number = number;
        rows = slice == null ? 0 : slice.rows().getRowCount();
        bytes = slice == null ? 0 : Vectors.bytesOf(slice.rows());
        continues = slice != null && slice.continues();
        open = slice != null && slice.open();
    }
}

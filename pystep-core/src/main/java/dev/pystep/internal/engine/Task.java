package dev.pystep.internal.engine;

import dev.pystep.internal.worker.Message;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One request to whichever worker is free, and its answers. The {@link Pool}'s lock guards what changes here. */
final class Task {
    final Message.Kind kind;
    /** The number, from 1, of the first input row in the request; 0 if it has no rows. */
    final long firstRow;

    final int rows;
    final long created = System.nanoTime();
    final Deque<Message> answers = new ArrayDeque<>();
    /** Null once a worker has taken it. */
    @Nullable
    Message request;

    @Nullable
    RuntimeException failure;

    Task(Message request, long firstRow, int rows) {
        this.kind = request.kind();
        this.request = request;
        this.firstRow = firstRow;
        this.rows = rows;
    }

    /** Only a batch is answered in several pieces. */
    boolean endsWith(Message answer) {
        return kind != Message.Kind.BATCH || new Piece(answer).failed() || new Piece(answer).end() == rows;
    }
}

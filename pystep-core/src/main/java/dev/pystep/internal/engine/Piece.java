package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.internal.columns.Runs;
import dev.pystep.internal.worker.Json;
import dev.pystep.internal.worker.Message;
import java.nio.ByteBuffer;
import java.util.Iterator;

/** A RESULT or DRAFT message: what came of some consecutive rows of a batch. */
record Piece(Message message) {
    /** Where the values of an output field are. */
    enum Origin {
        NEW,
        KEPT,
        MIXED
    }

    ByteBuffer head() {
        return message.parts().get(0);
    }

    /** The first of the batch's rows that this piece answers. */
    int start() {
        return head().getInt(0);
    }

    /** The row after the last one that it answers, which is the one that failed if any did. */
    int end() {
        return head().getInt(4);
    }

    int results() {
        return head().getInt(8);
    }

    /** Whether its task has no further answer. */
    boolean isLast() {
        return head().getInt(12) != 0;
    }

    boolean failed() {
        return message.parts().get(1).hasRemaining();
    }

    JsonNode failure() {
        return Json.parse(message.parts().get(1));
    }

    /** The batch's row that a result came from. */
    int sourceRow(int result) {
        ByteBuffer rows = message.parts().get(2);
        return rows.hasRemaining() ? rows.getInt(4 * result) : start() + result;
    }

    Runs sourceRows() {
        if (!message.parts().get(2).hasRemaining()) {
            return Runs.range(start(), results());
        }
        Runs runs = new Runs();
        for (int result = 0; result < results(); result++) {
            runs.add(0, sourceRow(result), 1);
        }
        return runs;
    }

    Origin origin(int field) {
        return switch (message.parts().get(3).get(field)) {
            case 'k' -> Origin.KEPT;
            case 'm' -> Origin.MIXED;
            default -> Origin.NEW;
        };
    }

    Iterator<ByteBuffer> columnParts() {
        return message.parts().listIterator(4);
    }

    /** Of a draft: what its values say about their types. Only a worker can read it. */
    ByteBuffer evidence() {
        return message.parts().get(2);
    }

    /** Of a draft: its values. Only a worker can read them. */
    ByteBuffer draft() {
        return message.parts().get(3);
    }
}

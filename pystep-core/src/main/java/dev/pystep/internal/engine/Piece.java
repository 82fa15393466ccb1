package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.internal.worker.Message;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.util.Json;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A RESULT or DRAFT message: what came of some consecutive rows of a batch. It holds any number of whole calls, or else
 * a part of one call and nothing more.
 */
record Piece(Message message, List<Failure> failures) {
    private static final int LAST = 1;
    private static final int OPEN = 2;
    private static final int VOID = 4;
    /** Never from a worker. */
    private static final int PROBE = 8;

    /** Where the values of an output field are. */
    enum Origin {
        NEW,
        KEPT,
        MIXED
    }

    static Piece of(Message message) {
        List<Failure> failures = new ArrayList<>();
        if (message.parts().get(1).hasRemaining()) {
            for (JsonNode json : Json.parse(message.parts().get(1))) {
                Failure failure = Failure.of(json);
                boolean repeats = json.size() == 2 && !failures.isEmpty();
                failures.add(
                        repeats ? failures.get(failures.size() - 1).over(failure.start(), failure.end()) : failure);
            }
        }
        return new Piece(message, failures);
    }

    /**
     * A piece that can be relied on to go on where the one before it ended, and to stay within a batch of so many rows.
     *
     * @throws IllegalArgumentException for any other message
     */
    static Piece checked(Message message, int start, int rows) {
        boolean isResult = message.kind() == Message.Kind.RESULT;
        check((isResult || message.kind() == Message.Kind.DRAFT)
                && message.parts().size() >= 4
                && message.parts().get(0).remaining() == 16);
        Piece piece = of(message);
        check((start < 0 ? piece.start() >= 0 : piece.start() == start)
                && piece.start() <= piece.end()
                && piece.end() <= rows
                && piece.results() >= 0);
        int at = piece.start();
        for (Failure failure : piece.failures) {
            check(at <= failure.start() && failure.start() <= failure.end() && failure.end() <= piece.end());
            at = failure.end();
        }
        ByteBuffer sources = message.parts().get(2);
        if (isResult && sources.hasRemaining()) {
            check(sources.remaining() == 4L * piece.results());
            check(areBelow(Parts.integersOf(sources), Math.max(rows, 1)));
        } else if (isResult) {
            check(piece.results() == 0 || piece.results() == piece.end() - piece.start() - piece.failedRows());
        }
        return piece;
    }

    private static boolean areBelow(int[] places, int limit) {
        for (int place : places) {
            if (place < 0 || place >= limit) {
                return false;
            }
        }
        return true;
    }

    /** Of a compiled script. It is open or void if the worker's piece within it is. */
    static Piece ofResults(
            int start,
            int end,
            int results,
            boolean last,
            @Nullable Piece within,
            List<Failure> failures,
            List<ByteBuffer> body) {
        return made(Message.Kind.RESULT, start, end, results, flags(last, within), failures, body);
    }

    /** A draft that has the summary of the worker's, if any. In place of values it has the parts of {@link KeptResults}, or none. */
    static Piece ofProbe(
            int start, int end, boolean last, List<Failure> failures, @Nullable Piece within, List<ByteBuffer> kept) {
        List<ByteBuffer> body = new ArrayList<>(List.of(within == null ? Parts.EMPTY : within.evidence(), Parts.EMPTY));
        body.addAll(last ? kept : List.of());
        return made(
                Message.Kind.DRAFT,
                start,
                end,
                within == null ? 0 : within.results(),
                PROBE | flags(last, within),
                failures,
                body);
    }

    private static int flags(boolean last, @Nullable Piece within) {
        return (last ? LAST : 0) | (within == null ? 0 : within.flags() & (OPEN | VOID));
    }

    private static Piece made(
            Message.Kind kind,
            int start,
            int end,
            int results,
            int flags,
            List<Failure> failures,
            List<ByteBuffer> body) {
        List<ByteBuffer> parts = new ArrayList<>();
        parts.add(Parts.allocate(16)
                .putInt(start)
                .putInt(end)
                .putInt(results)
                .putInt(flags)
                .rewind());
        parts.add(
                failures.isEmpty()
                        ? Parts.EMPTY
                        : Json.part(failures.stream().map(Failure::described).toList()));
        parts.addAll(body);
        return new Piece(new Message(kind, parts), failures);
    }

    private static void check(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("its answer does not fit its batch");
        }
    }

    /** The same rows with no result; and with this failure for all of them, if there is one. */
    Piece emptied(@Nullable Failure failure) {
        List<Failure> all = failure == null ? List.of() : List.of(failure.over(start(), end()));
        List<ByteBuffer> body = new ArrayList<>(List.of(Parts.EMPTY, Parts.EMPTY));
        body.addAll(message.parts().subList(4, message.parts().size()));
        return made(message.kind(), start(), end(), 0, flags(), all, body);
    }

    ByteBuffer head() {
        return message.parts().get(0);
    }

    /** The first of the batch's rows that this piece answers. */
    int start() {
        return head().getInt(0);
    }

    /** The row after the last one that it answers. */
    int end() {
        return head().getInt(4);
    }

    int results() {
        return head().getInt(8);
    }

    /** Whether its task has no further answer. */
    boolean isLast() {
        return (flags() & LAST) != 0;
    }

    /** Whether its call goes on in the next piece. */
    boolean isOpen() {
        return (flags() & OPEN) != 0;
    }

    /** Whether its batch is to be run again, once the types are inferred. */
    boolean isProbe() {
        return (flags() & PROBE) != 0;
    }

    private int flags() {
        return head().getInt(12);
    }

    /** Whether its call starts again, so that what it gave before does not count. */
    boolean isVoid() {
        return (flags() & VOID) != 0;
    }

    int failedRows() {
        int rows = 0;
        for (Failure failure : failures) {
            rows += failure.rows();
        }
        return rows;
    }

    ByteBuffer failuresPart() {
        return message.parts().get(1);
    }

    /** The batch's row that each result came from. */
    RowSelection sourceRows() {
        ByteBuffer rows = message.parts().get(2);
        if (rows.hasRemaining() || results() == 0) {
            return RowSelection.of(results() == 0 ? new int[0] : Parts.integersOf(rows));
        }
        RowSelection runs = new RowSelection();
        int at = start();
        for (Failure failure : failures) {
            runs.add(0, at, failure.start() - at);
            at = failure.end();
        }
        return runs.add(0, at, end() - at);
    }

    Origin origin(int field) {
        return switch (message.parts().get(3).get(field)) {
            case 'k' -> Origin.KEPT;
            case 'm' -> Origin.MIXED;
            default -> Origin.NEW;
        };
    }

    /** Whether each result has its source row's value in this field, even if the worker has sent the values. */
    boolean isUnchanged(int field) {
        return origin(field) == Origin.KEPT || message.parts().get(3).get(field) == 'u';
    }

    Iterator<ByteBuffer> columnParts() {
        return message.parts().listIterator(4);
    }

    /** So many parts from the end. */
    Iterator<ByteBuffer> lastParts(int count) {
        return message.parts().listIterator(message.parts().size() - count);
    }

    /** Of a draft: what its values say about their types. Only a worker can read it. */
    ByteBuffer evidence() {
        return message.parts().get(2);
    }

    /** The results that a compiled script kept in this probe, if it kept them. */
    @Nullable
    KeptResults keptResults() {
        List<ByteBuffer> parts = message.parts();
        return parts.size() > 4 ? KeptResults.of(parts.subList(4, parts.size())) : null;
    }

    /** Of a draft: its values. Only a worker can read them. */
    ByteBuffer draft() {
        return message.parts().get(3);
    }
}

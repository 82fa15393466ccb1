package dev.pystep.internal.engine;

import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Holds the pieces of a call that takes several until its last, since one failure among them undoes them all. */
final class OpenCall implements AutoCloseable {
    private final Schema schema;
    private final BufferAllocator allocator;
    private @Nullable Spool spool;
    private @Nullable Failure failure;
    private boolean ended;
    private long count;
    /** So many of the first pieces are of tries that were given up. */
    private long voided;

    OpenCall(Schema schema, BufferAllocator allocator) {
        this.schema = schema;
        this.allocator = allocator;
    }

    /** Takes the piece if it is a part of such a call. */
    boolean holds(Piece piece, Slice slice) {
        if (piece.isVoid()) {
            voided = count;
            failure = null;
            return true;
        }
        if (spool == null && !piece.isOpen()) {
            return false;
        }
        if (spool == null) {
            spool = new Spool(schema, allocator);
        }
        spool.add(piece, slice);
        count++;
        if (failure == null && !piece.failures().isEmpty()) {
            failure = piece.failures().get(0);
        }
        ended = !piece.isOpen();
        return true;
    }

    /** The next piece of a call that has ended; null if there is none. */
    Spool.@Nullable Entry release() {
        Spool.Entry entry = ended && spool != null ? spool.next() : null;
        if (entry == null) {
            if (ended) {
                close();
            }
            return null;
        }
        boolean counts = voided-- <= 0 && failure == null;
        return counts ? entry : new Spool.Entry(entry.piece().emptied(failure), entry.slice());
    }

    @Override
    public void close() {
        if (spool != null) {
            spool.close();
        }
        spool = null;
        failure = null;
        ended = false;
        count = 0;
        voided = 0;
    }
}

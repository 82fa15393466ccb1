package dev.pystep.internal.engine;

import dev.pystep.internal.worker.Message;
import dev.pystep.spi.columns.Parts;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Results that wait until all have been seen and their types are known. */
final class Drafts implements AutoCloseable {
    private final Spool spool;
    // Most batches give the same evidence, and the order of its first appearance is that of the fields.
    private final Set<ByteBuffer> evidence = new LinkedHashSet<>();
    private boolean anyResult;

    Drafts(Schema input, BufferAllocator allocator) {
        spool = new Spool(input, allocator);
    }

    void add(Piece piece, Slice slice) {
        if (piece.evidence().hasRemaining() && !evidence.contains(piece.evidence())) {
            // A copy, since the part would keep its whole message in memory.
            evidence.add(Parts.allocate(piece.evidence().remaining())
                    .put(piece.evidence().duplicate())
                    .rewind());
        }
        anyResult |= piece.results() > 0;
        if (!piece.isProbe() || piece.isLast()) {
            spool.add(piece, slice);
        }
    }

    /** Its answer names the fields. */
    Message question() {
        return new Message(Message.Kind.INFER, new ArrayList<>(evidence));
    }

    boolean anyResult() {
        return anyResult;
    }

    Spool.@Nullable Entry next() {
        return spool.next();
    }

    @Override
    public void close() {
        spool.close();
    }
}

package dev.pystep.internal.worker;

import dev.pystep.spi.util.Json;
import java.nio.ByteBuffer;
import java.util.List;

/** What travels to or from a worker: a kind and some byte strings. docs/architecture.md lists each kind's parts. */
public record Message(Kind kind, List<ByteBuffer> parts) {
    static final int VERSION = 4;

    /** In the order of their numbers on the wire. */
    public enum Kind {
        HELLO,
        COMPILE,
        LOAD,
        BATCH,
        INFER,
        SETTLE,
        REPLY,
        RESULT,
        DRAFT,
        FAILED,
        TABLE,
        RESUME,
        BUILD,
        TRANSLATE,
        RERUN,
        CHECK;

        /** Whether its rows go to the script. */
        public boolean callsScript() {
            return this == BATCH || this == RERUN;
        }
    }

    public static Message json(Kind kind, Object content) {
        return new Message(kind, List.of(Json.part(content)));
    }

    public long size() {
        long size = 0;
        for (ByteBuffer part : parts) {
            size += part.remaining();
        }
        return size;
    }
}

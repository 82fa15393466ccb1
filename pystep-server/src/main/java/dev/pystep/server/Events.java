package dev.pystep.server;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * An answer that is one JSON object a line, for as long as its work lasts. Blank lines in between are how the server notices
 * that the client is gone. Any thread may send.
 */
final class Events implements AutoCloseable {
    private static final long BEAT_MILLIS = 250;

    private final OutputStream out;
    private final Thread beat;
    private volatile boolean gone;
    private boolean closed;

    /** The action runs once, on a thread of its own, if the client goes before this is closed. */
    Events(Context call, Runnable ifGone) throws IOException {
        call.contentType("application/x-ndjson").header("X-Accel-Buffering", "no");
        out = call.res().getOutputStream();
        beat = new Thread(
                () -> {
                    while (write(new byte[0])) {
                        LockSupport.parkNanos(BEAT_MILLIS * 1_000_000);
                    }
                    if (gone) {
                        ifGone.run();
                    }
                },
                "pystep-events");
        beat.setDaemon(true);
        beat.start();
    }

    void send(String kind, Object content) {
        try {
            write(Bodies.JSON.writeValueAsBytes(Map.of(kind, content)));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private synchronized boolean write(byte[] line) {
        try {
            if (!gone && !closed) {
                out.write(line);
                out.write('\n');
                out.flush();
            }
        } catch (IOException e) {
            gone = true;
        }
        return !gone && !closed;
    }

    @Override
    public synchronized void close() {
        closed = true;
        LockSupport.unpark(beat);
    }
}

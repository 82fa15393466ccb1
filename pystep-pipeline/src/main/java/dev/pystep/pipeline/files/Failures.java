package dev.pystep.pipeline.files;

import java.io.EOFException;
import java.io.IOException;

/** Failures that several readers and writers share. */
final class Failures {
    private Failures() {}

    static EOFException cutShort() {
        return new EOFException("it ends too early, and so was cut short");
    }

    /** For a failure that was caught on another thread: throws an unchecked one, and gives any other to the caller. */
    static IOException rethrown(Throwable failure) {
        if (failure instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof IOException io ? io : new IOException(failure);
    }
}

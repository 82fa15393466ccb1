package dev.pystep.pipeline.files;

import java.io.IOException;

/** Failures that were caught on another thread. */
final class Failures {
    private Failures() {}

    /** Throws an unchecked one as it is, and gives any other for the caller to throw. */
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

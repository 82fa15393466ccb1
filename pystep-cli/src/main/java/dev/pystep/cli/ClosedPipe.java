package dev.pystep.cli;

import java.io.IOException;

/** Whoever read standard output wants no more, as with {@code | head}. That is nothing to complain of. */
final class ClosedPipe extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ClosedPipe(IOException cause) {
        super("Standard output was closed before its end", cause);
    }
}

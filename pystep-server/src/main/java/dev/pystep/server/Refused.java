package dev.pystep.server;

/** A call that gets this HTTP status. */
final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final int status;

    Refused(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }
}

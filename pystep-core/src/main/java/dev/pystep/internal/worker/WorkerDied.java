package dev.pystep.internal.worker;

/** A worker ended, or broke the protocol, before it had answered. The message says how. */
public final class WorkerDied extends Exception {
    private static final long serialVersionUID = 1L;

    private final int row;
    private final String crash;

    WorkerDied(String how, int row, String crash) {
        super(how);
        this.row = row;
        this.crash = crash;
    }

    /** The row of its batch that it was working on, from 0; negative if it was between rows. */
    public int row() {
        return row;
    }

    /** The innermost line of this file that was running, or 0 if the worker could not say. */
    public int lineIn(String file) {
        String marker = "File \"" + file + "\", line ";
        return crash.lines()
                .map(String::strip)
                .filter(frame -> frame.startsWith(marker))
                .mapToInt(frame ->
                        Integer.parseInt("0" + frame.substring(marker.length()).replaceAll("\\D.*", "")))
                .findFirst()
                .orElse(0);
    }
}

package dev.pystep.internal.worker;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A worker ended, or broke the protocol, before it had answered. The message says how. */
public final class WorkerDied extends Exception {
    private static final long serialVersionUID = 1L;

    private final int row;
    private final int end;
    private final boolean timedOut;
    private final String stack;

    WorkerDied(String how, int row, int end, boolean timedOut, String stack) {
        super(how);
        this.row = row;
        this.end = end;
        this.timedOut = timedOut;
        this.stack = stack;
    }

    /** The first row of the call that it was in, from 0 in its batch; negative if it was between calls. */
    public int row() {
        return row;
    }

    /** The same, at that row of a larger batch. */
    public WorkerDied at(int other) {
        return new WorkerDied(String.valueOf(getMessage()), other, end, timedOut, stack);
    }

    /** The row after the last of that call; 0 for a call of one row. */
    public int end() {
        return end;
    }

    /** Whether it was killed for a call that was overdue and could not be interrupted. */
    public boolean timedOut() {
        return timedOut;
    }

    /** The innermost line of this file that was running, or 0 if the worker could not say. */
    public int lineIn(String file) {
        StringBuilder written = new StringBuilder();
        // As faulthandler writes a name.
        file.codePoints()
                .forEach(c -> written.append(
                        c < 128
                                ? Character.toString(c)
                                : String.format(c < 256 ? "\\x%02x" : c < 65_536 ? "\\u%04x" : "\\U%08x", c)));
        Matcher frame = Pattern.compile(Pattern.quote("File \"" + written + "\", line ") + "(\\d{1,9})")
                .matcher(stack);
        return frame.find() ? Integer.parseInt(frame.group(1)) : 0;
    }
}

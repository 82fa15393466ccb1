package dev.pystep;

import java.io.Serializable;

/**
 * Where and why a script failed.
 *
 * @param row the input row, from 1; 0 if the failure belongs to no row
 * @param line the script's line, from 1; 0 if it is not known
 * @param type the Python exception's class, {@code BadResult}, {@code Timeout} or {@code WorkerDied}
 * @param traceback the user's frames as Python prints them; may be empty
 */
public record ScriptFailure(String step, long row, int line, String type, String message, String traceback)
        implements Serializable {
    @Override
    public String toString() {
        return "Step '" + step + "'"
                + (row > 0 ? ", row " + row : "")
                + (line > 0 ? ", script line " + line : "")
                + ": " + type
                + (message.isEmpty() ? "" : ": " + message)
                + (traceback.isBlank() ? "" : "\n" + traceback.stripTrailing());
    }
}

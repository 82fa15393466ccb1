package dev.pystep;

import java.time.Duration;
import java.util.List;

/**
 * How far one run of a step has come.
 *
 * @param rowsIn the input rows that the script is done with, failed ones included
 * @param workers how many batches could run side by side
 * @param compiledRows the input rows that ran inside the JVM
 * @param notes what a user should be told: why only one worker ran, which fields mix types
 */
public record StepStats(
        String step,
        long rowsIn,
        long rowsOut,
        long rowsFailed,
        int workers,
        long compiledRows,
        Duration elapsed,
        List<String> notes) {
    public StepStats {
        notes = List.copyOf(notes);
    }
}

package dev.pystep;

import java.time.Duration;
import java.util.List;

/**
 * How far one run of a step has come.
 *
 * @param rowsIn the input rows that the script is done with, failed ones included
 * @param workers the Python processes that ran side by side
 * @param notes what a user should be told: why only one worker ran, which fields mix types
 */
public record StepStats(
        String step, long rowsIn, long rowsOut, long rowsFailed, int workers, Duration elapsed, List<String> notes) {
    public StepStats {
        notes = List.copyOf(notes);
    }
}

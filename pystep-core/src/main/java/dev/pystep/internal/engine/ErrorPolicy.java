package dev.pystep.internal.engine;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a step does about a row that fails.
 *
 * @param diverts whether the row goes to the host
 * @param column where the row stays in the output, the field for its error
 * @param mostRows how many may fail; negative if that is not set
 * @param mostPercent the same as a share of all
 * @param timeout of one call; zero for none
 */
public record ErrorPolicy(
        boolean diverts,
        @Nullable String column,
        long mostRows,
        @Nullable BigDecimal mostPercent,
        boolean isolates,
        int retries,
        Duration timeout)
        implements Serializable {

    /** Whether a failed row has somewhere to go. */
    public boolean goesOn() {
        return diverts || column != null;
    }

    /** Whether a call that fails may yet not end the run. */
    boolean recovers() {
        return goesOn() || isolates || retries > 0;
    }
}

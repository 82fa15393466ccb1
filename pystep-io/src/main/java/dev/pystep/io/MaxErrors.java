package dev.pystep.io;

import java.io.Serializable;
import java.math.BigDecimal;

/** The setting {@code max_errors}: a count, or a percentage of all. */
public record MaxErrors(BigDecimal amount, boolean isPercentage) implements Serializable {
    /** A percentage can be judged only once the total is known. */
    public boolean isExceededBy(long errors) {
        return !isPercentage && errors > amount.longValue();
    }

    public boolean isExceededBy(long errors, long total) {
        return isPercentage
                ? BigDecimal.valueOf(100 * errors).compareTo(amount.multiply(BigDecimal.valueOf(total))) > 0
                : isExceededBy(errors);
    }

    @Override
    public String toString() {
        return amount.stripTrailingZeros().toPlainString() + (isPercentage ? "%" : "");
    }
}

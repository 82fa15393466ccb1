package dev.pystep;

import java.util.List;
import java.util.Map;

/**
 * A step that takes one row at a time, as a map from field name to value; a missing key is null. A row that fails
 * throws, and leaves the function usable unless its worker died and took state with it. Calls from several threads take turns.
 *
 * <p>Values are {@code Boolean}, {@code Long}, {@code Double}, {@code BigDecimal}, {@code String} (JSON too),
 * {@code byte[]}, {@code UUID}, {@code LocalDate}, {@code LocalTime}, {@code Duration}, {@code LocalDateTime},
 * {@code Instant}, {@code List} and {@code Map}. Any other {@code Number} is taken where it fits exactly.
 */
public interface RowFunction extends AutoCloseable {
    /** The output row of a step that gives one for each. A row is a batch or a partition of its own. */
    Map<String, Object> call(Map<String, ?> row);

    /** The output rows of a step in any mode. */
    List<Map<String, Object>> callAll(Map<String, ?> row);

    @Override
    void close();
}

package dev.pystep.pipeline;

import org.jspecify.annotations.Nullable;

/**
 * What came of reading one input. A figure that is not known is null.
 *
 * @param name the input's name in the pipeline
 * @param linesSkipped the blank lines, and those above the header
 */
public record InputStats(
        String name,
        @Nullable Long rows,
        @Nullable Long linesSkipped,
        @Nullable Long linesMalformed) {
    public static InputStats unknown(String name) {
        return new InputStats(name, null, null, null);
    }
}

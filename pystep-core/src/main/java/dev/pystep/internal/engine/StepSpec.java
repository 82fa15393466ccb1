package dev.pystep.internal.engine;

import dev.pystep.Mode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link dev.pystep.PythonStep}.
 *
 * @param declared the names and types of {@code type}, {@code adds} or {@code returns}; empty if they are inferred
 * @param keepsInput whether the input's fields come before the declared ones
 */
public record StepSpec(
        String name,
        Mode mode,
        String script,
        @Nullable Path scriptFile,
        String column,
        Map<String, String> declared,
        boolean keepsInput,
        List<String> drop,
        Map<String, String> casts,
        boolean decimalsAsFloat,
        @Nullable String timezone,
        Map<String, Object> params,
        int workers,
        int batchSize,
        @Nullable String python,
        Path folder) {
    public static final int AUTO = 0;
}

package dev.pystep.internal.engine;

import dev.pystep.Mode;
import dev.pystep.Structure;
import dev.pystep.Table;
import dev.pystep.spi.StepOptions;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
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
        @Nullable String scriptFile,
        String column,
        Map<String, String> declared,
        boolean keepsInput,
        List<String> drop,
        Map<String, String> casts,
        boolean decimalsAsFloat,
        @Nullable String timezone,
        int workers,
        int batchSize,
        @Nullable String python,
        String folder,
        Structure structure,
        List<String> partitionBy,
        Map<String, Table> tables,
        ErrorPolicy errors,
        Map<String, Object> options)
        implements Serializable {
    public static final int AUTO = 0;

    /** The options that hold local paths, in lists and maps. */
    private static final List<String> PATHS = List.of("libraries", "resources");

    /** Whether the script is handed batches, whose size it can therefore see. */
    boolean isVectorized() {
        return mode.compareTo(Mode.ROWS) <= 0 && structure != Structure.DICT && structure != Structure.SERIES;
    }

    /** Whether the step is of a kind that is compiled, if its script is simple enough. */
    boolean mayCompile() {
        return structure == Structure.DICT && !Boolean.FALSE.equals(options.get("compile"));
    }

    /** Whether workers must know where partitions end, if only that of the whole input. */
    public boolean isPartitioned() {
        return mode == Mode.PARTITION || !partitionBy.isEmpty() || options.containsKey("finish");
    }

    /** The rows of a batch or chunk that the script sees. */
    int visibleBatchSize() {
        return batchSize != AUTO ? batchSize : structure == Structure.CHUNKS ? 1_000 : 10_000;
    }

    /** Whether a run sees only shares of the input: it then has one worker, numbers no row, and judges no share of errors. */
    boolean isSplit() {
        return options.containsKey("split");
    }

    /** The same step for shares of its input, and with its folder and each of its files where {@code moved} says. */
    public StepSpec split(UnaryOperator<String> moved) {
        Map<String, Object> changed = new LinkedHashMap<>(options);
        changed.put("split", true);
        PATHS.forEach(key -> changed.put(key, mapPaths(options.get(key), moved)));
        return new StepSpec(
                name,
                mode,
                script,
                scriptFile == null ? null : moved.apply(scriptFile),
                column,
                declared,
                keepsInput,
                drop,
                casts,
                decimalsAsFloat,
                timezone,
                workers,
                batchSize,
                python != null && Files.exists(Path.of(folder).resolve(python))
                        ? Path.of(folder).resolve(python).toString()
                        : python,
                moved.apply(folder),
                structure,
                partitionBy,
                tables,
                errors,
                changed);
    }

    public StepSpec with(ErrorPolicy policy) {
        return new StepSpec(
                name,
                mode,
                script,
                scriptFile,
                column,
                declared,
                keepsInput,
                drop,
                casts,
                decimalsAsFloat,
                timezone,
                workers,
                batchSize,
                python,
                folder,
                structure,
                partitionBy,
                tables,
                policy,
                options);
    }

    /** Its libraries and resources. */
    public List<Path> paths() {
        Set<Path> paths = new LinkedHashSet<>();
        mapPaths(PATHS.stream().map(options::get).toList(), path -> {
            paths.add(Path.of(path));
            return path;
        });
        return List.copyOf(paths);
    }

    private static Object mapPaths(@Nullable Object paths, UnaryOperator<String> moved) {
        if (paths instanceof Map<?, ?> named) {
            Map<Object, Object> changed = new LinkedHashMap<>();
            named.forEach((name, each) -> changed.put(name, mapPaths(each, moved)));
            return changed;
        }
        return paths instanceof List<?> list
                ? list.stream().map(each -> mapPaths(each, moved)).toList()
                : moved.apply(String.valueOf(paths));
    }

    /** The content of the COMPILE message: all that does not depend on the input. */
    Map<String, Object> describe() {
        Map<String, Object> step = new HashMap<>();
        // The worker finds each key, with null for one that is not set.
        StepOptions.ALL.forEach(option -> step.put(option.key(), null));
        step.put("infer_variables", null);
        step.put("pickled", null);
        step.putAll(options);
        step.put("source", script);
        step.put("path", scriptFile);
        step.put("mode", mode.toString());
        step.put("as", structure.toString());
        step.put("column", column);
        step.put("names", List.copyOf(declared.keySet()));
        step.put("drop", drop);
        step.put("decimals", decimalsAsFloat ? "float" : "decimal");
        step.put("timezone", timezone);
        step.put("partition_by", partitionBy);
        step.put("batch_size", visibleBatchSize());
        step.put("workers", workers);
        step.put("goes_on", errors.goesOn());
        step.put("keeps_failed", errors.column() != null);
        step.put("isolate_errors", errors.isolates());
        step.put("retries", errors.retries());
        return step;
    }
}

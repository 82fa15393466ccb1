package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.io.RowStream;
import dev.pystep.io.Scratch;
import dev.pystep.io.SortKey;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.arrow.RowFile;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.duckdb.Sorter;
import dev.pystep.spi.StepOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Python step outside any pipeline, from rows to a file.
 *
 * @param order how its rows are sorted first
 */
public record LoneStep(PythonStep python, List<SortKey> order) {
    /**
     * A step from a pipeline's keys, of those that need no other input or file. Its {@code order_by} sorts in any mode.
     *
     * @param pickled the Python client's function, in place of {@code script}
     */
    public static LoneStep of(Map<String, Object> keys, byte @Nullable [] pickled, Path folder) {
        Setting step = Setting.ofFlag("The step", "step", keys);
        step.allowOnly(StepSettings.loneKeys());
        PythonStep.Builder builder = StepOptions.builder(
                        step, step.get("script").map(Setting::text).orElse(""))
                .folder(folder);
        step.get("name").map(Setting::text).ifPresent(builder::name);
        PythonStep python = (pickled == null ? builder : builder.pickled(pickled)).build();
        Stream<SortKey> within = step.get("order_by").stream()
                .flatMap(order -> order.list().stream())
                .map(key -> SortKey.parse(key.text()));
        return new LoneStep(
                python,
                Stream.concat(python.partitionBy().stream().map(SortKey::ascending), within)
                        .toList());
    }

    /** Its results, which are kept in this file. In mode table the script finds the rows in {@code input}. */
    public Source run(Source input, Path file, PythonRuntime runtime, Duck duck) throws IOException {
        Scratch scratch = duck.scratch();
        Source sorted = order.isEmpty() ? input : Sorter.sorted(input, order, field -> true, false, duck);
        boolean isTable = python.mode() == Mode.TABLE;
        StepStream results = StepStream.start(
                python,
                isTable ? null : Sources.scan(sorted, scratch),
                isTable ? Map.of("input", sorted) : Map.of(),
                runtime,
                scratch);
        try (RowStream rows = results.rows()) {
            return RowFile.of(rows, "the result of " + python.name(), file);
        }
    }
}

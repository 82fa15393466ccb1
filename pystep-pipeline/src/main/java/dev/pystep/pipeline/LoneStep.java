package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.ReadAhead;
import dev.pystep.pipeline.files.RowFile;
import dev.pystep.pipeline.files.SortKey;
import dev.pystep.pipeline.files.Source;
import dev.pystep.pipeline.files.Sources;
import dev.pystep.spi.StepOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.vector.ipc.ArrowReader;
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
        try (ArrowReader rows = (order.isEmpty() ? input : Sources.sorted(input, order, duck)).read(duck);
                ArrowReader ahead = new ReadAhead(rows, duck.allocator());
                ArrowReader results = python.mode() == Mode.TABLE
                        ? runtime.apply(python, Map.of("input", ahead), duck.allocator())
                        : runtime.apply(python, ahead)) {
            return RowFile.of(results, "the result of " + python.name(), file, duck.allocator());
        }
    }
}

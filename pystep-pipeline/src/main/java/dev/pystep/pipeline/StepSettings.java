package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PythonStep;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/** The keys of a Python step, and what each one does to its builder. */
final class StepSettings {
    private static final Map<String, BiConsumer<PythonStep.Builder, Setting>> KEYS = new LinkedHashMap<>();
    /** The keys that say what the step is and where it stands, which {@link PipelineReader} reads. */
    private static final List<String> FRAME =
            List.of("name", "from", "output", "mode", "script", "script_file", "python");

    static {
        KEYS.put("column", (step, value) -> step.column(value.text()));
        KEYS.put("type", (step, value) -> step.type(value.text()));
        KEYS.put("adds", (step, value) -> eachField(value, step::adds));
        KEYS.put("returns", (step, value) -> eachField(value, step::returns));
        KEYS.put("cast", (step, value) -> eachField(value, step::cast));
        KEYS.put("drop", (step, value) -> value.list().forEach(field -> step.drop(field.text())));
        KEYS.put("timezone", (step, value) -> step.timezone(value.text()));
        KEYS.put("batch_size", (step, value) -> step.batchSize(value.integer()));
        KEYS.put("decimals", (step, value) -> {
            if (value.choice("decimal", "float").equals("float")) {
                step.decimalsAsFloat();
            }
        });
        KEYS.put("workers", (step, value) -> {
            if (!value.text().equals("auto")) {
                step.workers(value.integer());
            }
        });
    }

    private StepSettings() {}

    static void checkKeys(Setting step) {
        List<String> known = new ArrayList<>(FRAME);
        known.addAll(KEYS.keySet());
        step.allowOnly(known);
    }

    static PythonStep.Builder builder(Setting step, String script) {
        String mode = step.get("mode")
                .map(value -> value.choice("cell", "row", "rows"))
                .orElse("row");
        PythonStep.Builder builder = PythonStep.builder(Mode.valueOf(mode.toUpperCase(Locale.ROOT)), script);
        KEYS.forEach((key, apply) -> step.get(key)
                .ifPresent(value -> value.blame(() -> {
                    apply.accept(builder, value);
                    return builder;
                })));
        return builder;
    }

    private static void eachField(Setting fields, BiFunction<String, String, PythonStep.Builder> declare) {
        if (fields.entries().isEmpty()) {
            throw fields.wrong("`" + fields.key() + "` needs at least one field");
        }
        fields.entries().forEach((name, type) -> type.blame(() -> declare.apply(name, type.text())));
    }
}

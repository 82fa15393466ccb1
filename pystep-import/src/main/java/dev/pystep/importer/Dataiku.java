package dev.pystep.importer;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The steps of a Prepare recipe, one after another. */
final class Dataiku {
    private static final Map<String, String> MODES = Map.of("CELL", "cell", "ROW", "row", "MULTI_ROWS", "rows");

    private final Draft draft;
    private final List<Draft.Step> cells = new ArrayList<>();
    private int count;

    Dataiku(Draft draft) {
        this.draft = draft;
    }

    void convert(@Nullable JsonNode recipe) throws IOException {
        if (recipe == null || !recipe.path("steps").isArray()) {
            throw new IOException("it has no `steps`");
        }
        // So that 1.10 reaches a script as it is written.
        Map<String, Object> input = new LinkedHashMap<>(Map.of("path", "-"));
        input.put("types", Map.of("*", "string"));
        draft.standardInput(input);
        addAll(recipe);
    }

    private void addAll(JsonNode group) {
        for (JsonNode step : group.path("steps")) {
            String type = step.path("type").asText("step");
            if (step.path("disabled").asBoolean()) {
                draft.note("a disabled " + (step.has("steps") ? "group" : type + " step") + " is left out");
            } else if (step.path("metaType").asText().equals("GROUP")) {
                addAll(step);
            } else if (type.equals("PythonUDF")) {
                addPython(draft.addStep("python_" + ++count), step.path("params"));
            } else {
                draft.addStep(type + "_" + ++count)
                        .gap("Dataiku's " + type + " step is not converted: write it as `sql` or a script");
            }
        }
    }

    private void addPython(Draft.Step step, JsonNode settings) {
        // Else this would see an earlier step's 1 as 1.0, if another row had a fraction.
        cells.forEach(earlier -> earlier.set("type", "string"));
        String mode = MODES.get(settings.path("mode").asText("CELL"));
        if (mode == null) {
            step.gap("the mode " + settings.path("mode").asText() + " is not known");
        } else {
            step.set("mode", mode);
        }
        if ("cell".equals(mode) && settings.path("column").asText().isEmpty()) {
            step.gap("it names no `column` for its value");
        } else if ("cell".equals(mode)) {
            cells.add(step.set("column", settings.path("column").asText()));
        }
        boolean isCPython = settings.path("useKernel").asBoolean();
        if (isCPython && settings.path("vectorize").asBoolean()) {
            step.set("as", "pandas")
                    .set("batch_size", Math.max(1, settings.path("vectorSize").asInt(256)));
        }
        step.set("cast", Map.of("*", "string"));
        step.set(
                "script_file",
                step.script(new Reviewer.Script(
                        settings.path("pythonSourceCode").asText(), List.of(), List.of("process"), false, !isCPython)));
        String errors = settings.path("errorColumn").asText("");
        if (!settings.path("stopOnError").asBoolean(errors.isEmpty())) {
            step.set("error_column", errors.isEmpty() ? step.name + "_error" : errors)
                    .set("max_errors", "100%");
            if (errors.isEmpty()) {
                step.note("Dataiku passed over its errors; here they are in the column " + step.name + "_error");
            }
        }
        if (settings.path("envSelection").has("envName")) {
            step.note("it ran in the environment "
                    + settings.path("envSelection").path("envName").asText() + ": set `packages` or `python`");
        }
    }
}

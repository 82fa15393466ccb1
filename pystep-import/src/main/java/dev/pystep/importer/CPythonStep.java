package dev.pystep.importer;

import dev.pystep.spi.util.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The CPython Script Executor of Kettle and Hop, whose script always gets pandas frames. */
record CPythonStep(Kettle kettle, Xml saved, Draft.Step step, Map<String, String> from) {
    /** The end of a script whose frame's index is one of its outputs. */
    static String withIndex(String frame) {
        return """

            # The frame's index is an output field.
            if hasattr(%1$s, "assign") and "index" not in %1$s:
                %1$s = %1$s.assign(index=%1$s.index)
            """.formatted(frame);
    }

    void convert() {
        String code = kettle.script(
                saved.text("py_script"),
                saved.isOn("load_script_at_runtime") ? saved.text("script_to_load") : null,
                step);
        List<String> frames = saved.texts("frame_names/frame_name\\d+");
        List<String> named = saved.texts("incoming_step_names/step_name\\d+");
        Map<String, String> tables = new LinkedHashMap<>();
        for (int at = 0; at < frames.size(); at++) {
            tables.put(frames.get(at), kettle.source(at < named.size() ? named.get(at) : "", from, step));
        }
        Map<String, String> types = new LinkedHashMap<>();
        for (Xml field : saved.all("output_fields/output_field")) {
            types.put(field.text("field_name"), Kettle.typeOf(field.text("type"), field.text("field_name"), step));
        }
        boolean keepsInput = saved.isOn("include_input_as_output") && !tables.isEmpty();
        if (keepsInput) {
            // The saved list has the copied fields too.
            types.keySet().removeAll(kettle.fieldsOf(tables.values()));
        }
        List<String> variables = Stream.of(saved.text("py_vars_to_get").split(",", -1))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
        // Whether a variable is a frame shows only when the script runs. The fields of others have their names.
        boolean givesVariables = !types.isEmpty() && variables.containsAll(types.keySet());
        String frame = givesVariables || variables.isEmpty() ? null : variables.get(0);
        if (frame != null && variables.size() > 1) {
            step.gap("it gets the variables " + variables + ", which are not its fields: say which is the `result`");
        } else if (variables.isEmpty()) {
            step.gap("it gets no variable: say what it gives, with `result` or `returns`");
        }
        if (!saved.text("rows_to_process").matches("(?i)|ALL|Batch|Row by Row")) {
            step.gap("its rows_to_process, " + saved.text("rows_to_process") + ", is not known");
        }
        if (saved.isOn("reservoir_sampling")) {
            step.gap("it ran on a random sample (reservoir_sampling): take one in a `sql` step before it");
        }
        if (!saved.text("python_command").matches("|python3?")) {
            step.note(
                    "it ran on " + saved.text("python_command") + ": set `python` or `packages` if it needs that one");
        }
        code += frame != null && saved.isOn("include_frame_row_index") ? withIndex(frame) : "";
        String file = step.script(new Reviewer.Script(
                code,
                tables.keySet(),
                frame != null ? List.of(frame) : givesVariables ? types.keySet() : List.of(),
                true,
                false));
        if (tables.isEmpty() || saved.text("rows_to_process").matches("(?i)|ALL")) {
            step.set("mode", "table").set(tables.isEmpty() ? "from" : "tables", tables.isEmpty() ? List.of() : tables);
            Optional.ofNullable(frame).ifPresent(name -> step.set("result", name));
            step.set("script_file", file);
            if (keepsInput && (frame == null || tables.size() > 1)) {
                step.gap("it copied its input's fields beside its own, which here takes one input and a frame");
            }
        } else {
            inBatches(file, tables, frame, types.keySet(), keepsInput);
        }
        kettle.declare(step.set("decimals", "float"), types, keepsInput ? tables.values() : null);
    }

    /** The script stays as it is, and a small function runs it for each batch. */
    private void inBatches(
            String file, Map<String, String> tables, @Nullable String frame, Set<String> fields, boolean keepsInput) {
        String size = saved.text("rows_to_process").equalsIgnoreCase("Batch")
                ? saved.text("rows_to_process_size").strip()
                : "1";
        if (tables.size() > 1 || !size.matches("[1-9]\\d{0,8}")) {
            step.gap(
                    tables.size() > 1
                            ? "it took several inputs in batches: make all but one `tables`"
                            : "its batches have no fixed size: set `batch_size`");
        }
        String result = frame == null
                ? "{name: [variables[name]] for name in " + Json.text(fields) + "}"
                : "variables[" + Json.text(frame) + "].rename(columns=str)"
                        + (fields.isEmpty() ? "" : "[" + Json.text(fields) + "].rename_axis(None)");
        Map.Entry<String, String> input = tables.entrySet().iterator().next();
        step.set("from", input.getValue())
                .set("mode", keepsInput ? "row" : "rows")
                .set("as", "pandas")
                .set("batch_size", size.matches("\\d{1,9}") ? Integer.parseInt(size) : 1)
                .set("resources", List.of(file))
                .set("workers", 1)
                .set("script", """
                with open(resources[0], encoding="utf-8") as file:
                    code = compile(file.read(), resources[0], "exec")
                variables = {"params": params}

                def process(frame):
                    variables[%s] = frame
                    exec(code, variables)
                    return %s
                """.formatted(Json.text(input.getKey()), result));
    }
}

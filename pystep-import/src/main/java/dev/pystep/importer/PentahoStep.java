package dev.pystep.importer;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Pentaho's Python Executor. Its unused mappings keep stale entries, so only the two flags say which count. */
record PentahoStep(Kettle kettle, Xml saved, Draft.Step step, Map<String, String> from) {
    private static final Map<String, String> PYTHON_TYPES = Map.of(
            "int",
            "integer",
            "int64",
            "integer",
            "float",
            "double",
            "float64",
            "double",
            "str",
            "string",
            "String",
            "string",
            "bool",
            "boolean",
            "datetime",
            "timestamp_ns",
            "datetime64[ns]",
            "timestamp_ns");

    /** One line of a mapping. */
    private record Mapped(String variable, String pythonType, String field, String type) {}

    private List<String> values(String name) {
        return saved.all("step-props/group/property").stream()
                .filter(property -> property.element().getAttribute("name").equals(name))
                .flatMap(property -> property.texts("value").stream())
                .toList();
    }

    private String value(String name, int at) {
        return at < values(name).size() ? values(name).get(at) : "";
    }

    private boolean isOn(String name) {
        return value(name, 0).equals("true");
    }

    private List<Mapped> mapping(String prefix) {
        List<List<String>> lists = Stream.of("PYTHON_NAMES", "PYTHON_TYPES", "PDI_NAMES", "PDI_TYPES")
                .map(list -> values(prefix + "_MAPPING.FIELD_" + list))
                .toList();
        return IntStream.range(0, lists.get(0).size())
                .mapToObj(at -> lists.stream()
                        .map(list -> at < list.size() ? list.get(at) : "")
                        .toList())
                .map(cells -> new Mapped(cells.get(0), cells.get(1), cells.get(2), cells.get(3)))
                .filter(mapped -> !mapped.variable.isEmpty() && !mapped.field.isEmpty())
                .toList();
    }

    void convert() {
        boolean isFile = isOn("LOAD_SCRIPT_AT_RUNTIME");
        StringBuilder code =
                new StringBuilder(kettle.script(value("SCRIPT", 0), isFile ? value("SCRIPT_TO_LOAD", 0) : null, step));
        List<Mapped> inputs = mapping(isOn("IS_ALL_ROWS") ? "INPUT_ALLROWS" : "INPUT_ROWBYROW");
        boolean byRow = !isOn("IS_ALL_ROWS") && !(inputs.isEmpty() && from.isEmpty());
        List<Mapped> outputs = mapping(isOn("OUTPUT_IS_FRAME") ? "OUTPUT_FRAME" : "OUTPUT_VARIABLE");
        Map<String, String> bind = new LinkedHashMap<>();
        step.set("mode", byRow ? "variables" : "table");
        Collection<String> given = byRow ? rowByRow(inputs) : allRows(inputs);
        for (Mapped mapped :
                byRow ? Stream.concat(inputs.stream(), outputs.stream()).toList() : outputs) {
            boolean isTaken = !bind.getOrDefault(mapped.variable, mapped.field).equals(mapped.field)
                    || (!bind.containsKey(mapped.variable) && bind.containsValue(mapped.field));
            if (isTaken) {
                step.gap("`" + mapped.variable + "` or the field " + mapped.field
                        + " is mapped in two ways: give each variable one field, in and out");
            }
            bind.putIfAbsent(mapped.variable, mapped.field);
        }
        // A field that is not mapped was no variable, and is not to hide `max` or a module.
        for (String field : byRow ? new TreeSet<>(kettle.fieldsOf(from.values())) : Set.<String>of()) {
            if (!bind.containsValue(field)
                    && !bind.containsKey(field)
                    && Pattern.compile("\\b" + Pattern.quote(field) + "\\b")
                            .matcher(code)
                            .find()) {
                bind.put("unmapped_" + bind.size(), field);
            }
        }
        bind.entrySet().removeIf(entry -> entry.getKey().equals(entry.getValue()));
        Map<String, String> casts = new LinkedHashMap<>();
        inputs.forEach(mapped -> Optional.ofNullable(PYTHON_TYPES.get(mapped.pythonType))
                .ifPresent(type -> casts.put(mapped.field, type)));
        Map<String, String> types = new LinkedHashMap<>();
        outputs.forEach(mapped -> types.put(mapped.field, Kettle.typeOf(mapped.type, mapped.field, step)));
        String frame = value("OUTPUT_FRAME_VARIABLE", 0);
        if (isOn("OUTPUT_IS_FRAME")) {
            step.set("result", frame);
        }
        if (isOn("OUTPUT_IS_FRAME") && outputs.stream().anyMatch(mapped -> mapped.variable.equals("index"))) {
            code.append(CPythonStep.withIndex(frame));
        }
        if (outputs.isEmpty() && !isOn("OUTPUT_IS_FRAME")) {
            step.gap("it maps no output: say what it gives, with `" + (byRow ? "adds" : "returns") + "`");
        }
        List<String> left = isOn("OUTPUT_IS_FRAME")
                ? List.of(frame)
                : outputs.stream().map(Mapped::variable).toList();
        step.set("bind", bind).set("cast", casts).set("decimals", "float");
        kettle.declare(step, types, byRow ? from.values() : null);
        step.set("script_file", step.script(new Reviewer.Script(code.toString(), given, left, true, false)));
        String place = isFile ? "FILE" : "EMBED";
        if (isOn(place + "_USE_ENV")) {
            step.note(
                    "it ran on " + value(place + "_ENV_PATH", 0) + ": set `python` or `packages` if it needs that one");
        }
    }

    /** Gives the script's variables. */
    private Collection<String> rowByRow(List<Mapped> inputs) {
        step.set("from", from.isEmpty() ? kettle.source("", from, step) : Kettle.oneOrAll(List.copyOf(from.values())));
        return inputs.stream().map(Mapped::variable).toList();
    }

    private Collection<String> allRows(List<Mapped> inputs) {
        Map<String, Object> tables = new LinkedHashMap<>();
        List<String> variables = isOn("IS_ALL_ROWS") ? values("INPUT_ALLROWS_MAPPING.INPUT_VAR_NAMES") : List.of();
        for (String variable : new LinkedHashSet<>(variables)) {
            int first = variables.indexOf(variable);
            String structure =
                    value("INPUT_ALLROWS_MAPPING.INPUT_DATA_STRUCTURES", first).toLowerCase(Locale.ROOT);
            Map<String, Object> table = new LinkedHashMap<>(
                    Map.of("from", kettle.source(value("INPUT_ALLROWS_MAPPING.INPUT_STEP_NAMES", first), from, step)));
            table.put("as", structure.contains("numpy") ? "numpy" : structure.contains("dict") ? "dicts" : "pandas");
            List<Mapped> own = IntStream.range(0, Math.min(inputs.size(), variables.size()))
                    .filter(at -> variables.get(at).equals(variable))
                    .mapToObj(inputs::get)
                    .toList();
            table.put("fields", own.stream().map(Mapped::field).toList());
            Map<String, String> bind = new LinkedHashMap<>();
            own.stream()
                    .filter(mapped -> !mapped.variable.equals(mapped.field))
                    .forEach(mapped -> bind.put(mapped.variable, mapped.field));
            table.put("bind", bind);
            table.values().removeIf(value -> value.equals(Map.of()) || value.equals(List.of()));
            tables.put(variable, table);
        }
        step.set(tables.isEmpty() ? "from" : "tables", tables.isEmpty() ? List.of() : tables);
        return tables.keySet();
    }
}

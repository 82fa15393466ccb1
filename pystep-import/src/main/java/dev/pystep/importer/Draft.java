package dev.pystep.importer;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pipeline in the making, with its scripts, its gaps and its notes. */
final class Draft {
    static final String PIPELINE = "pipeline.yaml";

    /** One step's keys. */
    final class Step {
        final String name;
        private final Map<String, Object> keys = new LinkedHashMap<>();
        private final List<String> todo = new ArrayList<>();

        private Step(String name) {
            this.name = name;
            keys.put("name", name);
        }

        /** An empty map is left out. */
        Step set(String key, Object value) {
            if (!(value instanceof Map<?, ?> map && map.isEmpty())) {
                keys.put(key, value);
            }
            return this;
        }

        boolean has(String key) {
            return keys.containsKey(key);
        }

        Step gap(String what) {
            todo.add(name + ": " + what);
            return this;
        }

        void note(String what) {
            notes.add(name + ": " + what);
        }

        /** Puts the script into a file of its own, and gives that file's name. */
        String script(Reviewer.Script script) {
            Reviewer.Review review = reviewer.review(script);
            review.gaps().forEach(this::gap);
            review.notes().forEach(this::note);
            review.params().forEach(Draft.this::needParam);
            // As a module's name, "json" would hide the library's.
            String stem =
                    name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "_").replaceAll("^_|_$", "");
            String file =
                    String.format(Locale.ROOT, "%02d_%.40s.py", scripts.size() + 1, stem.isEmpty() ? "step" : stem);
            scripts.put(file, review.code().endsWith("\n") ? review.code() : review.code() + "\n");
            return file;
        }
    }

    private final Reviewer reviewer;
    private final Map<String, String> defaults = new HashMap<>();
    private final Map<String, Object> params = new LinkedHashMap<>();
    private final Map<String, Object> inputs = new LinkedHashMap<>();
    private final List<Step> steps = new ArrayList<>();
    private final Map<String, String> scripts = new LinkedHashMap<>();
    private final Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final List<String> todo = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private @Nullable String standardInput;

    Draft(Reviewer reviewer) {
        this.reviewer = reviewer;
    }

    private String free(String wanted) {
        String stem = wanted.isBlank() ? "step" : wanted.replaceAll("[\\p{Cntrl}\\u0085\\u2028\\u2029]", " ");
        String name = stem;
        for (int number = 2; !names.add(name); number++) {
            name = stem + " " + number;
        }
        return name;
    }

    Step addStep(String name) {
        Step step = new Step(free(name));
        steps.add(step);
        return step;
    }

    /** Gives its name. */
    String addInput(String name, Object place) {
        String free = free(name);
        inputs.put(free, place);
        return free;
    }

    /** For rows that the file does not say where to find, and that -i can give. */
    String standardInput(Object place) {
        standardInput = standardInput == null ? addInput("input", place) : standardInput;
        return standardInput;
    }

    void defineParam(String name, String value) {
        defaults.put(name, value);
    }

    void needParam(String name) {
        String value = defaults.getOrDefault(name, "");
        params.putIfAbsent(
                name, value.isEmpty() || value.contains("${") ? Map.of("todo", "give it a value, in quotes") : value);
    }

    void gap(String what) {
        todo.add(what);
    }

    void note(String what) {
        notes.add(what);
    }

    int scripts() {
        return scripts.size();
    }

    List<String> gaps() {
        Stream<String> ofParams = params.keySet().stream()
                .filter(name -> params.get(name) instanceof Map)
                .map(name -> "the param " + name + " has no default of its own");
        return Stream.of(ofParams, todo.stream(), steps.stream().flatMap(step -> step.todo.stream()))
                .flatMap(each -> each)
                .toList();
    }

    List<String> notes() {
        return notes;
    }

    /** By their names. The pipeline is last, so that it is there only with all its scripts. */
    Map<String, String> files(String source) {
        steps.stream().filter(step -> !step.todo.isEmpty()).forEach(step -> step.keys.put("todo", step.todo));
        Map<String, Object> root = new LinkedHashMap<>(todo.isEmpty() ? Map.of() : Map.of("todo", todo));
        root.put("params", params);
        root.put("inputs", inputs);
        root.values().removeIf(Map.of()::equals);
        root.put("steps", steps.stream().map(step -> step.keys).toList());
        Map<String, String> files = new LinkedHashMap<>(scripts);
        files.put(
                PIPELINE,
                Stream.concat(Stream.of("Imported from " + source + "."), notes.stream())
                                .map(Yaml::comment)
                                .collect(Collectors.joining())
                        + Yaml.of(root));
        return files;
    }
}

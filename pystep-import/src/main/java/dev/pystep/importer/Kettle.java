package dev.pystep.importer;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A transformation of Kettle or Pentaho, or a pipeline of Hop: its steps, in the order of its hops. */
final class Kettle {
    private static final Pattern REFERENCE = Pattern.compile("\\$\\{([^}]*)}");
    private static final Map<String, String> TYPES = Map.of(
            "String",
            "string",
            "Integer",
            "integer",
            "Number",
            "double",
            "BigNumber",
            "double",
            "Boolean",
            "boolean",
            "Date",
            "timestamp_ns",
            "Timestamp",
            "timestamp_ns",
            "Binary",
            "binary",
            "Serializable",
            "string");

    final Draft draft;
    private final Xml root;
    private final Path home;
    private final Path target;
    private final Map<String, Xml> steps = new LinkedHashMap<>();
    private final List<List<String>> hops = new ArrayList<>();

    /** For each step that has been seen to, the input or step that has its rows. */
    private final Map<String, String> sources = new HashMap<>();

    /** The fields of those sources, as far as the file tells. */
    private final Map<String, Set<String>> fields = new HashMap<>();

    private final Map<String, Draft.Step> made = new HashMap<>();
    private final Set<String> unconnected = new HashSet<>();
    private final Set<String> begun = new HashSet<>();

    Kettle(Draft draft, Xml root, Path file, Path target) {
        this.draft = draft;
        this.root = root;
        home = Objects.requireNonNull(file.toAbsolutePath().normalize().getParent());
        this.target = target.toAbsolutePath().normalize();
    }

    void convert() throws IOException {
        root.all("info/parameters/parameter")
                .forEach(param -> draft.defineParam(param.text("name"), param.text("default_value")));
        root.all("step|transform").forEach(step -> steps.put(step.text("name"), step));
        for (Xml hop : root.all("order/hop")) {
            if (!hop.text("enabled").equalsIgnoreCase("N")
                    && steps.containsKey(hop.text("from"))
                    && steps.containsKey(hop.text("to"))) {
                hops.add(List.of(hop.text("from"), hop.text("to")));
            }
        }
        // A step without a hop does not run, unless there is no other.
        Set<String> used = hops.stream().flatMap(List::stream).collect(Collectors.toSet());
        boolean takesLone = used.stream().noneMatch(this::isPython);
        for (String name : steps.keySet()) {
            if (used.contains(name) || (takesLone && (isPython(name) || hops.isEmpty()))) {
                add(name);
            } else {
                draft.note(name + " is left out, since no enabled hop reaches it");
            }
        }
    }

    private Xml step(String name) {
        return Objects.requireNonNull(steps.get(name));
    }

    private boolean isPython(String name) {
        return step(name).text("type").matches("PythonExecutor|CPythonScriptExecutor");
    }

    private List<String> neighbours(String name, int side) {
        return hops.stream()
                .filter(hop -> hop.get(1 - side).equals(name))
                .map(hop -> hop.get(side))
                .toList();
    }

    private String add(String name) throws IOException {
        if (!sources.containsKey(name)) {
            if (!begun.add(name) || begun.size() - sources.size() > 500) {
                throw new IOException("its hops go round in a circle, or are more than 500 in a row, at " + name);
            }
            Map<String, String> from = new LinkedHashMap<>();
            for (String before : neighbours(name, 0)) {
                from.put(before, add(before));
            }
            sources.put(name, convert(name, step(name), from));
            checkRouting(name);
        }
        return Objects.requireNonNull(sources.get(name));
    }

    /** {@code from} has the source for each step that leads to this one. */
    private String convert(String name, Xml step, Map<String, String> from) {
        String type = step.text("type");
        List<String> read = List.copyOf(from.values());
        if (type.equals("Dummy") && read.size() == 1) {
            return read.get(0);
        }
        if (type.matches("CsvInput|CSVInput|TextFileInput2?") && read.isEmpty()) {
            String input = new TextFiles(this, step).input();
            fields.put(input, Set.copyOf(step.texts("fields/field/name")));
            return input;
        }
        if (type.equals("TextFileOutput") && read.size() == 1) {
            return new TextFiles(this, step).output(read.get(0), made.get(read.get(0)));
        }
        Draft.Step added = draft.addStep(name);
        if (type.equals("PythonExecutor")) {
            new PentahoStep(this, step, added, from).convert();
            made.put(added.name, added);
        } else if (type.equals("CPythonScriptExecutor")) {
            new CPythonStep(this, step, added, from).convert();
            made.put(added.name, added);
        } else {
            added.set("from", oneOrAll(read))
                    .gap("the " + type + " step is not converted: write it as "
                            + (read.isEmpty() ? "an input" : "`sql` or a script"));
        }
        return added.name;
    }

    /** Here each reader gets all of a step's rows. */
    private void checkRouting(String name) {
        Set<String> targets = new HashSet<>(neighbours(name, 1));
        for (Xml handling : root.all("(step|transform)_error_handling/error")) {
            if (handling.text("source_(step|transform)").equals(name)
                    && handling.isOn("is_enabled")
                    && targets.remove(handling.text("target_(step|transform)"))) {
                draft.gap(name + ": its failed rows went to " + handling.text("target_(step|transform)")
                        + ": set `error_output` in place of that hop");
            }
        }
        boolean isConverted =
                isPython(name) || step(name).text("type").matches("Dummy|CsvInput|CSVInput|TextFile(Input2?|Output)");
        if (isPython(name) && !step(name).text("copies").matches("1?")) {
            draft.gap(name + ": it ran in " + step(name).text("copies")
                    + " copies, each on a share of the rows, and here one gets them all");
        }
        if (isConverted && targets.size() > 1 && step(name).isOn("distribute")) {
            draft.gap(
                    name + ": it dealt its rows out among " + new TreeSet<>(targets) + ", and here each gets them all");
        }
    }

    /** Declares a Python step's fields, beside those of the sources that it passes on; null if it passes none. */
    void declare(Draft.Step step, Map<String, String> types, @Nullable Collection<String> passed) {
        step.set(passed == null ? "returns" : "adds", types);
        Set<String> all = new HashSet<>(types.keySet());
        all.addAll(passed == null ? Set.of() : fieldsOf(passed));
        fields.put(step.name, all);
    }

    Set<String> fieldsOf(Collection<String> sources) {
        return sources.stream()
                .flatMap(source -> fields.getOrDefault(source, Set.of()).stream())
                .collect(Collectors.toSet());
    }

    static Object oneOrAll(List<String> names) {
        return names.size() == 1 ? names.get(0) : names;
    }

    /** The source for a step that a Python step's settings name. One that no hop comes from is left to -i. */
    String source(String named, Map<String, String> from, Draft.Step reader) {
        if (from.containsKey(named) || (named.isEmpty() && from.size() == 1)) {
            return from.getOrDefault(named, from.values().iterator().next());
        }
        if (!named.isEmpty() && (steps.containsKey(named) || (unconnected.add(named) && unconnected.size() > 1))) {
            reader.gap("no enabled hop brings it the rows of " + named + ": give it an input for them");
        }
        return draft.standardInput("-");
    }

    static String typeOf(String kettles, String field, Draft.Step step) {
        if (!TYPES.containsKey(kettles)) {
            step.gap("the type '" + kettles + "' of the field " + field + " is not known");
        }
        return TYPES.getOrDefault(kettles, "string");
    }

    /** A path as the new pipeline must write it. */
    String path(String saved) {
        String relative = target.relativize(home).toString();
        String path = saved.replace('\\', '/')
                .replaceAll(
                        "\\$\\{Internal\\.[\\w.]*\\.(Directory|Folder)}",
                        Matcher.quoteReplacement(relative.isEmpty() ? "." : relative));
        REFERENCE.matcher(path).results().forEach(reference -> draft.needParam(reference.group(1)));
        return path;
    }

    /** Whether such a path is known to lead nowhere on this machine. */
    boolean isMissing(String path) {
        return !path.matches("(?s).*\\$\\{.*|\\w{2,}:.*")
                && !new File(
                                path.startsWith("/")
                                        ? path
                                        : target.resolve(path).normalize().toString())
                        .exists();
    }

    /** Of the file at such a path; empty if that cannot be read. */
    String firstLine(String path) {
        try {
            Path file = target.resolve(path).normalize();
            if (Files.isRegularFile(file)) {
                try (InputStream bytes = Files.newInputStream(file)) {
                    return new String(bytes.readNBytes(1 << 16), StandardCharsets.UTF_8)
                            .replaceFirst("^\\uFEFF", "")
                            .lines()
                            .findFirst()
                            .orElse("");
                }
            }
        } catch (IOException | InvalidPathException e) {
            // Its fields then go by their place.
        }
        return "";
    }

    /** A script that is not inline comes along if it is a .py file beside the transformation, or below. */
    String script(String inline, @Nullable String file, Draft.Step step) {
        if (file == null) {
            return inline;
        }
        try {
            Path path = home.resolve(
                            file.replace('\\', '/').replaceAll("\\$\\{Internal\\.[\\w.]*\\.(Directory|Folder)}", "."))
                    .toRealPath();
            if (path.startsWith(home.toRealPath()) && path.toString().endsWith(".py") && Files.size(path) <= 3 << 20) {
                return Files.readString(path).replaceFirst("^\\uFEFF", "");
            }
        } catch (IOException | InvalidPathException e) {
            // Which the gap says.
        }
        step.gap("its script " + file + " was not found beside the file as UTF-8: copy it in");
        return "";
    }
}

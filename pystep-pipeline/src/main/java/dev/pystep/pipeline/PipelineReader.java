package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonStep;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.jdbc.Database;
import dev.pystep.io.sql.Sql;
import dev.pystep.io.sql.SqlDialect;
import dev.pystep.io.sql.SqlText;
import dev.pystep.io.storage.Staging;
import dev.pystep.io.storage.Urls;
import dev.pystep.io.text.Texts;
import dev.pystep.spi.StepOptions;
import dev.pystep.spi.util.Spelling;
import dev.pystep.spi.util.TempFolder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Pipeline} of a file and a command line, and refuses one that is wrong, naming the line. */
final class PipelineReader {
    private static final int MAX_FILE_BYTES = 3 << 20;

    private final Path folder;
    private final Pipeline.Arguments arguments;
    private final Pipeline.Draft draft;
    private final Params params;
    private final Places places;
    private final Map<String, Place> inputs = new LinkedHashMap<>();
    private final List<Pipeline.Step> steps = new ArrayList<>();
    private final Set<String> names = new LinkedHashSet<>();
    private final Map<Path, String> downloads = new LinkedHashMap<>();
    private @Nullable Path downloadFolder;
    private final List<Path> files = new ArrayList<>();

    private PipelineReader(
            Path file,
            Path folder,
            Pipeline.Arguments arguments,
            Pipeline.Draft draft,
            Params params,
            Secrets secrets) {
        this.draft = draft;
        this.folder = folder;
        this.arguments = arguments;
        this.params = params;
        places = new Places(folder, params, arguments.format(), secrets);
        files.add(file);
    }

    static Pipeline read(Path file, Pipeline.Arguments arguments, Pipeline.Draft draft, Secrets secrets) {
        if (file.toString().matches("(?s)\\w{2,}:/.*") && !Files.exists(file)) {
            throw PystepException.invalid(
                    "The command line takes a local file. A script's URL goes into a pipeline, as `script_file`");
        }
        Path absolute = file.toAbsolutePath();
        if (file.toString().endsWith(".py")) {
            Params params = Params.ofScript(arguments.params());
            return new PipelineReader(absolute, Path.of("").toAbsolutePath(), arguments, draft, params, secrets)
                    .ofScript(file);
        }
        for (String key : arguments.stepKeys().keySet()) {
            throw PystepException.invalid(flagOf(key) + " goes with a .py script. In " + file + ", set `" + key + "`");
        }
        Setting root = Setting.parse(text(file, draft), file.toString());
        root.allowOnly(List.of("params", "secrets", "inputs", "steps", "todo"));
        refuseGaps(root);
        Params params = Params.ofFile(root, arguments.params(), secrets);
        return new PipelineReader(
                        absolute, Objects.requireNonNull(absolute.getParent()), arguments, draft, params, secrets)
                .ofFile(root);
    }

    /** What `pystep import` has left to do, of which nothing must be passed over. */
    private static void refuseGaps(Setting root) {
        Stream<Setting> steps =
                root.get("steps").stream().flatMap(all -> all.list().stream()).filter(Setting::isMap);
        String gaps = Stream.concat(Stream.of(root), steps)
                .flatMap(each -> each.get("todo").stream())
                .flatMap(todo -> todo.list().stream())
                .map(todo -> "\n  " + todo.where() + ": " + todo.text())
                .collect(Collectors.joining());
        if (!gaps.isEmpty()) {
            throw PystepException.invalid("The pipeline is not whole. See to each `todo`, and take it out:" + gaps);
        }
    }

    static Pipeline ofInput(Pipeline.Arguments arguments, Secrets secrets) {
        Path folder = Path.of("").toAbsolutePath();
        PipelineReader reader =
                new PipelineReader(folder, folder, arguments, new Pipeline.Draft(Map.of(), 0), new Params(), secrets);
        reader.addFlaggedInput();
        return reader.finish();
    }

    private static String flagOf(String key) {
        return "--" + key.replace('_', '-');
    }

    private static String text(Path file, Pipeline.Draft draft) {
        String unsaved = draft.texts().get(Staging.realPath(file));
        if (unsaved != null) {
            return unsaved;
        }
        try (InputStream bytes = Files.newInputStream(file)) {
            return text(bytes);
        } catch (IOException e) {
            throw PystepException.invalid("Cannot read " + file + ": " + IoErrors.explain(e));
        }
    }

    private static String remoteText(String url) {
        try {
            return Urls.read(url, PipelineReader::text);
        } catch (IOException e) {
            throw PystepException.invalid("Cannot read " + Urls.label(url) + ": " + IoErrors.explain(e));
        }
    }

    private static String text(InputStream stream) throws IOException {
        byte[] bytes = stream.readNBytes(MAX_FILE_BYTES + 1);
        if (bytes.length > MAX_FILE_BYTES) {
            throw new IOException("it is larger than a pipeline or script may be: 3 MiB");
        }
        return Texts.read(new ByteArrayInputStream(bytes));
    }

    private Pipeline ofScript(Path file) {
        if (arguments.input() == null && !"table".equals(arguments.stepKeys().get("mode"))) {
            throw PystepException.invalid("A script needs an input: add -i FILE, or -i - for standard input");
        }
        addFlaggedInput();
        Map<String, Setting> keys = new LinkedHashMap<>();
        arguments.stepKeys().forEach((key, value) -> keys.put(key, Setting.ofFlag(flagOf(key), key, value)));
        Setting step = new Setting(file.toString(), "step", keys, false);
        String name = String.valueOf(file.getFileName()).replaceFirst("\\.py$", "");
        addStep(
                step,
                name.equals("input") ? "script" : name,
                StepOptions.builder(step, text(file, draft)).scriptFile(file),
                true);
        return finish();
    }

    private Pipeline ofFile(Setting root) {
        Map<String, Setting> given = root.get("inputs").map(Setting::entries).orElse(Map.of());
        if ((arguments.input() != null || !arguments.inputOptions().isEmpty()) && given.size() > 1) {
            throw PystepException.invalid("-i and --read need a single input, and the pipeline has " + given.keySet());
        }
        given.forEach((name, input) ->
                addInput(name, places.input(input, arguments.input(), arguments.inputOptions()), input));
        if (given.isEmpty()) {
            addFlaggedInput();
        }
        List<Setting> listed = root.require("steps").list();
        if (listed.isEmpty() && draft.steps() > 0) {
            throw root.require("steps").wrong("`steps` needs at least one step");
        }
        for (Setting step : listed.subList(0, Math.min(listed.size(), draft.steps()))) {
            StepSettings.checkKeys(step);
            String name = step.get("name").map(Setting::text).orElse("step" + (steps.size() + 1));
            boolean last = steps.size() + 1 == listed.size();
            if (step.get("sql").isPresent()) {
                Sql sql = sqlOf(name, step.require("sql"));
                List<String> from = names.stream().filter(sql::mentions).toList();
                add(step, new Pipeline.Step(name, null, sql, from, Map.of(), List.of(), null, null), last);
            } else {
                addStep(step, name, builderOf(step), last);
            }
        }
        return finish();
    }

    private Sql sqlOf(String name, Setting query) {
        SqlDialect dialect = arguments.purpose() == Pipeline.Purpose.SPARK ? SqlDialect.SPARK : SqlDialect.DUCKDB;
        return query.blame(() -> Sql.of(name, new SqlText(query.text(), dialect), params.values()));
    }

    private void addFlaggedInput() {
        if (arguments.input() != null) {
            addInput("input", places.input(null, arguments.input(), arguments.inputOptions()), null);
        }
    }

    private void addInput(String name, Place place, @Nullable Setting setting) {
        Path path = place.path();
        String problem = null;
        if (place.isStandard() && inputs.values().stream().anyMatch(Place::isStandard)) {
            problem = "only one input can be standard input";
        } else if (path != null && (!Files.exists(path) || (Files.isDirectory(path) && !takesFolders()))) {
            problem = "Cannot read " + place.label() + ": "
                    + (Files.exists(path) ? "it is a folder" : "there is no file " + path);
        }
        if (problem != null) {
            throw setting == null || arguments.input() != null
                    ? PystepException.invalid(problem)
                    : setting.wrong(problem);
        }
        files.addAll(place.files());
        if (place.location() instanceof Database database) {
            Optional.ofNullable(database.login().file()).ifPresent(files::add);
        }
        inputs.put(name, place);
        names.add(name);
    }

    private PythonStep.Builder builderOf(Setting step) {
        Setting file = step.get("script_file").orElse(null);
        if (Stream.of("script", "script_file", "script_field", "script_file_field")
                        .filter(step.entries()::containsKey)
                        .count()
                != 1) {
            throw step.wrong(
                    "a step needs just one of `script`, `script_file`, `script_field`, `script_file_field` and `sql`");
        }
        if (file == null) {
            return StepOptions.builder(
                    step, step.get("script").map(Setting::text).orElse(""));
        }
        String url = places.url(file);
        if (url != null) {
            return StepOptions.builder(step, file.blame(() -> remoteText(url)));
        }
        Path path = places.path(file);
        files.add(path);
        return StepOptions.builder(step, file.blame(() -> text(path, draft))).scriptFile(path);
    }

    private void addStep(Setting step, String name, PythonStep.Builder builder, boolean last) {
        params.values().forEach(builder::param);
        step.get("python").map(params::expand).ifPresent(builder::python);
        for (Setting library : step.get("libraries").map(Setting::list).orElse(List.of())) {
            if (!Files.exists(places.path(library))) {
                throw library.wrong("there is no library " + places.path(library));
            }
            builder.libraries(places.path(library));
        }
        step.get("resources").ifPresent(resources -> addResources(resources, builder));
        Map<String, String> tables = new LinkedHashMap<>();
        step.forEach("tables", table -> {
            builder.table(table.key(), StepSettings.table(table));
            tables.put(
                    table.key(),
                    known(
                            table.isMap()
                                    ? table.get("from").orElse(Setting.ofFlag(table.where(), "from", table.key()))
                                    : table));
        });
        if (arguments.purpose() == Pipeline.Purpose.INFER) {
            builder.inferVariables();
        }
        PythonStep python = step.blame(builder.name(name).folder(folder)::build);
        List<String> from = List.of();
        if (python.mode() != Mode.TABLE) {
            from = sourcesOf(step);
            if (from.isEmpty()) {
                throw step.wrong(
                        "the step has no input: add `inputs`, or give one with -i. Only mode table needs none");
            }
        } else if (tables.isEmpty()) {
            sourcesOf(step).forEach(source -> tables.put(source, source));
        } else if (step.get("from").isPresent()) {
            throw step.require("from").wrong("in mode table, `tables` takes the place of `from`");
        }
        add(
                step,
                new Pipeline.Step(name, python, null, from, tables, StepSettings.order(step, python), null, null),
                last);
    }

    private void addResources(Setting resources, PythonStep.Builder builder) {
        Map<String, Path> named = new LinkedHashMap<>();
        List<Path> listed = new ArrayList<>();
        for (Setting resource : resources.isMap() ? resources.entries().values() : resources.list()) {
            String url = places.url(resource);
            Path path = url == null ? places.path(resource) : planDownload(url);
            if (url == null && !Files.exists(path)) {
                throw resource.wrong("there is no resource " + path);
            }
            named.put(resource.key(), path);
            listed.add(path);
        }
        files.addAll(listed);
        var unused = resources.isMap() ? builder.resources(named) : builder.resources(listed);
    }

    /** Under its own name, by which a library may tell its kind. */
    private Path planDownload(String url) {
        String name = Urls.label(url).replaceFirst("(?s).*/", "").replaceAll("[^\\w.-]|^\\.*$", "_");
        Path path = downloadFolder().resolve(Integer.toString(downloads.size())).resolve(name);
        downloads.put(path, url);
        return path;
    }

    private Path downloadFolder() {
        downloadFolder = Objects.requireNonNullElseGet(downloadFolder, TempFolder::reserve);
        return downloadFolder;
    }

    private void add(Setting setting, Pipeline.Step step, boolean last) {
        if (names.stream().anyMatch(step.name()::equalsIgnoreCase)) {
            throw setting.wrong("the name '" + step.name() + "' is taken by an input or an earlier step");
        }
        names.add(step.name());
        Setting stated = setting.get("output").orElse(null);
        String replacement = last ? arguments.output() : null;
        Place output = stated != null || replacement != null
                ? places.output(stated, replacement)
                : last ? places.standardOutput() : null;
        Place errors = setting.get("error_output")
                .map(place -> places.output(place, null))
                .orElse(null);
        steps.add(step.withOutputs(output, errors));
    }

    private List<String> sourcesOf(Setting step) {
        Setting from = step.get("from").orElse(null);
        if (from != null) {
            return from.list().stream().map(this::known).toList();
        }
        if (!steps.isEmpty()) {
            return List.of(steps.get(steps.size() - 1).name());
        }
        if (inputs.size() > 1) {
            throw step.wrong("say with `from` which inputs the step reads: " + String.join(", ", names));
        }
        return List.copyOf(names);
    }

    private String known(Setting source) {
        if (!names.contains(source.text())) {
            throw source.wrong("no input or earlier step is named '" + source.text() + "'"
                    + Spelling.advice(source.text(), names));
        }
        return source.text();
    }

    private boolean takesFolders() {
        return arguments.purpose() == Pipeline.Purpose.SPARK;
    }

    private Pipeline finish() {
        Pipeline pipeline = new Pipeline(
                inputs,
                steps,
                files,
                new Pipeline.Downloads(Objects.requireNonNullElse(downloadFolder, folder), downloads),
                true);
        Targets.check(pipeline, takesFolders());
        return pipeline;
    }
}

package dev.pystep.server;

import dev.pystep.Mode;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import dev.pystep.io.formats.Formats;
import dev.pystep.pipeline.Declaration;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.Run;
import dev.pystep.pipeline.Secrets;
import dev.pystep.pipeline.Starter;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The calls of the workbench on a pipeline file. They do what the commands of their names do. */
record PipelineCalls(Folder folder, Runs runs) {
    private static final int MOST_ROWS = 1000;

    /**
     * @param texts by their paths, the files that have unsaved changes
     * @param step the last that counts, from 0
     * @param input the one to preview, in place of a step
     */
    private record Call(
            @Nullable String path,
            @Nullable String action,
            @Nullable Map<String, String> texts,
            @Nullable Integer step,
            @Nullable String input,
            @Nullable Integer rows) {}

    void run(Context call) throws IOException {
        Call given = Bodies.json(call, Call.class);
        Path file = folder.resolve(given.path);
        String action = Bodies.require(given.action, "`action`");
        int rows = Objects.requireNonNullElse(given.rows, MOST_ROWS);
        if (!action.matches("read|check|preview|infer|run")
                || rows < 0
                || rows > MOST_ROWS
                || (given.step != null && given.step < 0)) {
            throw new Refused(
                    400,
                    "`action` must be read, check, preview, infer or run; `rows` from 0 to 1000; `step` 0 or more");
        }
        Map<Path, String> texts = new HashMap<>();
        Objects.requireNonNullElse(given.texts, Map.<String, String>of())
                .forEach((path, text) -> texts.put(folder.resolve(path), text));
        Pipeline.Draft draft = new Pipeline.Draft(
                texts, given.input != null ? 0 : given.step != null ? given.step + 1 : Integer.MAX_VALUE);
        Secrets secrets = new Secrets();
        runs.serve(call, secrets, running -> {
            Pipeline pipeline = Pipeline.read(
                    file, draft, action.equals("infer") ? Pipeline.Purpose.INFER : Pipeline.Purpose.RUN, secrets);
            if (action.equals("read")) {
                return Map.of();
            }
            Run.Viewer viewer =
                    (part, source, scratch) -> running.send(part, Grid.of(source, 0, MOST_ROWS, scratch, secrets));
            try (Run run = new Run(action.equals("run") ? pipeline : pipeline.withoutOutputs(false), running)) {
                running.onCancel(run::close);
                if (given.input != null) {
                    Bodies.require(pipeline.inputs().get(given.input), "an `input` of the pipeline's");
                    run.previewInput(given.input, rows, viewer);
                    return Map.of();
                }
                switch (action) {
                    case "check" -> run.check();
                    case "preview" -> run.preview(rows, viewer);
                    case "run" ->
                        run.execute(InputStream.nullInputStream(), (output, format) -> show(output, format, viewer));
                    default -> {
                        run.sample(rows, InputStream.nullInputStream(), (output, format) -> {});
                        Pipeline.Step last =
                                pipeline.steps().get(pipeline.steps().size() - 1);
                        PythonStep python = Bodies.require(last.python(), "a Python step");
                        List<Schema> fields = running.fieldsOf(last.name());
                        Declaration found = Declaration.of(python, fields.get(0), fields.get(1));
                        // As pairs, since JavaScript would sort names that are numbers.
                        return Map.of(
                                "key",
                                found.key(),
                                "fields",
                                found.fields().entrySet().stream()
                                        .map(field -> List.of(field.getKey(), field.getValue()))
                                        .toList());
                    }
                }
                return Map.of();
            }
        });
    }

    /** What would go to standard output, with CSV's cells as they are written. */
    private static void show(Path output, Format format, Run.Viewer viewer) throws IOException {
        FormatOptions asWritten = new FormatOptions(
                null,
                null,
                true,
                0,
                Set.of(),
                null,
                null,
                true,
                format.isDelimited() ? Map.of("*", "string") : Map.of(),
                null,
                null,
                FormatOptions.NONE.written());
        Place place = new Place("standard output", new Place.Local(List.of(output)), format, false, asWritten, null);
        try (Workspace space = Workspace.create()) {
            viewer.view("after", Formats.open(place, InputStream.nullInputStream(), space.duck()), space.scratch());
        }
    }

    void starter(Context call) throws IOException {
        Mode mode = Bodies.require(named(Mode.values(), call.queryParam("mode")), "a `mode`");
        Bodies.reply(
                call,
                Starter.of(
                        mode,
                        named(Structure.values(), call.queryParam("as")),
                        Objects.requireNonNullElse(call.queryParam("source"), "input"),
                        Objects.requireNonNullElse(call.queryParam("field"), "field")));
    }

    private static <T> @Nullable T named(T[] choices, @Nullable String name) {
        return Arrays.stream(choices)
                .filter(choice -> choice.toString().equals(name))
                .findAny()
                .orElse(null);
    }
}

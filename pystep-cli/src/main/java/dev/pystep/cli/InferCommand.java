package dev.pystep.cli;

import dev.pystep.FieldTypes;
import dev.pystep.Mode;
import dev.pystep.PythonStep;
import dev.pystep.internal.types.Fields;
import dev.pystep.internal.worker.Json;
import dev.pystep.pipeline.Pipeline;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Schema;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "infer", description = "Runs on the first rows and prints the fields to declare. Writes no output.")
final class InferCommand implements Runnable {
    private final Console console;
    private final Progress progress;

    @Mixin
    private PipelineOptions options = new PipelineOptions();

    @Option(
            names = "--rows",
            paramLabel = "N",
            order = 5,
            description = "The rows to take of each input (default: 1000).")
    private int rows = 1000;

    InferCommand(Console console, Progress progress) {
        this.console = console;
        this.progress = progress;
    }

    @Override
    public void run() {
        Pipeline pipeline = options.read(console, Pipeline.Purpose.INFER).withoutOutputs(false);
        Runs.supervise(
                pipeline, progress, run -> run.sample(Math.max(0, rows), console.in, (file, format) -> {}), () -> {});
        console.clearStatus();
        PrintWriter out = console.textOut();
        for (Pipeline.Step step : pipeline.steps()) {
            if (step.python() != null) {
                List<Schema> fields = progress.fieldsOf(step.name());
                out.println("# " + quotedIfNeeded(step.name()));
                progress.sayFailures(step.name());
                declaration(step.python(), fields.get(0), fields.get(1)).forEach(out::println);
                progress.of(step.name()).notes().stream()
                        .filter(note -> note.startsWith("field "))
                        .forEach(console::say);
            }
        }
    }

    private static List<String> declaration(PythonStep step, Schema input, Schema output) {
        Map<String, String> before = typesOf(input);
        Map<String, String> after = typesOf(output);
        step.errorColumn().ifPresent(after::remove);
        if (step.mode() == Mode.CELL) {
            return after.containsKey(step.column())
                    ? List.of("type: " + quotedIfNeeded(after.get(step.column())))
                    : List.of();
        }
        Map<String, String> added = new LinkedHashMap<>(after);
        added.entrySet().removeAll(before.entrySet());
        boolean adds = !before.isEmpty()
                && !added.isEmpty()
                && step.mode() != Mode.TABLE
                && after.keySet().stream().limit(before.size()).toList().equals(List.copyOf(before.keySet()));
        List<String> lines = new ArrayList<>(List.of(adds ? "adds:" : "returns:"));
        (adds ? added : after)
                .forEach((name, type) -> lines.add("  " + quotedIfNeeded(name) + ": " + quotedIfNeeded(type)));
        return lines;
    }

    private static Map<String, String> typesOf(Schema schema) {
        Map<String, String> types = new LinkedHashMap<>();
        schema.getFields().stream()
                .filter(field -> !Fields.isRowNumber(field))
                .forEach(field -> types.put(field.getName(), FieldTypes.nameOf(field)));
        return types;
    }

    /** JSON's quotes are YAML's too. */
    private static String quotedIfNeeded(String text) {
        return text.matches("\\w([\\w<>(), ]*[\\w>)])?") ? text : Json.text(text);
    }
}

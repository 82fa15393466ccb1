package dev.pystep.cli;

import dev.pystep.pipeline.Declaration;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.spi.util.Json;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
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
                lines(Declaration.of(step.python(), fields.get(0), fields.get(1)))
                        .forEach(out::println);
                progress.of(step.name()).notes().stream()
                        .filter(note -> note.startsWith("field "))
                        .forEach(console::say);
            }
        }
    }

    private static List<String> lines(Declaration declared) {
        if (declared.key().equals("type")) {
            return declared.fields().values().stream()
                    .map(type -> "type: " + quotedIfNeeded(type))
                    .toList();
        }
        List<String> lines = new ArrayList<>(List.of(declared.key() + ":"));
        declared.fields().forEach((name, type) -> lines.add("  " + quotedIfNeeded(name) + ": " + quotedIfNeeded(type)));
        return lines;
    }

    /** JSON's quotes are YAML's too. */
    private static String quotedIfNeeded(String text) {
        return text.matches("\\w([\\w<>(), ]*[\\w>)])?") ? text : Json.text(text);
    }
}

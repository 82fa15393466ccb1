package dev.pystep.cli;

import dev.pystep.io.Format;
import dev.pystep.io.csv.TextTable;
import dev.pystep.pipeline.Pipeline;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "preview", description = "Runs on the first rows and shows a table. Writes no output.")
final class PreviewCommand implements Runnable {
    private final Console console;
    private final Progress progress;

    @Mixin
    private PipelineOptions options = new PipelineOptions();

    @Option(
            names = "--rows",
            paramLabel = "N",
            order = 5,
            description = "The rows to take of each input (default: 20).")
    private int rows = 20;

    PreviewCommand(Console console, Progress progress) {
        this.console = console;
        this.progress = progress;
    }

    @Override
    public void run() {
        Pipeline pipeline = options.read(console).withoutOutputs(true);
        Runs.supervise(pipeline, progress, run -> run.sample(Math.max(0, rows), console.in, this::show), () -> {});
        progress.inputNotes().forEach(console::say);
        pipeline.steps().forEach(step -> progress.sayFailures(step.name()));
    }

    private void show(Path file, Format unused) throws IOException {

        // A step may make more rows than it got.
        console.print(
                new ByteArrayInputStream(TextTable.of(file, Math.max(rows, 100)).getBytes(StandardCharsets.UTF_8)));
    }
}

package dev.pystep.cli;

import dev.pystep.pipeline.Run;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "check", description = "Validates a pipeline and compiles its scripts, and runs none of them.")
final class CheckCommand implements Runnable {
    private final Console console;
    private final Progress progress;

    @Mixin
    private PipelineOptions options = new PipelineOptions();

    CheckCommand(Console console, Progress progress) {
        this.console = console;
        this.progress = progress;
    }

    @Override
    public void run() {
        try (Run run = new Run(options.readWithoutInput(console), progress)) {
            run.check();
        }
        console.say(options.file() + " is valid.");
    }
}

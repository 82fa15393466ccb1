package dev.pystep.cli;

import dev.pystep.PystepException;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.Run;
import dev.pystep.pipeline.files.Format;
import dev.pystep.pipeline.files.TextTable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "run", description = "Runs a pipeline, or a script as a pipeline of one step.")
final class RunCommand implements Runnable {
    private final Console console;
    private final Progress progress;

    @Mixin
    private PipelineOptions options = new PipelineOptions();

    @Option(
            names = "--report",
            paramLabel = "FILE",
            order = 5,
            description = "Writes the run's figures as JSON, on failure too.")
    private @Nullable Path reportFile;

    RunCommand(Console console, Progress progress) {
        this.console = console;
        this.progress = progress;
    }

    @Override
    public void run() {
        Pipeline pipeline;
        try {
            pipeline = options.read(console);
        } catch (RuntimeException e) {
            Report.ofRefusal(reportFile, e, console);
            throw e;
        }
        if (reportFile != null) {
            pipeline.checkWritable(reportFile);
        }
        Report report = new Report(pipeline, progress, reportFile, console);
        try {
            execute(pipeline, report);
        } catch (RuntimeException e) {
            report.failed(e);
            throw e;
        }
        report.succeeded();
    }

    private void execute(Pipeline pipeline, Report report) {
        try (Run run = new Run(pipeline, progress)) {
            Thread onSignal = new Thread(() -> {
                run.close();
                report.interrupted();
            });
            Runtime.getRuntime().addShutdownHook(onSignal);
            try {
                run.execute(console.in, this::print);
            } catch (OutOfMemoryError e) {
                throw new PystepException(
                        PystepException.Code.ENVIRONMENT,
                        "Java ran out of memory: set a smaller `batch_size`, or PYSTEP_JAVA_OPTS=-Xmx8g",
                        e);
            } finally {
                release(onSignal);
            }
        }
    }

    private static void release(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The hook has the last word, and the JVM ends with the signal's status.
            while (true) {
                LockSupport.park();
            }
        }
    }

    private void print(Path file, Format format) throws IOException {
        console.clearStatus();
        if (console.outIsTerminal && format == Format.CSV) {
            console.out.write(TextTable.of(file).getBytes(StandardCharsets.UTF_8));
        } else {
            Files.copy(file, console.out);
        }
    }
}

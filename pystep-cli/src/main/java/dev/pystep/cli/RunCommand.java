package dev.pystep.cli;

import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.csv.TextTable;
import dev.pystep.io.storage.Descriptors;
import dev.pystep.pipeline.Pipeline;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "run", description = "Runs a pipeline, or a script as a pipeline of one step.")
final class RunCommand implements Runnable {
    private static final int TERMINAL_ROWS = 40;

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

    @Option(
            names = "--engine",
            paramLabel = "NAME",
            order = 6,
            description = "local (default), or spark: that of SPARK_HOME, or of spark-submit on the path.")
    private String engine = "local";

    @Option(names = "--master", paramLabel = "URL", order = 7, description = "Spark's master (default: local[*]).")
    private @Nullable String master;

    RunCommand(Console console, Progress progress) {
        this.console = console;
        this.progress = progress;
    }

    @Override
    public void run() {
        Pipeline pipeline;
        try {
            pipeline = options.read(console, isOnSpark() ? Pipeline.Purpose.SPARK : Pipeline.Purpose.RUN);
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
            RuntimeException failure =
                    e.getCause() instanceof Descriptors.OutputClosed closed ? new ClosedPipe(closed) : e;
            report.failed(failure);
            throw failure;
        }
        report.succeeded();
    }

    /** The launcher has then started this JVM through spark-submit, with the master. */
    private boolean isOnSpark() {
        if (!engine.equals("local") && !engine.equals("spark")) {
            throw PystepException.invalid("--engine must be local or spark, not '" + engine + "'");
        }
        if (master != null && engine.equals("local")) {
            throw PystepException.invalid("--master goes with --engine spark");
        }
        return engine.equals("spark");
    }

    private void execute(Pipeline pipeline, Report report) {
        if (isOnSpark()) {
            Runs.superviseOnSpark(pipeline, progress, console.secrets, this::print, report::interrupted);
            return;
        }
        Runs.supervise(pipeline, progress, run -> run.execute(console.in, this::print), report::interrupted);
    }

    private void print(Path file, Format format) throws IOException {
        boolean asTable = console.outIsTerminal && format == Format.CSV;
        console.print(
                asTable
                        ? new ByteArrayInputStream(
                                TextTable.of(file, TERMINAL_ROWS).getBytes(StandardCharsets.UTF_8))
                        : Files.newInputStream(file));
    }
}

package dev.pystep.cli;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pystep.PystepException;
import dev.pystep.StepStats;
import dev.pystep.pipeline.Figures;
import dev.pystep.pipeline.InputStats;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.files.Staging;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a run ended: the summary on standard error, and the JSON file of {@code --report} if there is one. */
record Report(
        Pipeline pipeline, Progress progress, @Nullable Path file, Console console) {
    /** For a pipeline that could not be read. It might name the report's path as an input, so only a report is replaced. */
    static void ofRefusal(@Nullable Path file, RuntimeException failure, Console console) {
        if (file != null && (!Files.exists(file) || Staging.isStream(file) || isReport(file))) {
            write(file, List.of(), List.of(), List.of(), failure.getMessage(), console);
        }
    }

    private static boolean isReport(Path file) {
        try {
            return Files.isRegularFile(file)
                    && Files.size(file) < 1 << 20
                    && new ObjectMapper().readTree(file.toFile()).path("steps").isArray();
        } catch (IOException e) {
            return false;
        }
    }

    void succeeded() {
        progress.inputNotes().forEach(console::say);
        for (Pipeline.Step step : pipeline.steps()) {
            StepStats stats = progress.of(step.name());
            console.say(String.format(
                    Locale.ROOT,
                    "%s: %s in, %,d out, %s%s, %.1f s%s",
                    step.name(),
                    counted(stats.rowsIn(), "row"),
                    stats.rowsOut(),
                    failedPart(step, stats),
                    step.sql() != null ? "SQL" : counted(stats.workers(), "worker"),
                    seconds(stats),
                    step.output() == null || step.output().isStandard()
                            ? ""
                            : " → " + step.output().label()));
            stats.notes().forEach(note -> console.say("  " + note));
        }
        write(null);
    }

    private static String failedPart(Pipeline.Step step, StepStats stats) {
        String where =
                step.errorOutput() == null ? "" : " → " + step.errorOutput().label();
        return stats.rowsFailed() == 0 ? "" : String.format(Locale.ROOT, "%,d failed%s, ", stats.rowsFailed(), where);
    }

    void failed(RuntimeException failure) {
        if (failure instanceof ClosedPipe && pipeline.outputs().size() > 1) {
            console.say(failure.getMessage() + ", so the other outputs stay as they were");
        }
        // How an input was read may be the very cause.
        progress.inputNotes().forEach(console::say);
        write(Objects.requireNonNullElse(failure.getMessage(), failure.toString()));
    }

    void interrupted() {
        String message = "The run was interrupted";
        console.say(message);
        write(message);
    }

    private static String counted(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    private static double seconds(StepStats stats) {
        return stats.elapsed().toMillis() / 1000.0;
    }

    private void write(@Nullable String error) {
        if (file != null) {
            write(
                    file,
                    pipeline.inputs().keySet().stream().map(progress::ofInput).toList(),
                    pipeline.steps().stream()
                            .map(step -> progress.of(step.name()))
                            .toList(),
                    progress.warnings(),
                    error,
                    console);
        }
    }

    private static void write(
            Path file,
            List<InputStats> read,
            List<StepStats> figures,
            List<String> warnings,
            @Nullable String error,
            Console console) {
        ObjectNode report = new ObjectMapper().createObjectNode().put("status", error == null ? "ok" : "failed");
        if (error != null) {
            report.put("error", console.secrets.mask(error));
        }
        ArrayNode inputs = report.putArray("inputs");
        read.forEach(stats -> inputs.add(Figures.of(stats, console.secrets)));
        ArrayNode steps = report.putArray("steps");
        figures.forEach(stats -> steps.add(Figures.of(stats, console.secrets)));
        warnings.stream().map(console.secrets::mask).forEach(report.putArray("warnings")::add);
        try {
            Staging.write(
                    "the report " + file, file, (report.toPrettyString() + "\n").getBytes(StandardCharsets.UTF_8));
        } catch (PystepException e) {
            if (error == null) {
                throw e;
            }
            // The run's own failure matters more.
            console.say(String.valueOf(e.getMessage()));
        }
    }
}

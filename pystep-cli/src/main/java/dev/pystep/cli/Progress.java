package dev.pystep.cli;

import dev.pystep.StepStats;
import dev.pystep.pipeline.InputStats;
import dev.pystep.pipeline.RunListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;

/** Follows a run: passes on what scripts print, draws the progress bar, and keeps the figures for the summary. */
final class Progress implements RunListener {
    private static final long REDRAW_NANOS = 100_000_000;
    private static final int BAR_WIDTH = 24;

    private final Console console;
    private final Map<String, Long> expected = new HashMap<>();
    private final Map<String, StepStats> latest = new HashMap<>();
    private final Map<String, InputStats> inputs = new HashMap<>();
    private final List<String> inputNotes = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final Map<String, List<Schema>> fields = new HashMap<>();
    private long drawn = System.nanoTime();

    Progress(Console console) {
        this.console = console;
    }

    @Override
    public void log(String step, String line) {
        console.say(line);
    }

    @Override
    public synchronized void warning(String step, String message) {
        warnings.add(step + ": " + message);
    }

    /** What went wrong, or may have, without failing the run. Each worker may give the same warning, which counts once. */
    synchronized List<String> warnings() {
        return Stream.concat(inputNotes.stream(), warnings.stream()).distinct().toList();
    }

    @Override
    public String redact(String message) {
        return console.secrets.mask(message);
    }

    @Override
    public synchronized void opened(String input, List<String> notes) {
        notes.forEach(note -> inputNotes.add(input + ": " + note));
    }

    @Override
    public synchronized void read(InputStats input) {
        inputs.put(input.name(), input);
    }

    synchronized InputStats ofInput(String name) {
        return inputs.getOrDefault(name, InputStats.unknown(name));
    }

    @Override
    public synchronized void expect(String step, long rows) {
        expected.put(step, rows);
    }

    @Override
    public synchronized void progress(StepStats stats) {
        latest.put(stats.step(), stats);
        // Of steps that stream into each other, the first is the one that knows its total.
        Long total = expected.get(stats.step());
        if (console.errIsTerminal && total != null && total > 0 && System.nanoTime() - drawn > REDRAW_NANOS) {
            drawn = System.nanoTime();
            console.status(bar(stats, total));
        }
    }

    private static String bar(StepStats stats, long total) {
        int filled = (int) (BAR_WIDTH * stats.rowsIn() / total);
        long secondsLeft = stats.elapsed().toMillis() * (total - stats.rowsIn()) / Math.max(1, stats.rowsIn()) / 1000;
        return String.format(
                Locale.ROOT,
                "%.16s %s%s %3d%%  %,d rows  %s",
                stats.step(),
                "█".repeat(filled),
                "░".repeat(BAR_WIDTH - filled),
                100 * stats.rowsIn() / total,
                stats.rowsIn(),
                stats.rowsIn() == total ? "writing" : secondsLeft + " s left");
    }

    @Override
    public synchronized void fields(String step, Schema input, Schema output) {
        fields.put(step, List.of(input, output));
    }

    /** A Python step's input and output. */
    synchronized List<Schema> fieldsOf(String step) {
        return Objects.requireNonNull(fields.get(step));
    }

    synchronized boolean anyRow() {
        return latest.values().stream().anyMatch(stats -> stats.rowsIn() > 0);
    }

    /** All zero for a step that did not start. */
    synchronized StepStats of(String step) {
        return latest.getOrDefault(step, new StepStats(step, 0, 0, 0, 0, 0, Duration.ZERO, List.of()));
    }

    /** For a command that gives no summary. */
    void sayFailures(String step) {
        StepStats stats = of(step);
        if (stats.rowsFailed() > 0) {
            console.say(String.format(
                    Locale.ROOT,
                    "%s: %,d of %,d rows failed; %s",
                    step,
                    stats.rowsFailed(),
                    stats.rowsIn(),
                    stats.notes().get(stats.notes().size() - 1)));
        }
    }

    synchronized List<String> inputNotes() {
        return List.copyOf(inputNotes);
    }
}

package dev.pystep;

import dev.pystep.internal.engine.ErrorCount;
import dev.pystep.internal.engine.StepSpec;
import dev.pystep.spi.ErrorFields;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A step for a host that splits its input into shares, and runs those in other processes, as Spark does. Each partition
 * must lie in one share, in key order. Rows have no numbers, and each run has one worker.
 */
public final class SplitStep implements Serializable {
    private static final long serialVersionUID = 1L;

    /** A run whose worker serves one share after another. */
    public interface Run extends StepRun {
        /** Ends the last partition, and flushes. The next rows may have any key. */
        void endShare();

        /** Of the rows since the last call. */
        Tally takeTally();
    }

    /** What came of one share. */
    public record Tally(
            long rowsIn,
            long rowsOut,
            long rowsFailed,
            long compiledRows,
            @Nullable ScriptFailure firstFailure,
            @Nullable String note)
            implements Serializable {}

    private final StepSpec spec;
    private final byte[] input;
    private final byte[] output;

    SplitStep(StepSpec spec, Schema input, Schema output) {
        this.spec = spec;
        this.input = input.serializeAsMessage();
        this.output = output.serializeAsMessage();
    }

    StepSpec spec() {
        return spec;
    }

    public Schema input() {
        return Schema.deserializeMessage(ByteBuffer.wrap(input));
    }

    public Schema output() {
        return Schema.deserializeMessage(ByteBuffer.wrap(output));
    }

    /** The fields of the rows that go to {@link StepListener#failed}. */
    public Schema failedRows() {
        return ErrorFields.schemaOf(input().getFields());
    }

    /** Whether all rows must be one share, with a run of its own. */
    public boolean isWhole() {
        return spec.workers() == 1
                || spec.mode() == Mode.TABLE
                || (spec.isPartitioned() && spec.partitionBy().isEmpty());
    }

    /** Whether failed rows have somewhere to go, so that only {@link #total} can tell whether there were too many. */
    public boolean toleratesFailures() {
        return spec.errors().goesOn();
    }

    /** The files and folders that a worker elsewhere needs: libraries, resources, and the modules beside a script file. */
    public List<Path> files() throws IOException {
        List<Path> files = new ArrayList<>(spec.paths());
        if (spec.scriptFile() != null) {
            Path script = Path.of(spec.scriptFile());
            try (Stream<Path> beside = Files.list(script.getParent())) {
                beside.filter(path -> path.equals(script)
                                || path.toString().endsWith(".py")
                                || Files.exists(path.resolve("__init__.py")))
                        .filter(Files::exists)
                        .forEach(files::add);
            }
        }
        return files;
    }

    /** The script's working directory. */
    public Path folder() {
        return Path.of(spec.folder());
    }

    /** The same step where its folder and each of its {@link #files} is at another place. */
    public SplitStep moved(UnaryOperator<Path> place) {
        return new SplitStep(spec.split(path -> place.apply(Path.of(path)).toString()), input(), output());
    }

    /**
     * The figures of all shares together.
     *
     * @throws PystepException if more rows have failed than the step allows
     */
    public StepStats total(Collection<Tally> shares, int workers, Duration elapsed) {
        long rowsIn = shares.stream().mapToLong(Tally::rowsIn).sum();
        long failed = shares.stream().mapToLong(Tally::rowsFailed).sum();
        long compiled = shares.stream().mapToLong(Tally::compiledRows).sum();
        ErrorCount errors = new ErrorCount(
                spec,
                failed,
                shares.stream()
                        .map(Tally::firstFailure)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null));
        errors.checkShare(rowsIn);
        Stream<String> compilation = compiled > 0
                ? Stream.of(String.format(Locale.ROOT, "%,d rows ran compiled", compiled))
                : shares.stream().map(Tally::note).filter(Objects::nonNull).limit(1);
        return new StepStats(
                spec.name(),
                rowsIn,
                shares.stream().mapToLong(Tally::rowsOut).sum(),
                failed,
                workers,
                compiled,
                elapsed,
                Stream.concat(compilation, errors.note().stream()).toList());
    }
}

package dev.pystep.io.text;

import dev.pystep.FieldTypes;
import dev.pystep.io.IoErrors;
import dev.pystep.io.MaxErrors;
import dev.pystep.io.Place;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.arrow.RowBuffer;
import java.io.Closeable;
import java.io.IOException;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Takes the lines of an input that cannot be read: for its `error_output` if it has one, and else to end the run. It also
 * counts the lines that were skipped, so that every line without a row is accounted for.
 */
public final class MalformedLines implements Closeable {
    private static final Schema SCHEMA =
            new Schema(Stream.of("text", "error_file", "error_type", "error_message", "error_line")
                    .map(name -> FieldTypes.field(name, name.equals("error_line") ? "integer" : "string"))
                    .toList());

    private final @Nullable RowBuffer kept;
    private @Nullable String first;
    private final @Nullable MaxErrors maxErrors;
    private long count;
    private long skipped;

    public MalformedLines(Place input, Scratch scratch) throws IOException {
        kept = input.errorOutput() == null ? null : new RowBuffer(SCHEMA, scratch);
        maxErrors = input.options().maxErrors();
    }

    /** The problem is the end of a sentence about the line. */
    public void add(String file, long line, String problem, Supplier<String> text) throws IOException {
        String message = "line " + line + " " + problem;
        first = first == null ? message : first;
        count++;
        if (kept == null) {
            throw new IOException(message);
        }
        if (maxErrors != null && maxErrors.isExceededBy(count)) {
            throw new IOException(String.format(
                    Locale.ROOT, "%s (malformed line %,d, and `max_errors` is %s)", message, count, maxErrors));
        }
        kept.add(new Object[] {text.get(), file, "Malformed", message, line});
    }

    public void addSkipped(long lines) {
        skipped += lines;
    }

    /** Whether reading goes on after a malformed line. */
    public boolean goesOn() {
        return kept != null;
    }

    public long count() {
        return count;
    }

    public long skipped() {
        return skipped;
    }

    /** Fails an input with more malformed lines than it may have. One with no other line was read in the wrong way. */
    public void requireFew(Source input) {
        if (count > 0 && input.rows() == 0) {
            throw IoErrors.unreadable(input.label(), "every line is malformed; " + first, null);
        }
        long all = count + input.rows();
        if (maxErrors != null && maxErrors.isExceededBy(count, all)) {
            String why = String.format(
                    Locale.ROOT, "%,d of %,d lines are malformed, and `max_errors` is %s", count, all, maxErrors);
            throw IoErrors.unreadable(input.label(), why + "; the first: " + first, null);
        }
    }

    /** For the summary. */
    public Optional<String> note() {
        return Optional.ofNullable(first)
                .map(message -> String.format(
                        Locale.ROOT,
                        "set aside %,d malformed %s; the first: %s",
                        count,
                        count == 1 ? "line" : "lines",
                        message));
    }

    public Source source(String label) throws IOException {
        return Objects.requireNonNull(kept).source(label);
    }

    @Override
    public void close() throws IOException {
        if (kept != null) {
            kept.close();
        }
    }
}

package dev.pystep.pipeline.files;

import dev.pystep.FieldTypes;
import java.io.Closeable;
import java.io.IOException;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Takes the lines of an input that cannot be read: for its `error_output` if it has one, and else to end the run. */
public final class MalformedLines implements Closeable {
    private static final Schema SCHEMA =
            new Schema(Stream.of("text", "error_file", "error_type", "error_message", "error_line")
                    .map(name -> FieldTypes.field(name, name.equals("error_line") ? "integer" : "string"))
                    .toList());

    private final @Nullable RowFile kept;
    private @Nullable String first;
    private long count;

    public MalformedLines(Place input, Duck duck) throws IOException {
        kept = input.errorOutput() == null ? null : new RowFile(duck.newFile(), SCHEMA, duck.allocator());
    }

    /** The problem is the end of a sentence about the line. */
    void add(String file, long line, String problem, Supplier<String> text) throws IOException {
        String message = "line " + line + " " + problem;
        if (kept == null) {
            throw new IOException(message);
        }
        first = first == null ? message : first;
        count++;
        kept.add(new Object[] {text.get(), file, "Malformed", message, line});
    }

    /** For the summary. An input with no other line was read in the wrong way, and fails. */
    public Optional<String> note(Source input) {
        if (first != null && input.rows() == 0) {
            throw Source.unreadable(input.label(), "every line is malformed; " + first, null);
        }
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

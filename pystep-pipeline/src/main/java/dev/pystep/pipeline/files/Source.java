package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * An input, or the stored rows of a step, whose fields are settled, and that can be read any number of times.
 *
 * @param query null if the input has neither fields nor rows
 * @param hints none, or one for each field: they tell what DuckDB does not keep: zones and durations
 * @param notes what a user should be told about how the file was read
 */
public record Source(String label, @Nullable String query, long rows, List<Field> hints, List<String> notes) {
    /** Looks at the whole of a text file, so that a bad line is found before any row runs. */
    public static Source open(Place place, InputStream standardInput, Duck duck) {
        Path path = place.path();
        try {
            if (place.format() == Format.PARQUET && path != null && Files.isRegularFile(path)) {
                return ParquetInput.open(place.label(), path, duck);
            }
            try (InputStream bytes = path == null ? standardInput : Files.newInputStream(path)) {
                return switch (place.format()) {
                    case CSV, TSV -> CsvInput.open(place, bytes, duck);
                    case JSONL -> JsonLinesInput.open(place.label(), bytes, duck);
                    case PARQUET -> {
                        Path copy = duck.newFile();
                        Files.copy(bytes, copy);
                        yield ParquetInput.open(place.label(), copy, duck);
                    }
                };
            }
        } catch (IOException | SQLException e) {
            throw unreadable(place.label(), Duck.explain(e), e);
        }
    }

    /** The same rows with only the fields at these places. */
    Source select(List<Integer> positions) {
        String columns = positions.stream().map(at -> "#" + (at + 1)).collect(Collectors.joining(", "));
        List<Field> kept =
                hints.isEmpty() ? hints : positions.stream().map(hints::get).toList();
        return new Source(label, "select " + columns + " from (" + query + ")", rows, kept, notes);
    }

    /** At most so many rows. */
    public Source first(long count) {
        return query == null
                ? this
                : new Source(
                        label, "select * from (" + query + ") limit " + count, Math.min(rows, count), hints, notes);
    }

    /** The fields, without the cost of starting to read. */
    public Schema schema(Duck duck) throws IOException {
        try (ArrowReader none = first(0).read(duck)) {
            return none.getVectorSchemaRoot().getSchema();
        }
    }

    /** The caller closes the reader. */
    public ArrowReader read(Duck duck) {
        return new SourceReader(this, duck);
    }

    static PystepException unreadable(String label, String why, @Nullable Throwable cause) {
        return new PystepException(Code.DATA, "Cannot read " + label + ": " + why, cause);
    }
}

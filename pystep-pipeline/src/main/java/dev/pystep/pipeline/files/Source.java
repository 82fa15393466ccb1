package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.internal.columns.Vectors;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * An input, or the stored rows of a step, whose fields are settled, and that can be read any number of times: by a query, or
 * else by an opener. With neither it has no field and no row.
 *
 * @param hints with an opener, the fields. With a query none, or one for each field, to tell what DuckDB does not keep: zones and durations
 * @param notes what a user should be told about how the file was read
 */
public record Source(
        String label,
        @Nullable String query,
        Batches.@Nullable Opener opener,
        long rows,
        List<Field> hints,
        List<String> notes) {
    /** The rows of a query that is read just once, to its end. */
    static final long UNCOUNTED = -1;

    Source(String label, @Nullable String query, long rows, List<Field> hints, List<String> notes) {
        this(label, query, null, rows, hints, notes);
    }

    public static Source of(String label, List<Field> fields, long rows, List<String> notes, Batches.Opener opener) {
        return new Source(label, null, fields.isEmpty() ? null : opener, fields.isEmpty() ? 0 : rows, fields, notes);
    }

    /** Looks at the whole of a text file or sheet, so that a bad line is found before any row runs. */
    public static Source open(Place place, InputStream standardInput, MalformedLines malformed, Duck duck) {
        try {
            List<InputFile> files = InputFile.of(place, standardInput, duck);
            if (place.format().isJson()) {
                return JsonInput.open(place, files, malformed, duck);
            }
            if (place.format() != Format.PARQUET && place.format() != Format.ARROW) {
                return CsvInput.open(place, files, malformed, duck);
            }
            List<Source> each = new ArrayList<>();
            for (InputFile file : files) {
                try {
                    each.addAll(
                            place.format() == Format.PARQUET
                                    ? List.of(ParquetInput.open(file.label(), file.path(), duck))
                                    : ArrowInput.open(file, duck.allocator()));
                } catch (IOException | SQLException e) {
                    throw file.unreadable(e);
                }
            }
            return Sources.concatenated(each, duck);
        } catch (IOException e) {
            throw unreadable(place.label(), Duck.explain(e), e);
        }
    }

    boolean hasFields() {
        return query != null || opener != null;
    }

    /** The same rows where SQL can reach them. */
    public Source inDuck(Duck duck) throws IOException {
        return opener == null ? this : copiedTo(duck, duck);
    }

    /** The same rows in a table of the target, read through the database that this source belongs to. */
    Source copiedTo(Duck target, Duck own) throws IOException {
        try (ArrowReader all = read(own);
                ArrowReader ahead = new ReadAhead(all, own.allocator())) {
            return Sink.store(ahead, label, target);
        }
    }

    /** The same source, which is known to have so many rows. */
    Source counted(long count) {
        return new Source(label, query, opener, count, hints, notes);
    }

    /** Of a query: the same rows with only the fields at these places. */
    Source select(List<Integer> positions) {
        String columns = positions.stream().map(at -> "#" + (at + 1)).collect(Collectors.joining(", "));
        List<Field> kept =
                hints.isEmpty() ? hints : positions.stream().map(hints::get).toList();
        return new Source(label, "select " + columns + " from (" + query + ")", rows, kept, notes);
    }

    /** At most so many rows. */
    public Source first(long count) {
        return new Source(
                label,
                query == null ? null : "select * from (" + query + ") limit " + count,
                opener,
                Math.min(rows, count),
                hints,
                notes);
    }

    /** The same rows, with these columns of text read as their types. */
    public Source retyped(Map<String, CellType> types, Duck duck) throws IOException {
        if (types.isEmpty() || !hasFields()) {
            return this;
        }
        Schema typed = new Schema(schema(duck).getFields().stream()
                .map(field -> types.containsKey(field.getName())
                        ? types.get(field.getName()).field()
                        : field)
                .toList());
        return of(
                label,
                typed.getFields(),
                rows,
                notes,
                allocator -> Batches.of(read(duck), allocator)
                        .mapped(batch -> Vectors.build(typed, batch.getRowCount(), allocator, (i, target) -> {
                            CellType type = types.get(target.getName());
                            if (type == null) {
                                Vectors.share(batch.getVector(i), target);
                            } else {
                                ColumnBuilder.convert(batch.getVector(i), type, target);
                            }
                        })));
    }

    /** The fields, without the cost of starting to read. */
    public Schema schema(Duck duck) throws IOException {
        try (ArrowReader none = first(0).read(duck)) {
            return none.getVectorSchemaRoot().getSchema();
        }
    }

    /** The caller closes the reader. */
    public ArrowReader read(Duck duck) {
        return opener != null ? new BatchReader(this, opener, duck) : new SourceReader(this, duck);
    }

    public static PystepException unreadable(String label, String why, @Nullable Throwable cause) {
        return new PystepException(Code.DATA, "Cannot read " + label + ": " + why, cause);
    }
}

package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import dev.pystep.internal.columns.Vectors;
import dev.pystep.internal.types.ValueType;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Writes rows to a file; for most formats through DuckDB, which pulls them from here as it needs them. */
public final class Sink extends ArrowReader {
    private final ArrowReader rows;
    private final String parquetOptions;
    private final List<Field> fields;
    private final Place place;
    private final List<ValueType> types;
    private long written;
    /** DuckDB would hand an exception back as mere text. */
    private volatile @Nullable Throwable failure;

    private Sink(ArrowReader rows, Place place, String parquetOptions, Duck duck) throws IOException {
        super(duck.allocator());
        this.rows = rows;
        this.place = place;
        this.parquetOptions = parquetOptions;
        fields = rows.getVectorSchemaRoot().getSchema().getFields();
        types = fields.stream().map(ValueType::of).toList();
    }

    /** Writes all the rows to the file, in the form that the place asks for. The caller closes them. */
    public static void write(ArrowReader rows, Place place, Path file, Duck duck) throws IOException {
        check(rows.getVectorSchemaRoot().getSchema().getFields(), place);
        switch (place.format()) {
            case ARROW -> ArrowOutput.write(rows, place, file, duck.allocator());
            case XLSX -> SheetOutput.write(rows, place, file);
            default -> write(rows, place, file, "", duck);
        }
    }

    /** The same, with further options for a Parquet file, each after a comma. */
    static void write(ArrowReader rows, Place place, Path file, String parquetOptions, Duck duck) throws IOException {
        Sink sink = new Sink(rows, place, parquetOptions, duck);
        sink.attempt(() -> sink.writeTo(file, duck));
    }

    /** Keeps all the rows in DuckDB, to be read again, sorted or queried. The caller closes them. */
    public static Source store(ArrowReader rows, String label, Duck duck) throws IOException {
        // Which holds what a Parquet file does.
        Sink sink = new Sink(rows, Place.ofFile(label, Path.of(""), Format.PARQUET), "", duck);
        String table = duck.newTable();
        sink.attempt(() -> sink.consume(from -> "create table " + table + " as " + from, duck));
        return new Source(
                label, sink.types.isEmpty() ? null : "select * from " + table, sink.written, sink.fields, List.of());
    }

    /** Runs the statements that are made from a query of the rows, in one transaction. */
    static void run(ArrowReader rows, Place place, UnaryOperator<String> statements, Duck duck) throws IOException {
        Sink sink = new Sink(rows, place, "", duck);
        sink.attempt(() -> sink.consume(statements, duck));
    }

    private interface Work {
        void run() throws IOException, SQLException;
    }

    private void attempt(Work work) throws IOException {
        try {
            work.run();
        } catch (SQLException e) {
            if (failure == null) {
                throw unwritable(place, Duck.explain(e), e);
            }
        }
        if (failure != null) {
            throw Failures.rethrown(failure);
        }
    }

    private void writeTo(Path file, Duck duck) throws IOException, SQLException {
        String target = " to " + Duck.literal(file) + " (" + options() + (place.gzip() ? ", compression gzip" : "")
                + ", use_tmp_file false)";
        consume(from -> "copy (" + from + ")" + target, duck);
        if (types.isEmpty() && place.format() == Format.PARQUET) {
            throw withoutFields();
        }
        if (types.isEmpty()) {
            try (OutputStream bytes = Files.newOutputStream(file);
                    OutputStream text = place.gzip() ? new GZIPOutputStream(bytes) : bytes) {
                text.write((place.format() == Format.JSON ? "[]\n" : "").getBytes(StandardCharsets.UTF_8));
            }
        }
    }

    private PystepException withoutFields() {
        return unwritable(place, "there are no fields. Declare some with `returns`", null);
    }

    /** Runs the statement that is made from a query of these rows. */
    private void consume(UnaryOperator<String> statement, Duck duck) throws IOException, SQLException {
        check(fields, place);
        if (!types.isEmpty()) {
            String columns = types.stream().map(this::expression).collect(Collectors.joining(", "));
            duck.consume(this, statement.apply("select " + columns + " from " + Duck.STREAM), () -> failure == null);
        } else if (rows.loadNextBatch()) {
            throw withoutFields();
        }
    }

    /** Refuses fields that the place cannot hold, whatever their values. */
    public static void check(List<Field> fields, Place place) {
        if (place.format() == Format.ARROW) {
            return;
        }
        Names.conflict(fields.stream().map(Field::getName).toList()).ifPresent(why -> {
            throw unwritable(place, why, null);
        });
        for (Field field : fields) {
            Representable.typeProblem(ValueType.of(field), place.format()).ifPresent(why -> refuse(place, field, why));
        }
    }

    private String expression(ValueType type) {
        String name = Duck.identifier(type.field().getName());
        boolean asJson = place.format().isDelimited() && !type.children().isEmpty();
        return asJson ? "to_json(" + name + ") as " + name : name;
    }

    private String options() throws IOException {
        char delimiter =
                Objects.requireNonNullElse(place.options().delimiter(), place.format() == Format.TSV ? '\t' : ',');
        return switch (place.format()) {
            case CSV, TSV -> "format csv, header true, delimiter " + Duck.literal(delimiter);
            case JSONL -> "format json";
            case JSON -> "format json, array true";
            case ARROW, XLSX, TABLE -> throw new IllegalStateException("DuckDB does not write " + place.format());
            case PARQUET ->
                "format parquet" + parquetOptions
                        + ArrowFooter.encode(fields)
                                .map(entry -> ", kv_metadata {" + Duck.literal(ArrowFooter.KEY) + ": "
                                        + Duck.literal(entry) + "}")
                                .orElse("");
        };
    }

    @Override
    protected Schema readSchema() {
        return new Schema(place.format() == Format.PARQUET ? ArrowFooter.stored(fields) : fields);
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        try {
            getVectorSchemaRoot().clear();
            if (failure != null || !rows.loadNextBatch()) {
                return false;
            }
            VectorSchemaRoot batch = rows.getVectorSchemaRoot();
            for (int i = 0; place.format() != Format.PARQUET && i < types.size(); i++) {
                ValueType type = types.get(i);
                Representable.valueProblem(
                                batch.getVector(i), type, place.format().isJson(), written + 1)
                        .ifPresent(why -> refuse(place, type.field(), why));
            }
            written += batch.getRowCount();
            Vectors.share(batch, getVectorSchemaRoot());
            return true;
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
            return false;
        }
    }

    private static void refuse(Place place, Field field, String why) {
        throw unwritable(place, "the field '" + field.getName() + "' " + why, null);
    }

    public static PystepException unwritable(Place place, String why, @Nullable Throwable cause) {
        return new PystepException(PystepException.Code.DATA, "Cannot write " + place.label() + ": " + why, cause);
    }

    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    protected void closeReadSource() {}
}

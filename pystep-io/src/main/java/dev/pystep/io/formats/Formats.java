package dev.pystep.io.formats;

import dev.pystep.io.FieldLimits;
import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.RowStream;
import dev.pystep.io.Rows;
import dev.pystep.io.Scratch;
import dev.pystep.io.Sink;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.arrow.ArrowInput;
import dev.pystep.io.arrow.ArrowSink;
import dev.pystep.io.csv.CsvCheck;
import dev.pystep.io.csv.CsvSink;
import dev.pystep.io.csv.CsvSource;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.json.JsonCheck;
import dev.pystep.io.json.JsonSink;
import dev.pystep.io.json.JsonSource;
import dev.pystep.io.parquet.ParquetSink;
import dev.pystep.io.parquet.ParquetSource;
import dev.pystep.io.sheet.SheetInput;
import dev.pystep.io.sheet.SheetSink;
import dev.pystep.io.storage.InputFile;
import dev.pystep.io.text.MalformedLines;
import dev.pystep.io.text.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** The source and the sink of each format of file. */
public final class Formats {
    private Formats() {}

    /** Looks at the whole of a text file or sheet, so that a bad line is found before any row runs. */
    public static Source open(Place place, InputStream standardInput, MalformedLines malformed, Duck duck) {
        try {
            Scratch scratch = duck.scratch();
            List<InputFile> files = InputFile.of(place, standardInput, scratch);
            return switch (place.format()) {
                case CSV, TSV, XLSX -> openCells(place, files, malformed, scratch);
                case JSON, JSONL -> openJson(place, files, malformed, scratch);
                case PARQUET -> openParquet(place, files);
                case ARROW -> openArrow(files, scratch);
                case TABLE -> throw new IllegalArgumentException("A table is no file");
            };
        } catch (IOException e) {
            throw IoErrors.unreadable(place.label(), e);
        }
    }

    /** The same for an input that has no error output. */
    public static Source open(Place place, InputStream standardInput, Duck duck) throws IOException {
        try (MalformedLines none = new MalformedLines(place, duck.scratch())) {
            return open(place, standardInput, none, duck);
        }
    }

    private static Source openCells(Place place, List<InputFile> files, MalformedLines malformed, Scratch scratch) {
        CsvCheck check = new CsvCheck(place, malformed, scratch);
        for (InputFile file : files) {
            try {
                if (place.format() == Format.XLSX) {
                    SheetInput.add(file, check, scratch);
                } else {
                    check.add(TextFile.of(file, scratch), 0);
                }
            } catch (IOException e) {
                throw IoErrors.unreadable(file.label(), e);
            }
        }
        return check.source();
    }

    private static Source openJson(Place place, List<InputFile> files, MalformedLines malformed, Scratch scratch) {
        Source source = JsonCheck.open(place, files, malformed, scratch);
        List<String> names =
                source.schema().getFields().stream().map(Field::getName).toList();
        place.options().requireKnown(place.label(), names);
        return source;
    }

    private static Source openParquet(Place place, List<InputFile> files) {
        return ParquetSource.open(
                place.label(), files.stream().map(InputFile::path).toList());
    }

    private static Source openArrow(List<InputFile> files, Scratch scratch) {
        List<Source> each = new ArrayList<>();
        for (InputFile file : files) {
            try {
                each.addAll(ArrowInput.open(file.label(), file.path(), scratch.allocator()));
            } catch (IOException e) {
                throw IoErrors.unreadable(file.label(), e);
            }
        }
        return Sources.concatenated(each);
    }

    /**
     * The fields that an output can take from an input by the rows' lineage, without their being decoded. Empty if it has no use for
     * that input's lineage.
     *
     * @param like the input that the output's `like` names
     */
    public static Optional<Set<String>> copyable(Source input, Place output, @Nullable Source like) {
        if (input.lineage().isEmpty()) {
            return Optional.empty();
        }
        if (input instanceof CsvSource csv && output.format().isDelimited()) {
            return Optional.of(CsvSink.copyable(csv, output, asCsv(like)));
        }
        if (input instanceof JsonSource json && output.format().isJson()) {
            return Optional.of(JsonSink.copyable(json));
        }
        if (input instanceof ParquetSource parquet && output.format() == Format.PARQUET) {
            return Optional.of(ParquetSink.copyable(parquet));
        }
        return Optional.empty();
    }

    /** Whether lineage holds the row's own bytes. Else it is a row's number, which serves only for one input's rows in their order. */
    public static boolean hasWholeRecords(Source input) {
        return !(input instanceof ParquetSource);
    }

    private static @Nullable CsvSource asCsv(@Nullable Source like) {
        return like instanceof CsvSource csv ? csv : null;
    }

    /**
     * Writes all the rows to a file, in the form that the place asks for. The caller closes them.
     *
     * @param unchanged asked after the last row. See {@link Sink#finish}
     */
    public static void write(
            RowStream stream,
            Rows rows,
            Supplier<Set<String>> unchanged,
            Place place,
            @Nullable Source like,
            Path file,
            Scratch scratch)
            throws IOException {
        FieldLimits.check(rows.schema().getFields(), place.format(), place.label());
        try (Sink sink =
                switch (place.format()) {
                    case CSV, TSV -> new CsvSink(rows, place, file, asCsv(like));
                    case JSON, JSONL -> new JsonSink(rows, place, file);
                    case PARQUET ->
                        new ParquetSink(rows, file, place.options().written().compression());
                    case ARROW -> new ArrowSink(rows, file, scratch.allocator());
                    case XLSX -> new SheetSink(rows, place, file);
                    case TABLE -> throw new IllegalArgumentException("A table is no file");
                }) {
            for (VectorSchemaRoot batch; (batch = stream.batches().next()) != null; ) {
                sink.write(batch);
            }
            sink.finish(unchanged.get());
        } catch (InterruptedIOException e) {
            throw e;
        } catch (IOException e) {
            throw IoErrors.unwritable(place.label(), IoErrors.explain(e), e);
        }
    }

    /** The same for rows of which nothing is known but their fields. */
    public static void write(RowStream stream, Place place, Path file, Scratch scratch) throws IOException {
        write(stream, Rows.of(place.label(), stream.schema()), Set::of, place, null, file, scratch);
    }
}

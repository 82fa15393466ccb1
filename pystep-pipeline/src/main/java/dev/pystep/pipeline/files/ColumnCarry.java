package dev.pystep.pipeline.files;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.apache.parquet.format.TypeDefinedOrder;
import org.jspecify.annotations.Nullable;

/**
 * From Parquet to Parquet, the columns that a step leaves alone are copied as bytes, which saves most of such a run's
 * time. DuckDB reads the others, and writes the step's results one row group at a time, to stand beside the copies.
 */
public final class ColumnCarry {
    /** Of a row group, since each costs a statement. */
    private static final long FEWEST_ROWS = 20_000;
    /** DuckDB holds a row group in memory, so a larger one is written as several, whose pages are then joined. */
    private static final long MOST_ROWS_AT_ONCE = 131_072;

    private final Path input;
    private final Source source;
    private final List<Field> fields;
    private final Set<String> carried;

    private ColumnCarry(Path input, Source source, List<Field> fields, Set<String> carried) {
        this.input = input;
        this.source = source;
        this.fields = fields;
        this.carried = carried;
    }

    /** Empty where there is nothing to gain. {@code untouched} tells which of the input's fields the step leaves alone. */
    public static Optional<ColumnCarry> plan(
            Place from, Source source, Place to, Function<Schema, Set<String>> untouched, Duck duck)
            throws IOException {
        Path input = from.path();
        boolean parquet = from.format() == Format.PARQUET && to.format() == Format.PARQUET;
        if (!parquet || source.rows() < FEWEST_ROWS || input == null || !Files.isRegularFile(input)) {
            return Optional.empty();
        }
        try (FileChannel file = FileChannel.open(input)) {
            ParquetFooter footer = ParquetFooter.read(file);
            Schema schema = source.schema(duck);
            Set<String> carried = untouched.apply(schema).stream()
                    .filter(name -> isPlain(footer.columns().get(name)))
                    .collect(Collectors.toSet());
            return carried.isEmpty() || !isSuitable(footer.content())
                    ? Optional.empty()
                    : Optional.of(new ColumnCarry(input, source, schema.getFields(), carried));
        }
    }

    private static boolean isSuitable(FileMetaData file) {
        List<RowGroup> groups = file.getRow_groups();
        // Writers older than column orders have faults that readers mend by the writer's name, which a copy loses.
        return file.isSetColumn_orders()
                && file.getNum_rows() >= FEWEST_ROWS * (groups.size() - 1)
                && groups.stream().allMatch(group -> group.getNum_rows() > 0);
    }

    /** Whether DuckDB would write the column with the type that it has, so that the route cannot affect the output. */
    private static boolean isPlain(ParquetFooter.@Nullable Column column) {
        if (column == null || column.elements().size() > 1) {
            return false;
        }
        SchemaElement leaf = column.elements().get(0);
        LogicalType type = leaf.getLogicalType();
        boolean sameType = type == null
                ? leaf.isSetConverted_type()
                        ? leaf.getConverted_type().name().matches("UTF8|U?INT_\\d+|DATE|DECIMAL")
                        : leaf.getType() != Type.INT96 && leaf.getType() != Type.FIXED_LEN_BYTE_ARRAY
                : type.isSetSTRING()
                        || type.isSetINTEGER()
                        || type.isSetDECIMAL()
                        || type.isSetDATE()
                        || (type.isSetTIMESTAMP()
                                && !type.getTIMESTAMP().getUnit().isSetMILLIS());
        return sameType && leaf.getRepetition_type() == FieldRepetitionType.OPTIONAL;
    }

    /** What a step does to a stream of rows. */
    public interface Step {
        ArrowReader apply(ArrowReader input) throws IOException;
    }

    /** Runs the step over the columns that are not carried, and writes its results with those that are. */
    public void write(Step step, Place place, Path file, Duck duck) throws IOException {
        List<Integer> rest = IntStream.range(0, fields.size())
                .filter(at -> !carried.contains(fields.get(at).getName()))
                .boxed()
                .toList();
        try (ArrowReader rows = source.select(rest).read(duck);
                ArrowReader input = new ReadAhead(rows, duck.allocator());
                ArrowReader applied = step.apply(input);
                ArrowReader results = new ReadAhead(applied, duck.allocator())) {
            write(results, place, file, duck);
        }
    }

    private void write(ArrowReader results, Place place, Path file, Duck duck) throws IOException {
        List<Field> output = merged(results.getVectorSchemaRoot().getSchema().getFields());
        Sink.check(output, place);
        try (FileChannel from = FileChannel.open(input);
                FileChannel to = FileChannel.open(file, CREATE_NEW, WRITE);
                RowLimit limited = new RowLimit(results, duck.allocator())) {
            ParquetFooter original = ParquetFooter.read(from);
            FileMetaData footer =
                    new FileMetaData(original.content().getVersion(), null, source.rows(), new ArrayList<>());
            to.write(ByteBuffer.wrap(ParquetFooter.MAGIC));
            for (RowGroup group : original.content().getRow_groups()) {
                Path part = duck.newFile();
                limited.allow(group.getNum_rows());
                boolean atOnce = group.getNum_rows() <= MOST_ROWS_AT_ONCE;
                Sink.write(
                        limited,
                        place,
                        part,
                        atOnce ? ", row_group_size " + 2 * MOST_ROWS_AT_ONCE : ", dictionary_size_limit 0",
                        duck);
                try (FileChannel written = FileChannel.open(part, READ, DELETE_ON_CLOSE)) {
                    append(output, original, ParquetFooter.read(written), footer, to);
                }
            }
            // Asking for more lets the step come to its end, where it can still fail.
            limited.allow(1);
            if (limited.loadNextBatch()) {
                throw new IllegalStateException("A step gave more rows than it got");
            }
            int leaves = footer.getRow_groups().get(0).getColumnsSize();
            footer.setColumn_orders(Collections.nCopies(leaves, ColumnOrder.TYPE_ORDER(new TypeDefinedOrder())));
            ArrowFooter.encode(output)
                    .ifPresent(entry -> footer.addToKey_value_metadata(new KeyValue(ArrowFooter.KEY).setValue(entry)));
            ParquetFooter.write(footer.setCreated_by("pystep"), to);
        }
    }

    /** The input's fields that remain, in their places, and then the new ones. */
    private List<Field> merged(List<Field> results) {
        Map<String, Field> merged = new LinkedHashMap<>();
        fields.forEach(field -> merged.put(field.getName(), carried.contains(field.getName()) ? field : null));
        results.forEach(field -> merged.put(field.getName(), field));
        return merged.values().stream().filter(Objects::nonNull).toList();
    }

    private void append(
            List<Field> output, ParquetFooter original, ParquetFooter part, FileMetaData footer, FileChannel to)
            throws IOException {
        int group = footer.getRow_groupsSize();
        long rows = original.content().getRow_groups().get(group).getNum_rows();
        if (part.content().getNum_rows() != rows) {
            throw new IllegalStateException("A step's results do not line up with the input's row group " + group);
        }
        List<SchemaElement> schema =
                new ArrayList<>(List.of(new SchemaElement("schema").setNum_children(output.size())));
        List<ColumnChunk> chunks = new ArrayList<>();
        for (Field field : output) {
            boolean isCarried = carried.contains(field.getName());
            ParquetFooter holder = isCarried ? original : part;
            ParquetFooter.Column column =
                    Objects.requireNonNull(holder.columns().get(field.getName()));
            List<RowGroup> groups = holder.content().getRow_groups();
            schema.addAll(column.elements());
            chunks.addAll(holder.copy(column, isCarried ? groups.subList(group, group + 1) : groups, to));
        }
        long bytes = chunks.stream()
                .mapToLong(chunk -> chunk.getMeta_data().getTotal_uncompressed_size())
                .sum();
        footer.setSchema(schema).addToRow_groups(new RowGroup(chunks, bytes, rows));
    }
}

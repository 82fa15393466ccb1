package dev.pystep.internal.engine;

import dev.pystep.FieldTypes;
import dev.pystep.spi.columns.Interleave;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Json;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** A step's output fields, and how a worker's results and the input's own columns join to fill them. */
final class Output {
    /**
     * @param position the place of the input's field of the same name, or -1
     * @param retyped whether that field is of another type, so that the worker must convert even what is kept
     */
    record Column(ValueType type, int position, boolean retyped) {}

    private final List<Column> columns;
    private final List<Column> lineage;
    private final int visible;
    private final Schema schema;
    private final BitSet changed = new BitSet();
    private @Nullable ByteBuffer description;

    /**
     * The fields are the given ones, the error column if there is one, and the lineage.
     *
     * @param fromWorker whether the worker gives the lineage as further columns. Else it is copied from each result's source row
     */
    Output(List<Column> columns, @Nullable String errorColumn, List<Column> lineage, boolean fromWorker) {
        this.columns =
                fromWorker ? Stream.concat(columns.stream(), lineage.stream()).toList() : columns;
        this.lineage = lineage;
        visible = columns.size();
        List<Field> fields = new ArrayList<>();
        columns.forEach(column -> fields.add(column.type.field()));
        Stream.ofNullable(errorColumn).forEach(name -> fields.add(FieldTypes.field(name, "string")));
        lineage.forEach(column -> fields.add(column.type.field()));
        schema = new Schema(fields);
    }

    /** Those that a worker gives. */
    List<Column> columns() {
        return columns;
    }

    /** The column of the schema's field at this place; null for the error column. */
    @Nullable
    Column columnAt(int field) {
        int inLineage = field - (schema.getFields().size() - lineage.size());
        return field < visible ? columns.get(field) : inLineage >= 0 ? lineage.get(inLineage) : null;
    }

    /** The fields that have so far had only their source rows' own values. */
    Set<String> unchanged() {
        return IntStream.range(0, visible)
                .filter(field -> !changed.get(field) && columns.get(field).position >= 0 && !columns.get(field).retyped)
                .mapToObj(field -> schema.getFields().get(field).getName())
                .collect(Collectors.toSet());
    }

    Schema schema() {
        return schema;
    }

    List<Map<String, Object>> describe() {
        return columns.stream()
                .map(column -> {
                    Map<String, Object> field = column.type.describe();
                    field.put("retyped", column.retyped);
                    return field;
                })
                .toList();
    }

    /** The same as a part of a message. */
    ByteBuffer description() {
        if (description == null) {
            description = Json.part(describe());
        }
        return description;
    }

    /** The places of the input's fields that change their type, in the input's order. */
    List<Integer> retyped() {
        return columns.stream()
                .filter(Column::retyped)
                .map(Column::position)
                .sorted()
                .toList();
    }

    /** A new batch. What the script left alone comes from the input, and never went through Python. */
    VectorSchemaRoot join(Piece piece, VectorSchemaRoot input, BufferAllocator allocator) {
        Iterator<ByteBuffer> parts = piece.columnParts();
        RowSelection sources = piece.sourceRows();
        return Vectors.build(schema, piece.results(), allocator, (i, target) -> {
            Column column = columnAt(i);
            if (column == null || piece.results() == 0) {
                Vectors.fillWithNulls(target, piece.results());
            } else if (i < visible) {
                changed.set(i, changed.get(i) || !piece.isUnchanged(i));
                fill(piece, sources, parts, i, input, target);
            } else if (columns.size() > visible) {
                fill(piece, sources, parts, visible + lineage.indexOf(column), input, target);
            } else {
                Interleave.copy(List.of(own(column, input)), sources, target);
            }
        });
    }

    /** Fills one field, from the next of the piece's parts and from the input's field of its name. */
    private void fill(
            Piece piece,
            RowSelection sources,
            Iterator<ByteBuffer> parts,
            int field,
            VectorSchemaRoot input,
            FieldVector target) {
        Column column = columns.get(field);
        try {
            switch (piece.origin(field)) {
                case NEW ->
                    VectorReader.read(
                            parts, column.type, piece.results(), piece.message().size(), target);
                case KEPT -> Interleave.copy(List.of(own(column, input)), sources, target);
                case MIXED -> mix(piece, parts, column, own(column, input), target);
            }
        } catch (IndexOutOfBoundsException | NoSuchElementException | ArithmeticException e) {
            throw VectorReader.malformed();
        }
    }

    private static FieldVector own(Column column, VectorSchemaRoot input) {
        if (column.position < 0 || column.retyped || input.getRowCount() == 0) {
            throw VectorReader.malformed();
        }
        return input.getVector(column.position);
    }

    private static void mix(
            Piece piece, Iterator<ByteBuffer> parts, Column column, FieldVector input, FieldVector target) {
        ByteBuffer kept = parts.next();
        int[] sources = piece.sourceRows().places();
        RowSelection runs = new RowSelection();
        for (int result = 0; result < sources.length; result++) {
            boolean isKept = Parts.bit(kept, result);
            runs.add(isKept ? 0 : 1, isKept ? sources[result] : result, 1);
        }
        try (FieldVector changed = column.type.field().createVector(target.getAllocator())) {
            VectorReader.read(
                    parts, column.type, piece.results(), piece.message().size(), changed);
            Interleave.copy(List.of(input, changed), runs, target);
        }
    }
}

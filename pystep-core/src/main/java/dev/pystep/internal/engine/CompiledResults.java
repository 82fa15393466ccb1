package dev.pystep.internal.engine;

import dev.pystep.FieldTypes;
import dev.pystep.Mode;
import dev.pystep.internal.compiler.Program;
import dev.pystep.internal.compiler.Refusal;
import dev.pystep.internal.compiler.runtime.ColumnSink;
import dev.pystep.internal.compiler.runtime.Kernel;
import dev.pystep.spi.columns.Interleave;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.columns.VectorWriter;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** The results of one pass of a compiled script, and the pieces that they make: alone, or woven with a worker's. */
final class CompiledResults {
    private final Output output;
    private final boolean isOneForOne;
    /** By their places in the output, all the fields that are not the input's own. */
    private final Map<Integer, ColumnSink> columns = new TreeMap<>();

    private final List<ColumnSink> sinks = new ArrayList<>();
    private final ByteBuffer origins;

    /** The values of each column that has some; any other has only nulls. */
    private final Map<ColumnSink, List<ByteBuffer>> values = new HashMap<>();

    private int[] sources = {};
    private int count;
    /** The first result that is in no piece yet. */
    private int next;

    CompiledResults(Program program, Output output, StepPlan plan) {
        this.output = output;
        isOneForOne = plan.spec().mode() != Mode.ROWS && !plan.spec().options().containsKey("active");
        List<String> names = output.columns().stream()
                .map(column -> column.type().field().getName())
                .toList();
        origins = ByteBuffer.allocate(names.size());
        for (int i = 0; i < names.size(); i++) {
            Output.Column column = output.columns().get(i);
            boolean isOwn = program.passesInput()
                    && column.position() >= 0
                    && !program.outputs().contains(names.get(i));
            if (column.retyped() && (isOwn || plan.spec().errors().column() != null)) {
                throw new Refusal("the field '" + names.get(i) + "' changes its type");
            }
            if (!isOwn && !ColumnSink.takes(column.type())) {
                throw new Refusal("the field '" + names.get(i) + "' is of type "
                        + column.type().name());
            }
            if (!isOwn) {
                columns.put(i, new ColumnSink(column.type()));
            }
            origins.put(i, (byte) (isOwn ? 'k' : 'n'));
        }
        for (String name : program.outputs()) {
            // No result had this key when the fields were inferred.
            sinks.add(columns.getOrDefault(
                    names.indexOf(name), new ColumnSink(ValueType.of(FieldTypes.field(name, "string")))));
        }
    }

    List<ColumnSink> sinks() {
        return sinks;
    }

    void take(Kernel kernel) {
        sources = kernel.sources();
        count = kernel.results();
        sinks.forEach(column -> values.put(column, column.parts(count)));
    }

    /** Takes the results of a first pass, if they are of the types that have been inferred since. */
    boolean takeIfAlike(KeptResults kept) {
        Map<ColumnSink, List<ByteBuffer>> taken = new HashMap<>();
        for (int field = 0; field < sinks.size(); field++) {
            KeptResults.Values own = kept.fields().get(field);
            if (own.type().equals(sinks.get(field).type().name())) {
                taken.put(sinks.get(field), own.parts());
            } else if (!own.type().isEmpty()) {
                return false;
            }
        }
        values.putAll(taken);
        sources = kept.sources();
        count = sources.length;
        return true;
    }

    private List<ByteBuffer> partsOf(ColumnSink column) {
        return values.computeIfAbsent(column, unused -> {
            column.reserve(count);
            IntStream.range(0, count).forEach(column::putNull);
            return column.parts(count);
        });
    }

    /** For rows of which none fell back. */
    Piece alone(int start, int end, boolean last) {
        return woven(start, end, last, null, new Fallbacks(new int[0], end));
    }

    /** For rows of which some have their results in the worker's piece. */
    Piece woven(int start, int end, boolean last, @Nullable Piece piece, Fallbacks some) {
        List<Failure> failures = piece == null ? List.of() : some.failuresOf(piece);
        boolean areAllOurs =
                (piece == null || piece.results() == 0) && next == 0 && (count == 0 || sources[count - 1] < end);
        if (!areAllOurs) {
            return mixed(start, end, last, piece, some, failures);
        }
        // Without source rows, a piece has one result for each row that did not fail.
        boolean isAligned = isOneForOne
                && count
                        == end
                                - start
                                - failures.stream().mapToInt(Failure::rows).sum();
        List<ByteBuffer> parts = new ArrayList<>(List.of(isAligned ? Parts.EMPTY : Parts.of(sources, count), origins));
        columns.values().forEach(column -> parts.addAll(partsOf(column)));
        next = count;
        return Piece.ofResults(start, end, count, last, piece, failures, parts);
    }

    private Piece mixed(
            int start, int end, boolean last, @Nullable Piece piece, Fallbacks some, List<Failure> failures) {
        int[] theirs = piece == null ? new int[0] : piece.sourceRows().places();
        RowSelection order = new RowSelection();
        int[] places = new int[theirs.length];
        IntStream.Builder rows = IntStream.builder();
        for (int at = 0; at <= theirs.length; at++) {
            int before = at < theirs.length ? some.rowAt(theirs[at]) : end;
            for (; next < count && sources[next] < before; next++) {
                order.add(0, next, 1);
                rows.add(sources[next]);
            }
            if (at < theirs.length) {
                places[at] = order.rows();
                order.add(1, at, 1);
                rows.add(before);
            }
        }
        ByteBuffer mixed = ByteBuffer.wrap(origins.array().clone());
        List<ByteBuffer> parts = new ArrayList<>(List.of(Parts.of(rows.build().toArray(), order.rows()), mixed));
        Iterator<ByteBuffer> given = piece == null ? Collections.emptyIterator() : piece.columnParts();
        for (int i = 0; i < output.columns().size() && order.rows() > 0; i++) {
            ValueType type = output.columns().get(i).type();
            if (!columns.containsKey(i)
                    && (piece == null || theirs.length == 0 || piece.origin(i) == Piece.Origin.KEPT)) {
                continue;
            }
            try (BufferAllocator allocator = new RootAllocator();
                    FieldVector ours = type.field().createVector(allocator);
                    FieldVector others = type.field().createVector(allocator);
                    FieldVector both = type.field().createVector(allocator)) {
                BitSet kept = piece == null || theirs.length == 0 ? new BitSet() : read(piece, given, i, others);
                ColumnSink computed = columns.get(i);
                if (computed == null) {
                    continue;
                }
                if (!kept.isEmpty()) {
                    BitSet bits = new BitSet();
                    kept.get(0, places.length).stream().forEach(at -> bits.set(places[at]));
                    parts.add(Parts.bitmap(order.rows(), bits::get));
                    mixed.put(i, (byte) 'm');
                }
                VectorReader.read(partsOf(computed).iterator(), type, count, Integer.MAX_VALUE, ours);
                Interleave.copy(List.of(ours, others), order, both);
                VectorWriter.write(both, type, true, parts);
            }
        }
        parts.replaceAll(part -> part.duplicate().order(ByteOrder.LITTLE_ENDIAN));
        return Piece.ofResults(start, end, order.rows(), last, piece, failures, parts);
    }

    /** Reads the worker's values of one field, and gives the results that keep the input's value instead. */
    private BitSet read(Piece piece, Iterator<ByteBuffer> parts, int field, FieldVector values) {
        BitSet kept = piece.origin(field) == Piece.Origin.MIXED ? BitSet.valueOf(parts.next()) : new BitSet();
        if (piece.origin(field) == Piece.Origin.KEPT) {
            kept.set(0, piece.results());
            Vectors.fillWithNulls(values, piece.results());
        } else {
            VectorReader.read(
                    parts,
                    output.columns().get(field).type(),
                    piece.results(),
                    piece.message().size(),
                    values);
        }
        return kept;
    }
}

package dev.pystep.internal.engine;

import dev.pystep.PystepException;
import dev.pystep.StepListener;
import dev.pystep.spi.ErrorFields;
import dev.pystep.spi.columns.Interleave;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.columns.Vectors;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Makes batches of failed rows, from the input's own columns. */
final class FailedRows {
    private final StepPlan plan;
    private final BufferAllocator allocator;
    private final StepListener listener;
    private final Schema schema;

    /** How many of the input's fields come first. */
    private final int inputs;

    FailedRows(StepPlan plan, BufferAllocator allocator, StepListener listener) {
        this.plan = plan;
        this.allocator = allocator;
        this.listener = listener;
        schema = ErrorFields.schemaOf(plan.schema().getFields());
        inputs = schema.getFields().size()
                - ErrorFields.ADDED.size()
                - plan.lineage().size();
    }

    /** Tells the host the fields of the error output. */
    void announce() {
        ErrorFields.clash(schema).ifPresent(name -> {
            throw PystepException.invalid("Step '" + plan.spec().name() + "' cannot add '" + name
                    + "' to its failed rows, since its input has such a field: drop or rename that in a step before");
        });
        try (VectorSchemaRoot none = VectorSchemaRoot.create(schema, allocator)) {
            listener.failed(plan.spec().name(), none);
        }
    }

    /** Hands the piece's failed rows to the host. */
    void divert(Piece piece, Slice slice) {
        RowSelection rows = new RowSelection();
        piece.failures().forEach(failure -> rows.add(0, failure.start(), failure.rows()));
        try (VectorSchemaRoot batch = Vectors.build(schema, rows.rows(), allocator, (i, target) -> {
            switch (i - inputs) {
                case 0 ->
                    fill(
                            target,
                            Arrays.stream(rows.places())
                                    .mapToLong(slice::numberOf)
                                    .mapToObj(number -> number > 0 ? Long.valueOf(number) : null)
                                    .toList());
                case 1 -> fill(target, eachRow(piece, Failure::type));
                case 2 -> fill(target, eachRow(piece, failure -> listener.redact(failure.message())));
                case 3 ->
                    fill(target, eachRow(piece, failure -> failure.line() > 0 ? Long.valueOf(failure.line()) : null));
                default -> Interleave.copy(List.of(slice.rows().getVector(target.getName())), rows, target);
            }
        })) {
            listener.failed(plan.spec().name(), batch);
        }
    }

    /** The results with the piece's failed rows among them, each in its place. Closes the results. */
    VectorSchemaRoot merge(VectorSchemaRoot results, Output output, Piece piece, Slice slice) {
        int[] sources = piece.sourceRows().places();
        // Results, and failed rows by their place in the slice, in the piece, and among the failed.
        List<RowSelection> orders = List.of(new RowSelection(), new RowSelection(), new RowSelection());
        int result = 0;
        int failed = 0;
        for (Failure failure : piece.failures()) {
            int from = result;
            while (result < sources.length && sources[result] < failure.start()) {
                result++;
            }
            int[] places = {failure.start(), failure.start() - piece.start(), failed};
            for (int i = 0; i < places.length; i++) {
                orders.get(i).add(0, from, result - from).add(1, places[i], failure.rows());
            }
            failed += failure.rows();
        }
        for (RowSelection order : orders) {
            order.add(0, result, sources.length - result);
        }
        Iterator<ByteBuffer> retyped = piece.lastParts(output.columns().stream()
                .filter(Output.Column::retyped)
                .mapToInt(column -> column.type().partCount())
                .sum());
        try (results) {
            return Vectors.build(output.schema(), orders.get(0).rows(), allocator, (i, target) -> {
                Output.Column column = output.columnAt(i);
                try (FieldVector made = target.getField().createVector(allocator)) {
                    FieldVector other = made;
                    int order = 2;
                    if (column == null) {
                        fill(
                                made,
                                eachRow(piece, failure -> failure.type() + ": " + listener.redact(failure.message())));
                    } else if (column.retyped()) {
                        VectorReader.read(
                                retyped,
                                column.type(),
                                piece.end() - piece.start(),
                                piece.message().size(),
                                made);
                        order = 1;
                    } else if (column.position() >= 0) {
                        other = slice.rows().getVector(column.position());
                        order = 0;
                    } else {
                        Vectors.fillWithNulls(made, piece.failedRows());
                    }
                    Interleave.copy(List.of(results.getVector(i), other), orders.get(order), target);
                }
            });
        }
    }

    private static List<@Nullable Object> eachRow(Piece piece, Function<Failure, @Nullable Object> value) {
        List<@Nullable Object> values = new ArrayList<>();
        piece.failures().forEach(failure -> values.addAll(Collections.nCopies(failure.rows(), value.apply(failure))));
        return values;
    }

    /** With longs or text. */
    private static void fill(FieldVector target, List<?> values) {
        target.setInitialCapacity(values.size());
        target.allocateNew();
        for (int at = 0; at < values.size(); at++) {
            if (values.get(at) instanceof Long number) {
                ((BigIntVector) target).set(at, number);
            } else if (values.get(at) instanceof String text) {
                ((VariableWidthFieldVector) target).setSafe(at, text.getBytes(StandardCharsets.UTF_8));
            }
        }
        target.setValueCount(values.size());
    }
}

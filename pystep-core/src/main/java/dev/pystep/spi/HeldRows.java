package dev.pystep.spi;

import dev.pystep.PythonStep;
import dev.pystep.StepRun;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Lineage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * A host's own rows, kept by number while they go through a step. The host converts only the fields that the step reads. Where a result
 * or a failed row has a {@linkplain Lineage#standIn stand-in}, the host takes the value from the source row.
 *
 * @param <R> the host's type of row
 */
public final class HeldRows<R> {
    private static final Field NUMBER = Lineage.field("pystep:held_row", new ArrowType.Int(64, true));

    private final Schema schema;
    private final boolean isActive;
    private final List<R> rows = new ArrayList<>();
    private long released;

    /** The schema is one that {@link #schemaFor} has given. */
    public HeldRows(Schema schema) {
        this.schema = schema;
        isActive = schema.getFields().contains(NUMBER);
    }

    /**
     * The schema to start the run with: a stand-in for each field that the step does not read, and then the row's number.
     *
     * @param convert gives the Arrow field for a name, and is not called for stand-ins
     */
    public static Schema schemaFor(PythonStep step, FieldUse use, List<String> names, Function<String, Field> convert) {
        // The engine keeps a large partition on disk, and its rows must not wait in memory meanwhile.
        boolean mayHold = step.partitionBy().isEmpty();
        List<Field> fields = new ArrayList<>();
        names.forEach(name -> fields.add(mayHold && !use.reads(name) ? Lineage.standIn(name) : convert.apply(name)));
        if (fields.stream().anyMatch(Lineage::isStandIn)) {
            fields.add(NUMBER);
        }
        return new Schema(fields);
    }

    /** Whether the field has values of the data, as stand-ins and lineage fields do not. */
    public static boolean isConverted(Field field) {
        return !Lineage.isStandIn(field) && !Lineage.is(field);
    }

    /** The vectors of such fields. Only the schema tells a stand-in, since Arrow's vector of nulls forgets its field's metadata. */
    public static List<FieldVector> convertedVectors(VectorSchemaRoot batch) {
        return batch.getSchema().getFields().stream()
                .filter(HeldRows::isConverted)
                .map(field -> batch.getVector(field.getName()))
                .toList();
    }

    /** False if the step reads every field, so that no row is kept. */
    public boolean isActive() {
        return isActive;
    }

    /** The fields that the host must convert. */
    public Schema converted() {
        return new Schema(
                schema.getFields().stream().filter(HeldRows::isConverted).toList());
    }

    /** Keeps the rows, and makes the batch to push from their {@link #converted} fields. The caller closes both batches. */
    public VectorSchemaRoot add(List<R> next, VectorSchemaRoot converted, BufferAllocator allocator) {
        long first = released + rows.size();
        int count = converted.getRowCount();
        if (isActive) {
            rows.addAll(next);
        }
        return Vectors.build(schema, count, allocator, (i, target) -> {
            Field field = schema.getFields().get(i);
            if (isConverted(field)) {
                Vectors.share(converted.getVector(field.getName()), target);
                return;
            }
            if (target instanceof BigIntVector numbers) {
                numbers.allocateNew(count);
                numbers.getValidityBuffer().setOne(0L, (count + 7L) / 8);
                ByteBuffer values = Vectors.view(numbers.getDataBuffer());
                for (int row = 0; row < count; row++) {
                    values.putLong(Long.BYTES * row, first + row);
                }
            }
            target.setValueCount(count);
        });
    }

    /** The source row of each of these results or failed rows; empty if no row is kept. */
    public List<R> sourcesOf(VectorSchemaRoot batch) {
        List<R> sources = new ArrayList<>(isActive ? batch.getRowCount() : 0);
        if (isActive) {
            ByteBuffer numbers = Vectors.view(batch.getVector(NUMBER.getName()).getDataBuffer());
            for (int row = 0; row < batch.getRowCount(); row++) {
                sources.add(rows.get(Math.toIntExact(numbers.getLong(Long.BYTES * row) - released)));
            }
        }
        return sources;
    }

    /**
     * Lets go of the rows that the run has answered, whether or not they had results, and returns them. Call it when {@code poll} has
     * given null, and the sources of all results and failed rows so far have been taken.
     */
    public List<R> release(StepRun run) {
        // The last row that the run counts may be in a call that has more results to give.
        long answered = isActive ? run.stats().rowsIn() - 1 : 0;
        List<R> done = rows.subList(0, (int) Math.max(0, answered - released));
        List<R> gone = List.copyOf(done);
        done.clear();
        released += gone.size();
        return gone;
    }
}

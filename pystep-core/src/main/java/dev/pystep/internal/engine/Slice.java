package dev.pystep.internal.engine;

import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.VectorWriter;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Consecutive input rows with all their fields, held while a worker has some of those fields.
 *
 * @param firstRow the place of the first in the input, from 1; 0 if rows have no numbers
 * @param ends the row after the last of each batch or partition that the script sees end here
 * @param continues whether the first row's partition began in the slice before
 * @param open whether the last row's partition goes on in the next slice
 */
record Slice(VectorSchemaRoot rows, long firstRow, List<Integer> ends, boolean continues, boolean open)
        implements AutoCloseable {
    Slice(VectorSchemaRoot rows, long firstRow) {
        this(rows, firstRow, List.of(), false, false);
    }

    /** The row count and the ends, the leading parts, and then the columns at these places. */
    List<ByteBuffer> parts(List<ByteBuffer> leading, List<Integer> positions, List<ValueType> types, boolean asArrow) {
        ByteBuffer shape = Parts.allocate(Integer.BYTES * (1 + ends.size())).putInt(rows.getRowCount());
        ends.forEach(shape::putInt);
        List<ByteBuffer> parts = new ArrayList<>(List.of(shape.rewind()));
        parts.addAll(leading);
        positions.forEach(at -> VectorWriter.write(rows.getVector(at), types.get(at), asArrow, parts));
        return parts;
    }

    /** The number by which a user knows one of these rows, which a sort does not change; 0 if there is no such row. */
    long numberOf(int row) {
        if (row < 0 || row >= rows.getRowCount() || firstRow == 0) {
            return 0;
        }
        List<FieldVector> vectors = rows.getFieldVectors();
        boolean numbered = !vectors.isEmpty()
                && Fields.isRowNumber(vectors.get(vectors.size() - 1).getField());
        return numbered ? ((BigIntVector) vectors.get(vectors.size() - 1)).get(row) : firstRow + row;
    }

    @Override
    public void close() {
        rows.close();
    }
}

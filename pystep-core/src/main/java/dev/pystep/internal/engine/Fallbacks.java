package dev.pystep.internal.engine;

import dev.pystep.spi.columns.Interleave;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.columns.VectorWriter;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;

/** Those rows of a batch that go to a worker after all, as a batch of their own. */
final class Fallbacks {
    private final int[] rows;
    private final int end;

    /** They are among the rows up to {@code end}. */
    Fallbacks(int[] rows, int end) {
        this.rows = rows;
        this.end = end;
    }

    int count() {
        return rows.length;
    }

    /** The large batch's row for one of the small one's, or for its end. */
    int rowAt(int place) {
        return place < rows.length ? rows[place] : end;
    }

    List<Failure> failuresOf(Piece piece) {
        return piece.failures().stream()
                .map(failure -> failure.over(rowAt(failure.start()), rowAt(failure.start()) + failure.rows()))
                .toList();
    }

    /** Adds the parts of these rows of a field, from its parts for so many. */
    void select(ValueType type, List<ByteBuffer> all, int count, List<ByteBuffer> parts) {
        RowSelection runs = RowSelection.of(rows);
        try (BufferAllocator allocator = new RootAllocator();
                FieldVector whole = type.field().createVector(allocator);
                FieldVector chosen = type.field().createVector(allocator)) {
            VectorReader.read(
                    all.stream()
                            .map(part -> part.duplicate().order(ByteOrder.LITTLE_ENDIAN))
                            .iterator(),
                    type,
                    count,
                    Integer.MAX_VALUE,
                    whole);
            Interleave.copy(List.of(whole), runs, chosen);
            VectorWriter.write(chosen, type, false, parts);
        }
    }
}

package dev.pystep.io.text;

import dev.pystep.internal.columns.Parts;
import dev.pystep.internal.columns.VectorReader;
import dev.pystep.internal.types.ValueType;
import dev.pystep.spi.Lineage;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** Gathers the lineage of rows that are read from text: a number for where they come from, and each record as it was written. */
public final class RecordLineage {
    public static final List<Field> FIELDS = List.of(
            Lineage.field("pystep file", new ArrowType.Int(32, true)),
            Lineage.field("pystep record", ArrowType.Binary.INSTANCE));

    private static final AtomicInteger IDS = new AtomicInteger();

    private final int id;
    private final ColumnBuilder records;

    /** It starts with room for so many records, of so many bytes in all. */
    public RecordLineage(int id, int capacity, int bytes) {
        this.id = id;
        records = new ColumnBuilder(CellType.of(FIELDS.get(1)), capacity);
        records.reserveText(bytes);
    }

    /** Tells one file or source from all others in the process. */
    public static int newId() {
        return IDS.incrementAndGet();
    }

    public void add(byte[] bytes, int from, int to) {
        records.add(bytes, from, to);
    }

    /** For a row that has no record. */
    public void addNull() {
        records.addNull();
    }

    /** Fills the vector of one of the {@link #FIELDS}, for the rows that were added since the last time. */
    public void moveTo(int field, int rows, FieldVector target) {
        if (field == 1) {
            records.moveTo(target);
            return;
        }
        int[] ids = new int[rows];
        Arrays.fill(ids, id);
        ByteBuffer values = Parts.allocate(Integer.BYTES * rows);
        values.asIntBuffer().put(ids);
        VectorReader.read(List.of(Parts.EMPTY, values).iterator(), ValueType.of(target.getField()), rows, rows, target);
    }
}

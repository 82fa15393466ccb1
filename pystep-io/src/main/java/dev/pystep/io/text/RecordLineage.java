package dev.pystep.io.text;

import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.types.Lineage;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** The lineage of rows that are read from text: a number for where they come from, and each record as it was written. */
public final class RecordLineage {
    public static final List<Field> FIELDS = List.of(
            Lineage.field("pystep file", new ArrowType.Int(32, true)),
            Lineage.field("pystep record", ArrowType.Binary.INSTANCE));

    private static final AtomicInteger IDS = new AtomicInteger();

    private RecordLineage() {}

    /** Tells one file or source from all others in the process. */
    public static int newId() {
        return IDS.incrementAndGet();
    }

    /** Fills the vector of the first field. */
    public static void fillIds(int id, int rows, FieldVector target) {
        int[] ids = new int[rows];
        Arrays.fill(ids, id);
        ByteBuffer values = Parts.of(ids, rows);
        VectorReader.read(List.of(Parts.EMPTY, values).iterator(), ValueType.of(target.getField()), rows, rows, target);
    }
}

package dev.pystep.io;

import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Rows whose fields are settled, and that can be read any number of times: an input, or the stored results of a step. */
public interface Source {
    /** What messages call it. */
    String label();

    Schema schema();

    long rows();

    /** Its pieces, in the order of their rows. */
    List<Split> splits();

    /**
     * The hidden fields by which a sink of the same format finds each row in this source again. A split gives them if its {@link
     * Projection} asks for them, and steps pass them on to each row's results.
     */
    default List<Field> lineage() {
        return List.of();
    }

    /** What a user should be told about how it is read. */
    default List<String> notes() {
        return List.of();
    }
}

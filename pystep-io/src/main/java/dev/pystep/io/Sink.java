package dev.pystep.io;

import java.io.Closeable;
import java.io.IOException;
import java.util.Set;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Writes the rows of one output. One thread calls it, and it may encode on all cores. Closing it frees what it holds. */
public interface Sink extends Closeable {
    /**
     * Takes over a batch, and closes it in time. The batch has a vector for each field of the {@link Rows}, and then their lineage
     * fields.
     */
    void write(VectorSchemaRoot batch) throws IOException;

    /**
     * Completes the output.
     *
     * @param unchanged the fields whose every value has turned out to be its source row's own. These include the untouched ones
     */
    void finish(Set<String> unchanged) throws IOException;
}

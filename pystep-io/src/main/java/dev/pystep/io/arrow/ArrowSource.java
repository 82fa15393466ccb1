package dev.pystep.io.arrow;

import dev.pystep.io.Source;
import dev.pystep.io.Split;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * One Arrow file or stream.
 *
 * @param schema the fields as steps get them, without dictionaries, views and floats of 16 bits
 * @param stored the same fields as an output should have them if they are unchanged
 * @param opener reads the file from its start, which gives its dictionaries
 */
record ArrowSource(String label, Schema schema, long rows, List<Split> splits, List<Field> stored, Opener opener)
        implements Source {
    interface Opener {
        ArrowReader open(BufferAllocator allocator) throws IOException;
    }
}

package dev.pystep.io;

import java.io.IOException;
import org.apache.arrow.memory.BufferAllocator;

/** A piece of a source that one thread reads alone: a row group, a run of whole lines, or a file. */
public interface Split {
    /** Each batch has the projection's fields, and then the source's lineage fields if the projection asks for them. */
    Batches read(Projection projection, BufferAllocator allocator) throws IOException;
}

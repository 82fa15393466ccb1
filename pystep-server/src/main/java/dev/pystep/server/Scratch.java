package dev.pystep.server;

import dev.pystep.internal.TempFolder;
import dev.pystep.pipeline.files.Duck;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** What one call works in. DuckDB starts only if it has to sort. */
record Scratch(TempFolder folder, BufferAllocator allocator, Duck duck) implements AutoCloseable {
    static Scratch create() {
        TempFolder folder = TempFolder.create();
        BufferAllocator allocator = new RootAllocator();
        return new Scratch(folder, allocator, new Duck(folder, allocator));
    }

    @Override
    public void close() {
        try (folder;
                allocator) {
            duck.close();
        }
    }
}

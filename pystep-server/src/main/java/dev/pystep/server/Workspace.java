package dev.pystep.server;

import dev.pystep.io.Scratch;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.spi.util.TempFolder;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** What one call works in. DuckDB starts only if it has to sort. */
record Workspace(TempFolder folder, BufferAllocator allocator, Duck duck) implements AutoCloseable {
    static Workspace create() {
        TempFolder folder = TempFolder.create();
        BufferAllocator allocator = new RootAllocator();
        return new Workspace(folder, allocator, new Duck(new Scratch(folder, allocator)));
    }

    Scratch scratch() {
        return duck.scratch();
    }

    @Override
    public void close() {
        try (folder;
                allocator) {
            duck.close();
        }
    }
}

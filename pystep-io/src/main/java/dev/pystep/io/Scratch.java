package dev.pystep.io;

import dev.pystep.PystepException;
import dev.pystep.spi.util.TempFolder;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.memory.BufferAllocator;

/** The temporary files and the memory of one piece of work, and the means to cancel it. Any thread may use it. */
public final class Scratch {
    private final TempFolder folder;
    private final BufferAllocator allocator;
    private final Queries queries;
    private final AtomicInteger files = new AtomicInteger();

    /** The folder and the allocator must outlive this. */
    public Scratch(TempFolder folder, BufferAllocator allocator, Queries queries) {
        this.folder = folder;
        this.allocator = allocator;
        this.queries = queries;
    }

    public Scratch(TempFolder folder, BufferAllocator allocator) {
        this(folder, allocator, new Queries());
    }

    /** A path for a file that lasts until the work ends. */
    public Path newFile() {
        return folder.path().resolve("file-" + files.incrementAndGet());
    }

    public BufferAllocator allocator() {
        return allocator;
    }

    public Queries queries() {
        return queries;
    }

    /** Throws if the work was cancelled. */
    public void requireGoingOn() {
        if (queries.isCancelled()) {
            throw PystepException.cancelled();
        }
    }
}

package dev.pystep.io.storage;

import java.io.IOException;
import java.nio.file.Path;

/** One output on its way to its target. {@link Staging} takes all the outputs of a run through these steps together. */
interface StagedOutput extends AutoCloseable {
    /** The local file that the content is written to. */
    Path file();

    /** Does all that is slow or likely to fail, and leaves the target as it is. */
    void prepare() throws IOException;

    /** Puts the content in the target's place. */
    void commit() throws IOException;

    /** Whether {@link #undo} can take a commit back. */
    boolean canUndo();

    /**
     * Restores the target after a commit, also after one that failed halfway. If it cannot, the exception says where
     * the old content is, and {@link #close} leaves that alone.
     */
    void undo() throws IOException;

    /** Removes what was staged. Another thread may call this during {@link #prepare}. */
    @Override
    void close();
}

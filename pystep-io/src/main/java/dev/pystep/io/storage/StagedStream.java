package dev.pystep.io.storage;

import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** An output to standard output, a descriptor, a pipe or a device. It waits in the temporary folder until the commit. */
final class StagedStream implements StagedOutput {
    interface Receiver {
        void accept(Path file) throws IOException;
    }

    private final TempFolder folder = TempFolder.create();
    private final Receiver receiver;

    StagedStream(Receiver receiver) {
        this.receiver = receiver;
    }

    static StagedStream to(Path path) {
        return new StagedStream(file -> {
            try (OutputStream stream = Descriptors.open(path)) {
                Files.copy(file, stream);
            } catch (IOException e) {
                throw "Broken pipe".equals(e.getMessage()) && Descriptors.isStandardOutput(path)
                        ? new Descriptors.OutputClosed(e)
                        : e;
            }
        });
    }

    @Override
    public Path file() {
        return folder.path().resolve("output");
    }

    @Override
    public void prepare() {}

    @Override
    public void commit() throws IOException {
        receiver.accept(file());
    }

    @Override
    public boolean canUndo() {
        return false;
    }

    @Override
    public void undo() throws IOException {
        throw new IOException("what was written to a stream cannot be taken back");
    }

    @Override
    public void close() {
        folder.close();
    }
}

package dev.pystep.internal.worker;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.internal.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** The workers of one runtime, and the unpacked Python package that they run. Any thread may use it. */
public final class Workers implements AutoCloseable {
    private final TempFolder code = TempFolder.create();
    private final Set<Worker> alive = new HashSet<>();
    private boolean closed;

    public Workers() {
        try (ZipInputStream zip =
                new ZipInputStream(Objects.requireNonNull(Workers.class.getResourceAsStream("worker.zip")))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                Path file = code.path().resolve(entry.getName());
                if (!entry.isDirectory()) {
                    Files.createDirectories(Objects.requireNonNull(file.getParent()));
                    Files.copy(zip, file);
                }
            }
        } catch (IOException e) {
            code.close();
            throw new PystepException(Code.ENVIRONMENT, "Cannot unpack the Python worker: " + e, e);
        }
    }

    /** Starts a process, and does not wait for it: {@link Worker#connect} does. */
    public synchronized Worker spawn(Launch launch) {
        if (closed) {
            throw Worker.cancelled();
        }
        Worker worker = new Worker(launch, code.path(), this::forget);
        alive.add(worker);
        return worker;
    }

    private synchronized void forget(Worker worker) {
        alive.remove(worker);
    }

    @Override
    public void close() {
        List<Worker> left;
        synchronized (this) {
            closed = true;
            left = List.copyOf(alive);
        }
        Worker.abort(left);
        code.close();
    }
}

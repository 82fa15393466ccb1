package dev.pystep.internal.worker;

import dev.pystep.PystepException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The workers of one runtime, and the unpacked Python package that they run. Any thread may use it. */
public final class Workers implements AutoCloseable {
    private final WorkerCode code = new WorkerCode();
    private final Set<Worker> alive = new HashSet<>();
    private boolean closed;

    /** Starts a process, and does not wait for it: {@link Worker#connect} does. */
    public synchronized Worker spawn(Launch launch) {
        if (closed) {
            throw PystepException.cancelled();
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

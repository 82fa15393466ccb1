package dev.pystep.io.parquet;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;

/** Buffers that tasks hand on to each other. The garbage collector may take those that nobody is using. */
final class BufferPool<T> {
    private final Supplier<T> maker;
    private final Deque<WeakReference<T>> idle = new ArrayDeque<>();

    BufferPool(Supplier<T> maker) {
        this.maker = maker;
    }

    synchronized T take() {
        while (!idle.isEmpty()) {
            T found = idle.pop().get();
            if (found != null) {
                return found;
            }
        }
        return maker.get();
    }

    synchronized void give(T used) {
        idle.push(new WeakReference<>(used));
    }
}

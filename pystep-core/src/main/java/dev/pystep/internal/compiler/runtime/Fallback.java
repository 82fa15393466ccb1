package dev.pystep.internal.compiler.runtime;

/** Leaves the current row to CPython. */
public final class Fallback extends RuntimeException {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack, and costs nothing to throw.
    public static final Fallback INSTANCE = new Fallback();

    private Fallback() {
        super(null, null, false, false);
    }

    static void unless(boolean safe) {
        if (!safe) {
            throw INSTANCE;
        }
    }
}

package dev.pystep.internal.compiler;

/** What keeps a script from compiling, as a sentence. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Refusal(String why) {
        super(why);
    }
}

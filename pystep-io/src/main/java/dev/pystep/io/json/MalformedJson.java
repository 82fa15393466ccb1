package dev.pystep.io.json;

/** Text that is no valid record. The message is a clause, and the cursor stands where the fault was found. */
final class MalformedJson extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** It has no stack trace, since each wrong guess at the start of a split throws one. */
    MalformedJson(String problem) {
        super(problem, null, false, false);
    }
}

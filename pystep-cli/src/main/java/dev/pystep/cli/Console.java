package dev.pystep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pystep.pipeline.Secrets;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;

/** The standard streams: data on one, and on the other all that is said, with secrets masked. Any thread may use it. */
final class Console {
    private static final String CLEAR_LINE = "\r\033[K";

    final InputStream in;
    final OutputStream out;
    final Secrets secrets = new Secrets();
    final boolean outIsTerminal;
    final boolean errIsTerminal;
    private final PrintStream err;
    private boolean statusShown;

    /** {@code terminals} names the streams that are one: "out", "err", both or neither. */
    Console(InputStream in, OutputStream out, OutputStream err, String terminals) {
        this.in = in;
        this.out = out;
        this.err = new PrintStream(err, false, UTF_8);
        outIsTerminal = terminals.contains("out");
        errIsTerminal = terminals.contains("err");
    }

    static Console ofSystem() {
        // Java 17 cannot tell a terminal stream by stream, so the launcher does.
        return new Console(
                System.in,
                new FileOutputStream(FileDescriptor.out),
                new FileOutputStream(FileDescriptor.err),
                System.getProperty("pystep.terminal", ""));
    }

    /** Writes data to standard output. */
    void print(InputStream data) throws IOException {
        clearStatus();
        try (data) {
            data.transferTo(out);
        } catch (IOException e) {
            if ("Broken pipe".equals(e.getMessage())) {
                throw new ClosedPipe(e);
            }
            throw e;
        }
    }

    PrintWriter textOut() {
        return new PrintWriter(out, true, UTF_8);
    }

    synchronized void say(String text) {
        err.print((statusShown ? CLEAR_LINE : "") + secrets.mask(text) + "\n");
        statusShown = false;
    }

    /** A line that the next one replaces. */
    synchronized void status(String text) {
        err.print(CLEAR_LINE + secrets.mask(text));
        statusShown = true;
    }

    synchronized void clearStatus() {
        if (statusShown) {
            err.print(CLEAR_LINE);
            statusShown = false;
        }
    }

    void trace(Throwable failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        say(trace.toString().stripTrailing());
    }
}

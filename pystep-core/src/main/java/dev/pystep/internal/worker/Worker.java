package dev.pystep.internal.worker;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.spi.util.Json;
import dev.pystep.spi.util.TempFolder;
import java.io.Closeable;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One CPython process and the socket to it. One thread at a time talks to it, and any thread may abort it. No call
 * outlasts the process: its end closes the socket.
 */
public final class Worker {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Duration GRACE = Duration.ofSeconds(3);
    private static final Duration SLOW_SHUTDOWN = Duration.ofSeconds(2);

    private final Launch launch;
    private final Consumer<Worker> onEnd;
    private final TempFolder folder = WorkerProcess.newFolder();
    private final ServerSocketChannel server;
    private final WorkerProcess process;
    private volatile @Nullable SocketChannel socket;
    private volatile boolean aborted;
    private volatile boolean ended;
    private @Nullable MessageChannel channel;

    Worker(Launch launch, Path code, Consumer<Worker> onEnd) {
        this.launch = launch;
        this.onEnd = onEnd;
        ServerSocketChannel opened = null;
        try {
            opened = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
            server = opened.bind(UnixDomainSocketAddress.of(folder.path().resolve("socket")));
            process = new WorkerProcess(launch, code, folder.path());
        } catch (IOException e) {
            closeQuietly(opened);
            folder.close();
            throw new PystepException(Code.ENVIRONMENT, cannotStart(String.valueOf(e.getMessage())));
        }
    }

    /** Waits until the process has called back. */
    public void connect() throws WorkerDied {
        process.onExit(() -> closeQuietly(server));
        closeLater(server, START_LIMIT);
        try (server) {
            SocketChannel accepted = server.accept();
            socket = accepted;
            // A child that could not be killed might hold the socket open. The delay lets last words be read.
            process.onExit(() -> closeLater(accepted, GRACE));
            accepted.setOption(StandardSocketOptions.SO_SNDBUF, 1 << 20);
            channel = new MessageChannel(accepted);
            int version =
                    Json.parse(channel.read().parts().get(0)).path("protocol").asInt();
            if (version != Message.VERSION) {
                throw new StreamCorruptedException("it speaks protocol " + version);
            }
            process.connected();
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            boolean cancelled = aborted || Thread.currentThread().isInterrupted();
            end(GRACE);
            List<String> lines = process.takeEarlyOutput();
            String said = lines.isEmpty() ? "" : ", and said:\n" + String.join("\n", lines);
            if (cancelled) {
                throw PystepException.cancelled();
            }
            throw process.death(cannotStart("it " + process.ending() + said));
        }
    }

    private String cannotStart(String why) {
        return "Cannot start the Python " + launch.python() + ": " + why;
    }

    public void send(Message message) throws WorkerDied {
        try {
            Objects.requireNonNull(channel).write(message);
        } catch (IOException e) {
            throw lost(e);
        }
    }

    public Message receive() throws WorkerDied {
        try {
            return Objects.requireNonNull(channel).read();
        } catch (IOException e) {
            throw lost(e);
        }
    }

    /** Ends a worker whose answer makes no sense. */
    public WorkerDied garbled(String why) {
        return lost(new StreamCorruptedException(why));
    }

    private WorkerDied lost(IOException cause) {
        if (aborted || Thread.currentThread().isInterrupted()) {
            throw PystepException.cancelled();
        }
        boolean garbled = cause instanceof StreamCorruptedException;
        process.end(garbled ? Duration.ZERO : GRACE);
        WorkerDied died = process.death(
                "the Python worker " + (garbled ? "was ended, since " + cause.getMessage() : process.ending()));
        end(Duration.ZERO);
        return died;
    }

    /** Tells an idle worker that there is no more work, and waits for as long as the script's shutdown takes. */
    public void stop() throws WorkerDied {
        try {
            Objects.requireNonNull(socket).shutdownOutput();
        } catch (IOException e) {
            throw lost(e);
        }
        CompletableFuture<Void> notice = CompletableFuture.runAsync(
                () -> launch.log().accept("Waiting for the script's shutdown() to return."), after(SLOW_SHUTDOWN));
        try {
            receive();
        } finally {
            notice.cancel(false);
        }
        end(GRACE);
    }

    /** Ends the worker whatever it is doing. The script gets a short time to shut down. */
    public void abort() {
        abort(List.of(this));
    }

    public static void abort(Collection<Worker> workers) {
        workers.forEach(Worker::interrupt);
        long deadline = System.nanoTime() + GRACE.toNanos();
        workers.forEach(worker -> worker.end(Duration.ofNanos(deadline - System.nanoTime())));
    }

    /** Starts to abort, and does not wait. */
    public void interrupt() {
        aborted = true;
        closeQuietly(server);
        closeQuietly(socket);
        process.interrupt();
    }

    private void end(Duration grace) {
        process.end(grace);
        closeQuietly(server);
        closeQuietly(socket);
        synchronized (this) {
            // Closing the folder keeps a second call from passing them on again.
            process.warnings().forEach(launch.warnings());
            folder.close();
        }
        ended = true;
        onEnd.accept(this);
    }

    public boolean hasEnded() {
        return ended;
    }

    private static void closeLater(Closeable closeable, Duration delay) {
        after(delay).execute(() -> closeQuietly(closeable));
    }

    private static Executor after(Duration delay) {
        return CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS, Runnable::run);
    }

    private static void closeQuietly(@Nullable Closeable closeable) {
        try {
            if (closeable != null) {
                closeable.close();
            }
        } catch (IOException e) {
            // It is closed already, or its other end is gone: either is what was wanted.
        }
    }
}

package dev.pystep.internal.worker;

import dev.pystep.internal.TempFolder;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All that depends on the operating system: a worker's process, its files, its signals and what it prints. */
final class WorkerProcess {
    private static final int MAX_LINE = 1 << 16;
    private static final int MAX_EARLY_LINES = 200;
    private static final Map<Integer, String> SIGNALS = Map.of(
            1, "SIGHUP", 2, "SIGINT", 4, "SIGILL", 6, "SIGABRT", 8, "SIGFPE", 9, "SIGKILL", 11, "SIGSEGV", 15,
            "SIGTERM");

    private final Process process;
    private final Path folder;
    private final Thread printer;
    private final Consumer<String> log;
    /** What it prints before it has connected, which is the explanation if it never does. */
    private @Nullable List<String> early = new ArrayList<>();

    /** A folder for a worker's files, with a path short enough for a socket. */
    static TempFolder newFolder() {
        Path system = TempFolder.systemFolder();
        return TempFolder.createIn(system.toString().length() <= 60 ? system : Path.of("/tmp"), "pystep-");
    }

    WorkerProcess(Launch launch, Path code, Path folder) throws IOException {
        this.folder = folder;
        Files.write(folder.resolve("row"), new byte[] {-1, -1, -1, -1});
        ProcessBuilder builder = new ProcessBuilder(launch.python().toString(), code.toString(), folder.toString())
                .directory(launch.folder().toFile())
                .redirectErrorStream(true);
        // So that every worker iterates over a set in the same order.
        builder.environment().putIfAbsent("PYTHONHASHSEED", "0");
        log = launch.log();
        process = builder.start();
        printer = new Thread(this::forwardOutput, "pystep-log-" + process.pid());
        printer.setDaemon(true);
        printer.start();
    }

    private void forwardOutput() {
        StringBuilder line = new StringBuilder();
        char[] chars = new char[8192];
        try (Reader output = new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8)) {
            for (int count; (count = output.read(chars)) >= 0; ) {

                for (int i = 0; i < count; i++) {
                    if (chars[i] != '\n') {
                        line.append(chars[i]);
                    }
                    if (chars[i] == '\n' || line.length() >= MAX_LINE) {
                        print(line.toString());
                        line.setLength(0);
                    }
                }
            }
        } catch (IOException e) {
            // The process was killed, and its pipe closed.
        }
        if (!line.isEmpty()) {
            print(line.toString());
        }
    }

    private synchronized void print(String line) {
        if (early == null) {
            log.accept(line);
        } else if (early.size() < MAX_EARLY_LINES) {
            early.add(line);
        }
    }

    /** Gives what the process has printed so far. All further lines go to the log. */
    synchronized List<String> takeEarlyOutput() {
        List<String> lines = Objects.requireNonNullElse(early, List.of());
        early = null;
        return lines;
    }

    synchronized void connected() {
        takeEarlyOutput().forEach(log);
    }

    void onExit(Runnable action) {
        var unused = process.onExit().thenRun(action);
    }

    /** Asks the worker to leave its call and shut down. */
    void interrupt() {
        // Process.destroy() would also close standard input, at which the sentinel kills the worker.
        process.toHandle().destroy();
    }

    /** Gives the process time to exit, and then kills it with its children. Waits until its output is passed on. */
    void end(Duration grace) {
        boolean interrupted = Thread.interrupted();
        try {
            if (!process.waitFor(grace.toNanos(), TimeUnit.NANOSECONDS)) {
                process.toHandle().destroyForcibly();
                process.waitFor();
            }
            process.getOutputStream().close();
            // Bounded, since a child that left the session may hold the pipe.
            printer.join(5000);
        } catch (InterruptedException e) {
            interrupted = true;
            process.destroyForcibly();
        } catch (IOException e) {
            process.destroyForcibly();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** How the process ended, as the end of a sentence. */
    String ending() {
        int status = process.isAlive() ? 128 + 9 : process.exitValue();
        if (status <= 128 || status > 128 + 64) {
            return "ended with exit code " + status;
        }
        String signal = SIGNALS.getOrDefault(status - 128, "signal " + (status - 128));
        return "was killed by " + signal + (signal.equals("SIGKILL") ? ", perhaps for want of memory" : "");
    }

    WorkerDied death(String how) {
        try {
            byte[] marker = Files.readAllBytes(folder.resolve("row"));
            byte[] crash = Files.readAllBytes(folder.resolve("crash"));
            int row = ByteBuffer.wrap(marker).order(ByteOrder.nativeOrder()).getInt();
            return new WorkerDied(how, row, new String(crash, StandardCharsets.UTF_8));
        } catch (IOException e) {
            return new WorkerDied(how, -1, "");
        }
    }
}

package dev.pystep.internal.worker;

import dev.pystep.spi.util.Json;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker's supervisor, as the JVM sees it: its standard input, its files, and all that the script prints. */
final class WorkerProcess {
    private static final int MAX_LINE = 1 << 16;
    private static final int MAX_EARLY_LINES = 200;
    private static final Duration KILL_LIMIT = Duration.ofSeconds(10);

    private final Process process;
    private final Path folder;
    private final Thread printer;
    private final Consumer<String> log;
    private volatile boolean connected;
    /** What it prints before it has connected, which is the explanation if it never does. */
    private @Nullable List<String> early = new ArrayList<>();

    /** A folder for a worker's files, with a path short enough for a socket. */
    static TempFolder newFolder() {
        Path system = TempFolder.systemFolder();
        return TempFolder.createIn(system.toString().length() <= 50 ? system : Path.of("/tmp"), "pystep-");
    }

    WorkerProcess(Launch launch, Path code, Path folder) throws IOException {
        this.folder = folder;
        String timeout = String.valueOf(launch.timeout().toNanos() / 1e9);
        ProcessBuilder builder = new ProcessBuilder(
                        launch.python().toString(), code.toString(), folder.toString(), timeout)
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
                        // The mark lets a host mask both parts of a secret that is cut in two.
                        String mark = chars[i] == '\n' ? "" : "…";
                        print(line + mark);
                        line.setLength(0);
                        line.append(mark);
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
        connected = true;
        takeEarlyOutput().forEach(log);
    }

    void onExit(Runnable action) {
        var unused = process.onExit().thenRun(action);
    }

    /** Asks the worker to leave its call and shut down. */
    void interrupt() {
        try {
            process.getOutputStream().write(0);
            process.getOutputStream().flush();
        } catch (IOException e) {
            // It has ended already.
        }
    }

    /** Gives the process time to exit, and then kills it with its children. Waits until its output is passed on. */
    void end(Duration grace) {
        boolean interrupted = Thread.interrupted();
        try {
            interrupted |= await(() -> process.waitFor(grace.toNanos(), TimeUnit.NANOSECONDS));
            process.getOutputStream().close();
        } catch (IOException e) {
            // It has ended already.
        }
        // Until it has connected it may be anything, and deaf to its input.
        long patience = connected ? KILL_LIMIT.toMillis() : 500;
        interrupted |= await(() -> process.waitFor(patience, TimeUnit.MILLISECONDS));
        if (process.isAlive()) {
            List<ProcessHandle> others = process.descendants().toList();
            process.toHandle().destroyForcibly();
            others.forEach(ProcessHandle::destroyForcibly);
        }
        // Bounded, since a child that could not be killed may hold the pipe.
        interrupted |= await(() -> printer.join(5000));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private interface Wait {
        void run() throws InterruptedException;
    }

    /** Says whether the thread was interrupted, which must not cut the clean-up short. */
    private static boolean await(Wait wait) {
        for (boolean interrupted = false; ; interrupted = true) {
            try {
                wait.run();
                return interrupted;
            } catch (InterruptedException e) {
                // Told to the caller by the next round.
            }
        }
    }

    /** How the process ended, as the end of a sentence. */
    String ending() {
        String[] ending = read("ending").split(" ", 4);
        if (ending.length == 4) {
            return ending[3];
        }
        int status = process.isAlive() ? 128 + 9 : process.exitValue();
        return status > 128 ? "was killed by signal " + (status - 128) : "ended with exit code " + status;
    }

    WorkerDied death(String how) {
        String[] ending = read("ending").split(" ", 4);
        if (ending.length < 4) {
            return new WorkerDied(how, -1, 0, false, "");
        }
        boolean stuck = ending[2].equals("True");
        return new WorkerDied(
                how, Integer.parseInt(ending[0]), Integer.parseInt(ending[1]), stuck, read(stuck ? "stuck" : "crash"));
    }

    /** What the worker has warned of. It wrote each as a line of JSON, unless it was killed in the middle. */
    List<String> warnings() {
        return read("warnings")
                .lines()
                .filter(line -> line.endsWith("\""))
                .map(line -> Json.parse(line).asText())
                .toList();
    }

    /** Empty if the file was never written. */
    private String read(String name) {
        try {
            return Files.readString(folder.resolve(name), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }
}

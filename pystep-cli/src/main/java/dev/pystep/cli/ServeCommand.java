package dev.pystep.cli;

import dev.pystep.PystepException;
import dev.pystep.server.Server;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "serve", description = "Serves the workbench for a folder, and the engine for the Python client.")
final class ServeCommand implements Callable<Integer> {
    private final Console console;

    @Parameters(paramLabel = "DIR", arity = "0..1", description = "The folder of the pipelines (default: this one).")
    private Path folder = Path.of("").toAbsolutePath();

    @Option(names = "--port", paramLabel = "N", description = "0 takes a free one (default: 8470).")
    private int port = 8470;

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            description = "Listens there in place of loopback. Put TLS in front.")
    private String host = "127.0.0.1";

    @Option(names = "--allow-host", paramLabel = "NAME", description = "A further name by which the server is called.")
    private List<String> allowedHosts = new ArrayList<>();

    @Option(
            names = "--database",
            paramLabel = "FILE",
            description = "A DuckDB file for the clients' tables (default: memory).")
    private @Nullable Path database;

    /** For the Python client's private engine, which must not outlive it. */
    @Option(names = "--until-input-ends", hidden = true)
    private boolean untilInputEnds;

    ServeCommand(Console console) {
        this.console = console;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (port < 0 || port > 65_535) {
            throw PystepException.invalid("--port must be from 0 to 65535");
        }
        Server server = new Server(new Server.Settings(
                folder,
                database,
                host,
                port,
                allowedHosts,
                Path.of(System.getProperty("pystep.home", "")),
                Main.version()));
        Runtime.getRuntime().addShutdownHook(new Thread(server::close));
        console.textOut().println(server.url());
        if (untilInputEnds) {
            console.in.transferTo(OutputStream.nullOutputStream());
            return Main.DONE;
        }
        console.say("Whoever has that token can run code as you. Ctrl-C stops the server.");
        if (console.outIsTerminal) {
            openBrowser(server.url());
        }
        Thread.currentThread().join();
        return Main.DONE;
    }

    /** Through a private file, since other users can see a command's arguments. */
    private void openBrowser(String url) {
        TempFolder secret = TempFolder.create();
        Runtime.getRuntime().addShutdownHook(new Thread(secret::close));
        try {
            Path page = Files.writeString(
                    secret.path().resolve("open.html"), "<meta http-equiv=\"refresh\" content=\"0;url=" + url + "\">");
            new ProcessBuilder(System.getProperty("os.name").startsWith("Mac") ? "open" : "xdg-open", page.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            console.say("Open that URL in a browser.");
        }
    }
}

package dev.pystep.server;

import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.RowFunction;
import dev.pystep.io.duckdb.DuckStore;
import dev.pystep.io.storage.Staging;
import dev.pystep.pipeline.Secrets;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.RoutesConfig;
import io.javalin.http.ContentType;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.ServerConnector;
import org.jspecify.annotations.Nullable;

/** {@code pystep serve}: the API of openapi.json, over one folder and one database. */
public final class Server implements AutoCloseable {
    /** The attribute of a call whose failure must be masked. */
    static final String SECRETS = "secrets";

    /**
     * What to serve, and to whom.
     *
     * @param database a DuckDB file; null to keep tables in memory
     * @param port 0 for a free one
     * @param home the distribution, which has the workbench and the examples
     * @param allowedHosts the names, beside loopback's and the host's, by which it may be called
     */
    public record Settings(
            Path folder,
            @Nullable Path database,
            String host,
            int port,
            List<String> allowedHosts,
            Path home,
            String version) {}

    private final Settings settings;
    private final Guard guard;
    private final Runs runs = new Runs();
    private final DuckStore store;
    private final TableCalls tables;
    private final Javalin http;
    private @Nullable Object python;

    public Server(Settings settings) {
        this.settings = settings;
        if (!Files.isDirectory(settings.folder)) {
            throw PystepException.invalid("Cannot serve " + settings.folder + ": it is no folder");
        }
        Path root = Staging.realPath(settings.folder);
        guard = new Guard(
                Stream.concat(Stream.of(host()), settings.allowedHosts.stream()).toList());
        store = new DuckStore(settings.database);
        tables = new TableCalls(root, store, runs);
        http = Javalin.create(config -> {
            config.http.compressionStrategy = CompressionStrategy.NONE;
            // A client that is stopped in a debugger reads nothing for a long time.
            config.jetty.addConnector((server, defaults) -> {
                defaults.setSendServerVersion(false);
                ServerConnector connector = new ServerConnector(server, new HttpConnectionFactory(defaults));
                connector.setHost(settings.host);
                connector.setPort(settings.port);
                connector.setIdleTimeout(Duration.ofMinutes(10).toMillis());
                return connector;
            });
            route(config.routes, new Folder(root, settings.home.resolve("examples")));
        });
        try {
            http.start();
        } catch (JavalinException e) {
            store.close();
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    "Cannot listen on " + host() + ":" + settings.port + ": choose another --port, or 0 for a free one",
                    e);
        }
    }

    private void route(RoutesConfig routes, Folder folder) {
        PipelineCalls pipelines = new PipelineCalls(folder, runs);
        routes.before(guard::check);
        routes.exception(Exception.class, Server::explain);
        routes.exception(
                HttpResponseException.class,
                (failure, call) -> explain(new Refused(failure.getStatus(), "There is no such call"), call));
        routes.get("/api/status", call -> Bodies.reply(call, Map.of("version", settings.version, "python", python())));
        routes.get(
                "/api/openapi.json",
                call -> call.contentType("application/json")
                        .result(Objects.requireNonNull(Server.class.getResourceAsStream("openapi.json"))));
        routes.get("/", call -> page("index.html", call));
        routes.get("/assets/{name}", call -> page("assets/" + call.pathParam("name"), call));
        routes.get("/api/files", folder::list);
        routes.get("/api/file", folder::read);
        routes.put("/api/file", folder::write);
        routes.post("/api/examples", folder::addExamples);
        routes.get("/api/starter", pipelines::starter);
        routes.get("/api/options", OptionCalls::list);
        routes.post("/api/runs", pipelines::run);
        routes.delete("/api/runs/{run}", runs::cancel);
        routes.post("/api/contexts", tables::open);
        routes.delete("/api/contexts/{context}", tables::end);
        routes.get("/api/contexts/{context}/tables", tables::names);
        routes.put("/api/contexts/{context}/tables", tables::upload);
        routes.delete("/api/contexts/{context}/tables", tables::drop);
        routes.post("/api/contexts/{context}/fields", tables::fields);
        routes.post("/api/contexts/{context}/count", tables::count);
        routes.get("/api/contexts/{context}/rows", tables::download);
        routes.post("/api/contexts/{context}/copies", tables::copy);
        routes.post("/api/contexts/{context}/runs", tables::run);
    }

    private void page(String name, Context call) throws IOException {
        Path file = settings.home.resolve("workbench").resolve(name);
        if (!name.matches("index\\.html|assets/[\\w-]+\\.\\w+") || !Files.isRegularFile(file)) {
            call.status(404)
                    .result("This pystep was built without its workbench. Building that needs Node.js 20.19 or later.");
            return;
        }
        call.contentType(Objects.requireNonNull(
                        ContentType.mimeTypeByExtension(name.substring(name.lastIndexOf('.') + 1))))
                .result(Files.readAllBytes(file));
    }

    private static void explain(Exception failure, Context call) {
        int status = failure instanceof Refused refused
                ? refused.status
                : failure instanceof PystepException known
                        ? (known.code() == PystepException.Code.INVALID ? 400 : 422)
                        : 500;
        if (!call.res().isCommitted()) {
            Secrets secrets = Objects.requireNonNullElseGet(call.attribute(SECRETS), Secrets::new);
            call.status(status)
                    .contentType("application/json")
                    .result(Bodies.JSON
                            .createObjectNode()
                            .set("error", Bodies.describe(failure, secrets))
                            .toString());
        }
    }

    /** Asked of a real worker, once. */
    private synchronized Object python() {
        if (python == null) {
            PythonStep step = PythonStep.cell(
                            "python",
                            "import sys\ndef process(row): return {'executable': sys.executable, 'version': '%d.%d.%d' % sys.version_info[:3]}")
                    .type("map<string, string>")
                    .build();
            try (PythonRuntime runtime = PythonRuntime.start();
                    RowFunction function = runtime.open(step, new Schema(List.of()))) {
                python = function.call(Map.of()).get("python");
            }
        }
        return Objects.requireNonNull(python);
    }

    private String host() {
        return settings.host.contains(":") ? "[" + settings.host + "]" : settings.host;
    }

    /** With the token, which stays in the browser since it follows the #. */
    public String url() {
        return "http://" + host() + ":" + http.port() + "/#token=" + guard.token();
    }

    @Override
    public void close() {
        runs.close();
        tables.close();
        http.stop();
        store.close();
    }
}

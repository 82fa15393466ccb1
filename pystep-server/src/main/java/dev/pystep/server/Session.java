package dev.pystep.server;

import dev.pystep.io.Queries;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.Store;
import dev.pystep.io.jdbc.Database;
import dev.pystep.io.jdbc.JdbcStore;
import dev.pystep.pipeline.Secrets;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A client's context: the database that it sees, and its temporary tables. Those are files, and never in that database. */
final class Session implements AutoCloseable {
    /** Names rows: by just one of these. */
    record Rows(
            @Nullable List<String> table,
            @Nullable String query,
            @Nullable String temporary) {}

    /** The database of a context that is not to use the server's own. */
    record Login(
            @Nullable String jdbc,
            @Nullable String user,
            @Nullable String password,
            @Nullable List<String> driverJar) {}

    final Secrets secrets = new Secrets();
    private final Map<String, Source> temporaries = new ConcurrentHashMap<>();
    private final Set<Runnable> cancels = ConcurrentHashMap.newKeySet();
    private final TempFolder folder = TempFolder.create();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    final Store store;

    Session(Login login, Store own, Path root) {
        String url = login.jdbc;
        store = url == null
                ? own
                : new JdbcStore(new Database.Login(
                        Database.resolved(url, root),
                        login.user,
                        login.password,
                        Objects.requireNonNullElse(login.driverJar, List.<String>of()).stream()
                                .map(root::resolve)
                                .toList()));
        secrets.add(login.password);
        Database.passwordsIn(String.valueOf(url)).forEach(secrets::addFromUrl);
    }

    static List<String> table(@Nullable List<String> names) {
        if (names == null
                || names.isEmpty()
                || names.size() > 2
                || names.stream().anyMatch(name -> name == null || name.isEmpty() || name.contains("\0"))) {
            throw new Refused(400, "`table` must be a name, or a schema's name and a name");
        }
        return names;
    }

    private static Store.Relation relation(Rows rows) {
        return rows.query != null
                ? new Store.Relation(List.of(), rows.query)
                : new Store.Relation(table(rows.table), null);
    }

    Source temporary(String id) {
        Source rows = temporaries.get(id);
        if (rows == null) {
            throw new Refused(404, "That temporary table is gone");
        }
        return rows;
    }

    Source read(Rows rows, long most, Scratch scratch) throws IOException {
        return rows.temporary != null
                ? Sources.first(temporary(rows.temporary), most)
                : store.read(relation(rows), most, scratch);
    }

    long count(Rows rows, Queries queries) {
        return rows.temporary != null ? temporary(rows.temporary).rows() : store.count(relation(rows), queries);
    }

    interface Maker {
        Source make(Path file) throws IOException;
    }

    /** Makes a temporary table, and gives its name. */
    String keep(Maker maker) throws IOException {
        String id = UUID.randomUUID().toString();
        try {
            temporaries.put(id, maker.make(folder.path().resolve(id)));
            return id;
        } finally {
            if (!temporaries.containsKey(id)) {
                Files.deleteIfExists(folder.path().resolve(id));
            }
        }
    }

    void drop(String temporary) throws IOException {
        if (temporaries.remove(temporary) != null) {
            Files.deleteIfExists(folder.path().resolve(temporary));
        }
    }

    /** Runs this when the context ends, unless it is let go before. */
    Runnable hold(Runnable cancel) {
        cancels.add(cancel);
        return () -> cancels.remove(cancel);
    }

    void awaitEnd() {
        ended.join();
    }

    @Override
    public void close() {
        cancels.forEach(Runnable::run);
        folder.close();
        ended.complete(null);
    }
}

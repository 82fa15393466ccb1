package dev.pystep.server;

import dev.pystep.PystepException;
import dev.pystep.PythonRuntime;
import dev.pystep.ScriptFailure;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import dev.pystep.io.RowStream;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.Store;
import dev.pystep.io.arrow.RowFile;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.formats.Formats;
import dev.pystep.pipeline.LoneStep;
import io.javalin.http.Context;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.jspecify.annotations.Nullable;

/** The calls of the Python client: contexts, their tables as Arrow streams, and steps over those. */
final class TableCalls implements AutoCloseable {
    /** Each holds one of the server's threads. */
    private static final int MOST_CONTEXTS = 100;

    private interface Work {
        Object run(Duck duck, Runs.Running running) throws IOException;
    }

    private record Reading(Session.@Nullable Rows rows) {}

    private record Copy(
            Session.@Nullable Rows rows,
            @Nullable Long limit,
            @Nullable List<String> table,
            @Nullable String ifExists) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record StepCall(
            Session.@Nullable Rows rows, @Nullable Map<String, Object> step, byte @Nullable [] function) {}

    private final Path root;
    private final Store store;
    private final Runs runs;
    private final Map<String, Session> sessions = new ConcurrentHashMap<>();

    TableCalls(Path root, Store store, Runs runs) {
        this.root = root;
        this.store = store;
        this.runs = runs;
    }

    /** The context lasts as long as this call. */
    void open(Context call) throws IOException {
        if (sessions.size() >= MOST_CONTEXTS) {
            throw new Refused(503, "The server has " + MOST_CONTEXTS + " contexts already");
        }
        String id = UUID.randomUUID().toString();
        try (Session session = new Session(Bodies.json(call, Session.Login.class), store, root)) {
            call.attribute(Server.SECRETS, session.secrets);
            // So that a wrong login fails now.
            session.store.names();
            sessions.put(id, session);
            try (Events events = new Events(call, session::close)) {
                events.send("context", id);
                session.awaitEnd();
            }
        } finally {
            sessions.remove(id);
        }
    }

    private Session session(Context call) {
        Session session = sessions.get(call.pathParam("context"));
        if (session == null) {
            throw new Refused(404, "That context has ended");
        }
        call.attribute(Server.SECRETS, session.secrets);
        return session;
    }

    void end(Context call) {
        session(call).close();
        call.status(204);
    }

    void names(Context call) throws IOException {
        Bodies.reply(call, session(call).store.names());
    }

    void upload(Context call) throws IOException {
        Session session = session(call);
        List<String> table = Session.table(call.queryParams("table"));
        Store.IfExists ifExists = ifExists(call.queryParam("if_exists"));
        Place body = new Place("the rows", new Place.Standard(), Format.ARROW, false, FormatOptions.NONE, null);
        try (Workspace space = Workspace.create();
                ArrowReader rows =
                        Sources.reader(Formats.open(body, Bodies.table(call), space.duck()), space.scratch())) {
            session.store.write(rows, table, ifExists);
        }
        call.status(204);
    }

    private static Store.IfExists ifExists(@Nullable String choice) {
        if (choice != null && !choice.matches("fail|append|replace")) {
            throw new Refused(400, "`if_exists` must be fail, append or replace");
        }
        return choice == null ? Store.IfExists.FAIL : Store.IfExists.valueOf(choice.toUpperCase(Locale.ROOT));
    }

    void drop(Context call) throws IOException {
        Session session = session(call);
        for (String temporary : call.queryParams("temporary")) {
            session.drop(temporary);
        }
        if (call.queryParam("temporary") == null) {
            session.store.drop(Session.table(call.queryParams("table")));
        }
        call.status(204);
    }

    /** As a run, which ends if its client hangs up or its context ends: any query may take long. */
    private void serve(Context call, Session session, Work work) throws IOException {
        runs.serve(call, session.secrets, running -> {
            Runnable release = session.hold(running::cancel);
            try (Workspace space = Workspace.create()) {
                running.onCancel(space.scratch().queries()::cancel);
                return work.run(space.duck(), running);
            } finally {
                release.run();
            }
        });
    }

    void fields(Context call) throws IOException {
        Session session = session(call);
        Session.Rows rows = rowsOf(call);
        serve(
                call,
                session,
                (duck, running) -> Map.of(
                        "fields",
                        Grid.fieldsOf(session.read(rows, 0, duck.scratch()).schema())));
    }

    void count(Context call) throws IOException {
        Session session = session(call);
        Session.Rows rows = rowsOf(call);
        serve(
                call,
                session,
                (duck, running) ->
                        Map.of("count", session.count(rows, duck.scratch().queries())));
    }

    private static Session.Rows rowsOf(Context call) throws IOException {
        return Bodies.require(Bodies.json(call, Reading.class).rows, "`rows`");
    }

    void download(Context call) throws IOException {
        Source source = session(call).temporary(Bodies.require(call.queryParam("temporary"), "`temporary`"));
        // By which a client can tell a stream that was cut short.
        call.contentType("application/vnd.apache.arrow.stream").header("Pystep-Rows", Long.toString(source.rows()));
        try (Workspace space = Workspace.create();
                ArrowReader rows = Sources.reader(source, space.scratch())) {
            ArrowStreamWriter writer = new ArrowStreamWriter(
                    rows.getVectorSchemaRoot(),
                    null,
                    new BufferedOutputStream(call.res().getOutputStream(), 1 << 16));
            while (rows.loadNextBatch()) {
                writer.writeBatch();
            }
            writer.close();
        }
    }

    /** To a table, or else to a temporary one. */
    void copy(Context call) throws IOException {
        Session session = session(call);
        Copy copy = Bodies.json(call, Copy.class);
        Session.Rows given = Bodies.require(copy.rows, "`rows`");
        Store.IfExists ifExists = ifExists(copy.ifExists);
        long most = Objects.requireNonNullElse(copy.limit, Long.MAX_VALUE);
        if (most < 0) {
            throw new Refused(400, "`limit` must be 0 or more");
        }
        serve(call, session, (duck, running) -> {
            Source source = session.read(given, most, duck.scratch());
            if (copy.table == null) {
                try (RowStream rows = Sources.scan(source, duck.scratch())) {
                    return Map.of("temporary", session.keep(file -> RowFile.of(rows, "a temporary table", file)));
                }
            }
            try (ArrowReader rows = Sources.reader(source, duck.scratch())) {
                session.store.write(rows, Session.table(copy.table), ifExists);
                return Map.of("table", copy.table);
            }
        });
    }

    void run(Context call) throws IOException {
        Session session = session(call);
        StepCall given = Bodies.json(call, StepCall.class);
        Session.Rows rows = Bodies.require(given.rows, "`rows`");
        LoneStep step = LoneStep.of(Bodies.require(given.step, "`step`"), given.function, root);
        serve(call, session, (duck, running) -> {
            try (PythonRuntime python = PythonRuntime.start(running)) {
                running.onCancel(python::close);
                python.check(step.python());
                Source input = session.read(rows, Long.MAX_VALUE, duck.scratch());
                return Map.of("temporary", run(step, input, session, python, duck, running));
            }
        });
    }

    private static String run(
            LoneStep step, Source input, Session session, PythonRuntime python, Duck duck, Runs.Running running)
            throws IOException {
        running.expect(step.python().name(), input.rows());
        try {
            return session.keep(file -> step.run(input, file, python, duck));
        } catch (PystepException e) {
            long row = e.failure().map(ScriptFailure::row).orElse(0L);
            if (row > 0) {
                running.send("failed_row", Grid.of(input, row - 1, 1, duck.scratch(), session.secrets));
            }
            throw e;
        }
    }

    @Override
    public void close() {
        sessions.values().forEach(Session::close);
    }
}

package dev.pystep.io.jdbc;

import dev.pystep.PystepException;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.arrow.vector.ipc.ArrowReader;

/** A run's output tables. Those of one login share one transaction, which lasts until the run has succeeded. */
public final class Transactions implements AutoCloseable {
    private final Map<Database.Login, Connection> connections = new LinkedHashMap<>();
    private final Map<Database, TableWriter> writers = new LinkedHashMap<>();
    private final Set<List<String>> tables = new HashSet<>();
    /** SQLite files that only this run has made. */
    private final List<Path> newFiles = new ArrayList<>();

    public synchronized void prepare(Database database, Place place) {
        Database.Login login = database.login();
        try {
            Path file = login.file();
            if (file != null && !Files.exists(file)) {
                Files.createDirectories(file.getParent());
                newFiles.add(file);
            }
            if (!connections.containsKey(login)) {
                connections.put(login, login.connect(false));
            }
            TableWriter writer = new TableWriter(database, place, connections.get(login));
            if (!tables.add(writer.identity())) {
                throw PystepException.invalid(
                        "Cannot write " + place.label() + ": it is also an output before this one");
            }
            writers.put(database, writer);
        } catch (SQLException e) {
            throw IoErrors.unwritable(place.label(), Database.explain(e), e);
        } catch (IOException e) {
            throw IoErrors.unwritable(place.label(), IoErrors.explain(e), e);
        }
    }

    public void write(ArrowReader rows, Database database, Place place) throws IOException {
        try {
            writer(database).write(rows);
        } catch (SQLException e) {
            throw IoErrors.unwritable(place.label(), Database.explain(e), e);
        }
    }

    private synchronized TableWriter writer(Database database) {
        return Objects.requireNonNull(writers.get(database));
    }

    /** Refuses now what would fail a commit, while no output has yet been replaced. */
    public synchronized void check() {
        forEachWriter(TableWriter::check);
    }

    /** No old table is dropped before every new one has its name. */
    public synchronized void commit() {
        forEachWriter(writer -> {
            writer.connection().commit();
            newFiles.clear();
        });
        forEachWriter(ifStaged(StagingTable::swap));
        forEachWriter(ifStaged(StagingTable::finish));
    }

    private interface Task<T> {
        void run(T subject) throws SQLException;
    }

    private static Task<TableWriter> ifStaged(Task<StagingTable> task) {
        return writer -> {
            if (writer.staging() != null) {
                task.run(writer.staging());
            }
        };
    }

    private void forEachWriter(Task<TableWriter> task) {
        for (TableWriter writer : writers.values()) {
            try {
                task.run(writer);
            } catch (SQLException e) {
                throw IoErrors.unwritable(writer.place().label(), Database.explain(e) + undoSwaps(), e);
            }
        }
    }

    /** Returns a sentence about each table that could not be put back. */
    private String undoSwaps() {
        StringBuilder left = new StringBuilder();
        for (TableWriter writer : writers.values()) {
            try {
                ifStaged(StagingTable::undoSwap).run(writer);
            } catch (SQLException e) {
                left.append(". ").append(e.getMessage());
            }
        }
        return left.toString();
    }

    private interface Action {
        void run() throws SQLException;
    }

    /** Gives up what was not committed. Any thread may call this. */
    @Override
    public synchronized void close() {
        connections.forEach((login, connection) -> {
            // A statement may be waiting for a lock, and a rollback would wait behind it.
            quietly(login.isPostgres() ? () -> connection.abort(Runnable::run) : connection::rollback);
        });
        writers.values()
                .forEach(writer -> quietly(() -> ifStaged(StagingTable::abandon).run(writer)));
        connections.values().forEach(connection -> quietly(connection::close));
        newFiles.stream().map(Path::toFile).filter(file -> file.length() == 0).forEach(File::delete);
        connections.clear();
        writers.clear();
    }

    private static void quietly(Action action) {
        try {
            action.run();
        } catch (SQLException e) {
            // The connection is gone, and its transaction with it.
        }
    }
}

package dev.pystep.io.duckdb;

import dev.pystep.PystepException;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;
import org.duckdb.DuckDBResultSet;
import org.jspecify.annotations.Nullable;

/** The only class that opens DuckDB, with every setting that keeps it exact, offline and within bounds. */
public final class Duck implements AutoCloseable {
    private static final int BATCH_ROWS = 16_384;

    /** A query's rows. Closing ends the query. */
    record Rows(ArrowReader reader, DuckDBConnection connection) implements AutoCloseable {
        @Override
        public void close() throws IOException, SQLException {
            try (connection) {
                reader.close();
            }
        }
    }

    private final Scratch scratch;
    private final @Nullable Path file;
    private final boolean isSealed;
    private final AtomicInteger tables = new AtomicInteger();
    private @Nullable DuckDBConnection database;
    private @Nullable Duck sealed;

    /** DuckDB starts only when it is first used. */
    public Duck(Scratch scratch) {
        this(scratch, null, false);
    }

    /** With its tables in this file, if there is one. */
    Duck(Scratch scratch, @Nullable Path file, boolean isSealed) {
        if (file != null && file.toString().contains(";")) {
            throw PystepException.invalid("The path of a DuckDB file cannot have a semicolon: " + file);
        }
        this.scratch = scratch;
        this.file = file;
        this.isSealed = isSealed;
    }

    /** A second, empty database, in which no query may open a file. It is closed with this one. */
    synchronized Duck sealed() {
        if (sealed == null) {
            sealed = new Duck(scratch, null, true);
        }
        return sealed;
    }

    /** The same database for another piece of work. It is not to be closed. */
    Duck using(Scratch other) {
        Duck view = new Duck(other, file, isSealed);
        view.database = database();
        return view;
    }

    public Scratch scratch() {
        return scratch;
    }

    /** Starts DuckDB now, and not on first use. */
    public void start() {
        database();
    }

    private synchronized DuckDBConnection database() {
        if (database != null) {
            return database;
        }
        Properties settings = new Properties();
        settings.put("jdbc_stream_results", "true");
        settings.put("autoinstall_known_extensions", "false");
        settings.put("autoload_known_extensions", "false");
        settings.put("temp_directory", scratch.newFile().toString());
        // Our own threads overlap reading, Python and writing. DuckDB's spin while they wait for Python, and buffer
        // without bound when the disk is the slower side.
        settings.put("threads", "1");
        // Past this share of the machine, sorts and stored rows spill to the temporary folder.
        settings.put("memory_limit", Math.max(1L << 30, Runtime.getRuntime().maxMemory()) + "B");
        settings.put("enable_external_file_cache", "false");
        // Else what a sort has freed stays with the process for the rest of the run.
        settings.put("allocator_bulk_deallocation_flush_threshold", "16MB");
        settings.put("allocator_flush_threshold", "16MB");
        // Else a batch's text may not pass 2 GiB, and JSON and UUID fields come out as plain text.
        settings.put("arrow_large_buffer_size", "true");
        settings.put("arrow_lossless_conversion", "true");
        try {
            database = (DuckDBConnection)
                    new DuckDBDriver().connect("jdbc:duckdb:" + (file == null ? "" : file.toAbsolutePath()), settings);

        } catch (SQLException | LinkageError e) {
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    (file == null ? "Cannot start DuckDB: " + e : "Cannot open " + file + ": " + IoErrors.explain(e)),
                    e);
        }
        configure("set global TimeZone = 'UTC'");
        if (isSealed) {
            configure("set global enable_external_access = false");
        }
        return database;
    }

    private void configure(String setting) {
        try (Statement statement = database().createStatement()) {
            statement.execute(setting);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Statements that belong together. */
    interface Session<T> {
        T run(Connection connection) throws SQLException;
    }

    /** For work that never waits for Python, and so may use every core. No stream may be open meanwhile. */
    <T> T withAllCores(Session<T> session) throws SQLException {
        configure("set global threads = " + Runtime.getRuntime().availableProcessors());
        try (Connection connection = database().duplicate()) {
            return session.run(connection);
        } finally {
            configure("set global threads = 1");
        }
    }

    /** The caller closes it. */
    DuckDBConnection connect() throws SQLException {
        return database().duplicate();
    }

    /** A name for a table that lasts until the run ends. */
    String newTable() {
        return "pystep_table_" + tables.incrementAndGet();
    }

    void execute(String sql) throws SQLException {
        try (Connection connection = database().duplicate();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** A small result, each value as JDBC gives it. */
    List<List<Object>> fetch(String query) throws SQLException {
        try (DuckDBConnection connection = database().duplicate();
                Statement statement = scratch.queries().watch(connection.createStatement())) {
            // A query that streams fails with "Invalid result set", whatever the cause.
            statement.execute("create temp table pystep_fetched as " + query);
            ResultSet result = statement.executeQuery("from pystep_fetched");
            List<List<Object>> rows = new ArrayList<>();
            while (result.next()) {
                List<Object> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getObject(i));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    Rows stream(String query) throws SQLException {
        DuckDBConnection connection = database().duplicate();
        try {
            PreparedStatement statement = scratch.queries().watch(connection.prepareStatement(query));
            DuckDBResultSet result = (DuckDBResultSet) statement.executeQuery();
            return new Rows((ArrowReader) result.arrowExportStream(scratch.allocator(), BATCH_ROWS), connection);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            // Its message tells more.
            fetch("from (" + query + ") limit 1");
            throw e;
        }
    }

    static String literal(Object text) {
        return "'" + text.toString().replace("'", "''") + "'";
    }

    static String identifier(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** A path for a reader function, which would otherwise take it as a pattern. */
    static String exactPath(Path file) {
        return literal(file.toAbsolutePath().toString().replaceAll("[\\[*?]", "[$0]"));
    }

    @Override
    public synchronized void close() {
        if (sealed != null) {
            sealed.close();
        }
        try {
            if (database != null) {
                database.close();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}

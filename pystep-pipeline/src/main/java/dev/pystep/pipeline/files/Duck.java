package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import dev.pystep.internal.TempFolder;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;
import org.duckdb.DuckDBResultSet;
import org.jspecify.annotations.Nullable;

/** The only class that opens DuckDB, with every setting that keeps it exact, offline and within bounds. */
public final class Duck implements AutoCloseable {
    /** The name under which {@link #consume} offers its rows. */
    static final String STREAM = "pystep_rows";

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

    private final TempFolder folder;
    private final BufferAllocator allocator;
    private final @Nullable Path file;
    private @Nullable DuckDBConnection database;
    private final boolean isSealed;
    private @Nullable Duck sealed;
    private final Queries queries;
    private final AtomicInteger files = new AtomicInteger();

    /** The folder and the allocator must outlive this. */
    public Duck(TempFolder folder, BufferAllocator allocator) {
        this(folder, allocator, null, new Queries());
    }

    /** With its tables in this file, if there is one. */
    Duck(TempFolder folder, BufferAllocator allocator, @Nullable Path file, Queries queries) {
        this(folder, allocator, file, queries, false);
    }

    private Duck(TempFolder folder, BufferAllocator allocator, @Nullable Path file, Queries queries, boolean isSealed) {
        if (file != null && file.toString().contains(";")) {
            throw PystepException.invalid("The path of a DuckDB file cannot have a semicolon: " + file);
        }
        this.file = file;
        this.isSealed = isSealed;
        this.queries = queries;
        this.folder = folder;
        this.allocator = allocator;
    }

    /** The same database for rows of another allocator. It is not to be closed. */
    Duck using(BufferAllocator other, Queries theirs) {
        Duck view = new Duck(folder, other, file, theirs);
        view.database = database();
        return view;
    }

    /** A second, empty database, in which no query may open a file. It is closed with this one. */
    synchronized Duck sealed() {
        if (sealed == null) {
            sealed = new Duck(folder, allocator, null, queries, true);
        }
        return sealed;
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
        settings.put(
                "temp_directory",
                folder.path().resolve(isSealed ? "duckdb-sealed" : "duckdb").toString());
        // Our own threads overlap reading, Python and writing. DuckDB's spin while they wait for Python, and buffer
        // without bound when the disk is the slower side.
        settings.put("threads", "1");
        // Past this, sorts and stored rows spill to the temporary folder.
        settings.put("memory_limit", "1GB");
        settings.put("enable_external_file_cache", "false");
        // Else a batch's text may not pass 2 GiB, and JSON and UUID fields come out as plain text.
        settings.put("arrow_large_buffer_size", "true");
        settings.put("arrow_lossless_conversion", "true");
        try {
            database = (DuckDBConnection)
                    new DuckDBDriver().connect("jdbc:duckdb:" + (file == null ? "" : file.toAbsolutePath()), settings);

        } catch (SQLException | LinkageError e) {
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    (file == null ? "Cannot start DuckDB: " + e : "Cannot open " + file + ": " + explain(e)),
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

    /** Those of the work that this serves, in any database. */
    public Queries queries() {
        return queries;
    }

    /** A name for a table that lasts until the run ends. */
    String newTable() {
        return "pystep_table_" + files.incrementAndGet();
    }

    public BufferAllocator allocator() {
        return allocator;
    }

    /** A path for a file that lasts until the run ends. */
    public Path newFile() {
        return folder.path().resolve("file-" + files.incrementAndGet());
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
                Statement statement = queries.watch(connection.createStatement())) {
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
            PreparedStatement statement = queries.watch(connection.prepareStatement(query));
            DuckDBResultSet result = (DuckDBResultSet) statement.executeQuery();
            return new Rows((ArrowReader) result.arrowExportStream(allocator, BATCH_ROWS), connection);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            // Its message tells more.
            fetch("from (" + query + ") limit 1");
            throw e;
        }
    }

    /** Runs statements that read these rows once, as {@link #STREAM}, and commits them if the rows were all there. */
    void consume(ArrowReader rows, String sql, BooleanSupplier wereWhole) throws SQLException {
        try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
            Data.exportArrayStream(allocator, rows, stream);
            try (DuckDBConnection connection = database().duplicate();
                    Statement statement = connection.createStatement()) {
                connection.registerArrowStream(STREAM, stream);
                statement.execute("begin");
                statement.execute(sql);
                statement.execute(wereWhole.getAsBoolean() ? "commit" : "rollback");
            } catch (RuntimeException e) {
                // As the driver reports a type of Arrow's that DuckDB lacks.
                throw new SQLException(e.getMessage(), e);
            } finally {
                if (stream.snapshot().release != 0) {
                    stream.release();
                }
            }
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

    /** The cause of a failure in a user's words: without our SQL, and without DuckDB's advice on its own options. */
    public static String explain(Throwable failure) {
        if (failure instanceof NoSuchFileException) {
            return "there is no such file";
        }
        if (failure instanceof AccessDeniedException) {
            return "permission is denied";
        }
        String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        return message.lines().findFirst().orElse("").replaceAll("^(.*?\\b[A-Z][\\w ]* Error: )+", "");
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

package dev.pystep.io.duckdb;

import dev.pystep.PystepException;
import dev.pystep.io.FieldLimits;
import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.RowStream;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** Hands a stream of rows to DuckDB, which pulls them as it needs them. */
final class Feed extends ArrowReader {
    /** The name under which statements find the rows. */
    static final String NAME = "pystep_rows";

    /** Statements that read the rows once. */
    interface Reading {
        void run(Connection connection) throws SQLException;
    }

    private final RowStream rows;
    private long count;

    /** DuckDB would hand an exception back as mere text. */
    private volatile @Nullable Throwable failure;

    private Feed(RowStream rows, Duck duck) {
        super(duck.scratch().allocator());
        this.rows = rows;
    }

    /** Keeps all the rows in a table, to be queried or read again. The caller closes them. */
    static TableSource store(RowStream rows, String label, Duck duck) throws IOException {
        String table = duck.newTable();
        try {
            long count = run(rows, label, "create table " + table + " as from " + NAME, duck);
            return new TableSource(
                    label,
                    table,
                    new Query(label, "from " + table, rows.schema().getFields()).schema(duck),
                    count,
                    duck);
        } catch (SQLException e) {
            throw IoErrors.unwritable(label, IoErrors.explain(e), e);
        }
    }

    static long run(RowStream rows, String label, String statements, Duck duck) throws IOException, SQLException {
        return run(
                rows,
                label,
                connection -> {
                    try (Statement statement = connection.createStatement()) {
                        statement.execute(statements);
                    }
                },
                duck);
    }

    /** Runs the statements in one transaction, which is committed only if the stream has not failed. Gives the number of rows. */
    static long run(RowStream rows, String label, Reading reading, Duck duck) throws IOException, SQLException {
        FieldLimits.check(rows.schema().getFields(), Format.PARQUET, label);
        Feed feed = new Feed(rows, duck);
        try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(feed.allocator)) {
            Data.exportArrayStream(feed.allocator, feed, stream);
            try (DuckDBConnection connection = duck.connect()) {
                connection.registerArrowStream(NAME, stream);
                connection.setAutoCommit(false);
                reading.run(connection);
                if (feed.failure == null) {
                    connection.commit();
                }
            } catch (SQLException | PystepException e) {
                if (feed.failure == null) {
                    throw e;
                }
            } catch (RuntimeException e) {
                // The driver throws this for a type of Arrow's that DuckDB lacks.
                throw new SQLException(e.getMessage(), e);
            } finally {
                if (stream.snapshot().release != 0) {
                    stream.release();
                }
            }
        }
        if (feed.failure != null) {
            throw IoErrors.rethrown(feed.failure);
        }
        // A query with a limit leaves rows unread, for which the steps before it must still run.
        return feed.count + rows.drain();
    }

    @Override
    protected Schema readSchema() {
        // DuckDB would make a duration an interval, which has no nanoseconds.
        return new Schema(ArrowSchemas.withDurationsAsCounts(rows.schema().getFields()));
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        getVectorSchemaRoot().clear();
        try (VectorSchemaRoot batch = failure == null ? rows.batches().next() : null) {
            if (batch != null) {
                Vectors.share(batch, getVectorSchemaRoot());
                count += batch.getRowCount();
            }
            return batch != null;
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
            return false;
        }
    }

    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    protected void closeReadSource() {}
}

package dev.pystep.io.jdbc;

import dev.pystep.PystepException;
import dev.pystep.io.FieldLimits;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.Store;
import dev.pystep.spi.columns.JavaValues;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Spelling;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** Writes one table within its connection's transaction. */
final class TableWriter {
    private static final int ROWS_AT_ONCE = 2048;

    private final Database database;
    private final Place place;
    private final Connection connection;
    private final TableName name;
    private final boolean exists;
    private final List<String> identity;
    private @Nullable StagingTable staging;

    /** Before anything is written on the connection. */
    TableWriter(Database database, Place place, Connection connection) throws SQLException {
        this.database = database;
        this.place = place;
        this.connection = connection;
        TableName written = TableName.of(database, connection);
        exists = isReadable(written.quoted());
        // PostgreSQL takes no further statement in a transaction in which one has failed.
        connection.rollback();
        name = exists ? written.located() : written;
        identity = name.identity();
        connection.rollback();
        if (exists && database.ifExists() == Store.IfExists.FAIL) {
            throw PystepException.invalid(
                    "Cannot write " + place.label() + ": it exists. Set `if_exists` to append or replace");
        }
    }

    private boolean isReadable(String table) {
        try {
            return !columns(table).isEmpty();
        } catch (SQLException e) {
            return false;
        }
    }

    private List<JdbcColumn> columns(String table) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery("select * from " + table + " where 1 = 0")) {
            return JdbcColumn.of(none.getMetaData(), database.login());
        }
    }

    void write(ArrowReader rows) throws IOException, SQLException {
        VectorSchemaRoot batch = rows.getVectorSchemaRoot();
        List<ValueType> types =
                batch.getSchema().getFields().stream().map(ValueType::of).toList();
        FieldLimits.check(batch.getSchema().getFields(), place.format(), place.label());
        if (types.isEmpty()) {
            throw IoErrors.unwritable(place.label(), "there are no fields. Declare some with `returns`", null);
        }
        if (!exists || database.ifExists() == Store.IfExists.REPLACE) {
            create(types);
        }
        String table = (staging == null ? name : staging.name()).quoted();
        List<JdbcColumn> columns = columns(table);
        List<String> coarse = coarseIntervals(table);
        List<Binding> bindings = new ArrayList<>();
        StringJoiner listed = new StringJoiner(", ", " (", ")");
        for (ValueType type : types) {
            JdbcColumn column = columnFor(type.field().getName(), columns);
            if (coarse.contains(column.name())) {
                throw IoErrors.unwritable(
                        place.label(),
                        "its column '" + column.name()
                                + "' would cut a duration down to its own unit: make it a plain interval",
                        null);
            }
            bindings.add(new Binding(type, column, database.login()));
            listed.add(Database.quoted(column.name(), connection));
        }
        try (PreparedStatement insert = connection.prepareStatement(
                "insert into " + table + listed + " values (?" + ", ?".repeat(types.size() - 1) + ")")) {
            for (long first = 1; rows.loadNextBatch(); first += batch.getRowCount()) {
                insert(batch, first, types, bindings, insert);
            }
        }
    }

    /** JDBC does not tell an `interval day` from a plain one. */
    private List<String> coarseIntervals(String table) throws SQLException {
        List<String> found = new ArrayList<>();
        if (database.login().isPostgres()) {
            try (PreparedStatement query = connection.prepareStatement(
                    "select attname from pg_attribute where attrelid = ?::regclass and format_type(atttypid, atttypmod) ~ '^interval (?!.*second)'")) {
                query.setString(1, table);
                for (ResultSet each = query.executeQuery(); each.next(); ) {
                    found.add(each.getString(1));
                }
            }
        }
        return found;
    }

    /** Tables that were made without quotes have their names in one case. */
    private JdbcColumn columnFor(String field, List<JdbcColumn> columns) {
        List<JdbcColumn> alike = columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(field))
                .toList();
        return alike.stream()
                .filter(column -> alike.size() == 1 || column.name().equals(field))
                .findFirst()
                .orElseThrow(() -> IoErrors.unwritable(
                        place.label(),
                        "it has no column '" + field + "'"
                                + Spelling.advice(
                                        field,
                                        columns.stream().map(JdbcColumn::name).toList()),
                        null));
    }

    private void insert(
            VectorSchemaRoot batch, long first, List<ValueType> types, List<Binding> bindings, PreparedStatement insert)
            throws SQLException {
        List<List<Object>> values = IntStream.range(0, types.size())
                .mapToObj(i -> JavaValues.of(batch.getVector(i), types.get(i)))
                .toList();
        for (int row = 0; row < batch.getRowCount(); row++) {
            for (int i = 0; i < types.size(); i++) {
                try {
                    bindings.get(i).set(insert, i + 1, values.get(i).get(row));
                } catch (IllegalArgumentException e) {
                    throw IoErrors.unwritable(
                            place.label(),
                            "the field '" + types.get(i).field().getName() + "' in row " + (first + row) + " "
                                    + e.getMessage(),
                            e);
                }
            }
            insert.addBatch();
            if ((row + 1) % ROWS_AT_ONCE == 0 || row + 1 == batch.getRowCount()) {
                insert.executeBatch();
            }
        }
    }

    private void create(List<ValueType> types) throws SQLException {
        Definitions definitions = new Definitions(database.login(), connection);
        StringJoiner columns = new StringJoiner(", ", " (", ")");
        for (ValueType type : types) {
            columns.add(Database.quoted(type.field().getName(), connection) + " " + definitions.of(type));
        }
        DatabaseMetaData about = connection.getMetaData();
        if (about.supportsDataDefinitionAndDataManipulationTransactions()
                && !about.dataDefinitionCausesTransactionCommit()) {
            if (exists) {
                execute("drop table " + name.quoted());
            }
            execute("create table " + name.quoted() + columns);
        } else {
            staging = new StagingTable(name, exists, columns.toString());
        }
    }

    /** Before any transaction is committed: fails now for what a commit would fail for. */
    void check() throws SQLException {
        if (database.login().isPostgres()) {
            execute("set constraints all immediate");
        }
    }

    /** The same for two names of one table. */
    List<String> identity() {
        return identity;
    }

    /** Null if the rows go straight into their table. */
    @Nullable
    StagingTable staging() {
        return staging;
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    Place place() {
        return place;
    }

    Connection connection() {
        return connection;
    }
}

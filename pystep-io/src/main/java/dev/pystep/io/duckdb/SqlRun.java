package dev.pystep.io.duckdb;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.io.RowStream;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.parquet.ParquetSource;
import dev.pystep.io.sql.Sql;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Lineage;
import dev.pystep.spi.types.ValueType;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One run of a `sql` step on DuckDB, whose rows it stores. */
public final class SqlRun {
    /** The tables that a query may read. */
    public interface Tables {
        /** Null if the table's rows are not stored, but come straight from a step. */
        @Nullable
        Source stored(String name);

        /** Only the fields that the query uses need be decoded. */
        RowStream open(String name) throws IOException;
    }

    private final Sql sql;
    private final SqlTree tree;
    private final Duck duck;
    private final Map<String, Source> sources = new LinkedHashMap<>();
    private final Map<String, String> views = new LinkedHashMap<>();
    private long rowsIn;

    public SqlRun(Sql sql, SqlTree tree, Duck duck) {
        this.sql = sql;
        this.tree = tree;
        this.duck = duck;
    }

    public Source run(List<String> names, Tables tables) throws IOException {
        try {
            for (String name : names) {
                Source stored = tables.stored(name);
                String relation = stored == null ? null : relationOf(stored);
                if (stored != null && relation != null) {
                    add(name, stored, relation);
                    continue;
                }
                try (RowStream all = tables.open(name)) {
                    RowStream rows = withoutStandIns(all);
                    if (rows.schema().getFields().isEmpty()) {
                        rows.drain();
                    } else if (names.size() == 1 && tree.canStream()) {
                        return runOnStream(name, rows);
                    } else {
                        TableSource table = Feed.store(rows, "the table '" + name + "'", duck);
                        add(name, table, table.table());
                    }
                }
            }
            new SqlBinder(sql, tree, duck).bindWhole(sources);
            return sourceOf(duck.withAllCores(this::store));
        } catch (SQLException e) {
            throw failure(sql, Code.DATA, e);
        }
    }

    /** How many rows the query's tables have had. */
    public long rowsIn() {
        return rowsIn;
    }

    /** Null unless DuckDB can reach the rows by itself, and then skip those that a query does not need. */
    private static @Nullable String relationOf(Source source) {
        if (source instanceof TableSource table) {
            return table.table();
        }
        return source instanceof ParquetSource parquet ? ParquetRelation.of(parquet) : null;
    }

    private RowStream withoutStandIns(RowStream rows) {
        List<Field> fields = rows.schema().getFields();
        // A table needs a column, if only for its rows to be counted.
        boolean anyDecoded = fields.stream().anyMatch(field -> !Lineage.isStandIn(field) && !Lineage.is(field));
        return rows.keeping(
                field -> anyDecoded ? !Lineage.isStandIn(field) && !Lineage.is(field) : field.equals(fields.get(0)),
                duck.scratch().allocator());
    }

    private void add(String name, Source source, String relation) {
        sources.put(name, source);
        views.put(name, view(source.schema(), relation));
        rowsIn += source.rows();
    }

    private Source runOnStream(String name, RowStream rows) throws IOException, SQLException {
        add(name, Sources.empty(name, rows.schema()), Feed.NAME);
        new SqlBinder(sql, tree, duck).bindWhole(sources);
        List<Stored> result = new ArrayList<>();
        rowsIn = Feed.run(rows, "the table '" + name + "'", connection -> result.add(store(connection)), duck);
        return sourceOf(result.get(0));
    }

    /** The query by which a step sees a relation that has these fields. */
    static String view(Schema schema, String relation) {
        return schema.getFields().stream()
                .map(SqlRun::forQuery)
                .collect(Collectors.joining(", ", "select ", " from " + relation));
    }

    /** A relation has a duration as its count, and SQL wants an interval. Only one of nanoseconds stays a count. */
    static String forQuery(Field field) {
        ValueType type = ValueType.of(field);
        String name = Duck.identifier(field.getName());
        boolean asInterval = type.kind() == Kind.DURATION && type.nanos() >= 1000;
        return asInterval ? "to_microseconds(" + name + " * " + type.nanos() / 1000 + ") as " + name : name;
    }

    /** Gives a connection the params, and a view of each of these queries under its name. */
    static void prepare(Sql sql, Connection connection, Map<String, String> views) throws SQLException {
        for (Map.Entry<String, Object> param : sql.params().entrySet()) {
            List<Object> values = new ArrayList<>();
            String setting =
                    "set variable " + Duck.identifier(param.getKey()) + " = " + placeholders(param.getValue(), values);
            try (PreparedStatement statement = connection.prepareStatement(setting)) {
                for (int i = 0; i < values.size(); i++) {
                    statement.setObject(i + 1, values.get(i));
                }
                statement.execute();
            }
        }
        try (Statement statement = connection.createStatement()) {
            for (Map.Entry<String, String> view : views.entrySet()) {
                statement.execute("create temp view " + Duck.identifier(view.getKey()) + " as " + view.getValue());
            }
        }
    }

    private static String placeholders(@Nullable Object value, List<Object> values) {
        List<String> members = new ArrayList<>();
        if (value instanceof List<?> list) {
            list.forEach(each -> members.add(placeholders(each, values)));
            return "[" + String.join(", ", members) + "]";
        }
        if (value instanceof Map<?, ?> map) {
            map.forEach((key, each) -> members.add(Duck.literal(key) + ": " + placeholders(each, values)));
            return (map.isEmpty() ? "map {" : "{") + String.join(", ", members) + "}";
        }
        values.add(
                value instanceof BigInteger whole && whole.bitLength() < Long.SIZE
                        ? (Object) whole.longValue()
                        : value);
        return "?";
    }

    /** The name and DuckDB's type of each of a query's columns. */
    static List<List<Object>> describe(String query, Connection connection, Duck duck) throws SQLException {
        List<List<Object>> columns = new ArrayList<>();
        try (Statement statement = duck.scratch().queries().watch(connection.createStatement());
                ResultSet described = statement.executeQuery("describe " + query + "\n")) {
            while (described.next()) {
                columns.add(List.of(described.getString(1), described.getString(2)));
            }
        }
        return columns;
    }

    private record Stored(Query query, String table, long rows) {}

    private Stored store(Connection connection) throws SQLException {
        prepare(sql, connection, views);
        Query typed;
        try {
            typed = Query.typed("step '" + sql.step() + "'", sql.text(), describe(sql.text(), connection, duck));
        } catch (SQLException e) {
            throw failure(sql, Code.INVALID, e);
        }
        String table = duck.newTable();
        try (Statement statement = duck.scratch().queries().watch(connection.createStatement())) {
            statement.execute("create table " + table + " as " + typed.sql());
            ResultSet count = statement.executeQuery("select count(*) from " + table);
            count.next();
            return new Stored(new Query(typed.label(), "from " + table, typed.hints()), table, count.getLong(1));
        }
    }

    private Source sourceOf(Stored stored) throws IOException {
        return new TableSource(stored.query.label(), stored.table, stored.query.schema(duck), stored.rows, duck);
    }

    static PystepException failure(Sql sql, Code code, SQLException cause) {
        // What follows would show our SQL around the user's.
        String message = String.valueOf(cause.getMessage()).replaceFirst("(?s)\\s*\\nLINE \\d+:.*", "");
        return new PystepException(code, "Step '" + sql.step() + "': " + message, cause);
    }
}

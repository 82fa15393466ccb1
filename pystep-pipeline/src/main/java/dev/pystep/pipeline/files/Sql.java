package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.internal.Spelling;
import dev.pystep.internal.types.Kind;
import dev.pystep.internal.types.ValueType;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** A step that is one query in DuckDB's dialect. {@code $name} in it is a param, and never becomes part of its text. */
public record Sql(String step, String text, Map<String, Object> params) {
    /** Refuses anything but one statement, and a param that is unknown or misspelled. */
    public static Sql of(String step, SqlText text, Map<String, Object> params) {
        if (text.isBlank()) {
            throw PystepException.invalid("step '" + step + "' has no query");
        }
        if (text.hasSeveralStatements()) {
            throw PystepException.invalid("step '" + step + "' has several statements: make each query a step");
        }
        text.checkParams(params.keySet());
        return new Sql(step, text.withoutEnd(), params);
    }

    /** Whether the query may read the input or step of this name. */
    public boolean mentions(String name) {
        return Pattern.compile("(?iu)(?<![\\w$])" + Pattern.quote(name) + "(?!\\w)")
                .matcher(text)
                .find();
    }

    /** Runs the query over these sources, and stores its rows. */
    public Source run(Map<String, Source> sources, Duck duck) throws IOException {
        Map<String, Source> stored = new LinkedHashMap<>();
        Map<String, String> views = new LinkedHashMap<>();
        for (Map.Entry<String, Source> source : sources.entrySet()) {
            Source rows = source.getValue().inDuck(duck);
            if (rows.hasFields()) {
                stored.put(source.getKey(), rows);
                views.put(source.getKey(), view(rows, duck));
            }
        }
        try {
            new SqlBinder(this, duck).bindWhole(stored);
            return duck.withAllCores(connection -> {
                prepare(connection, views);
                return store(connection, duck);
            });
        } catch (SQLException e) {
            throw failure(Code.DATA, e);
        }
    }

    /** The query by which a step sees a source that is in this database. */
    static String view(Source rows, Duck duck) throws IOException {
        String columns =
                rows.schema(duck).getFields().stream().map(Sql::forQuery).collect(Collectors.joining(", "));
        return "select " + columns + " from (" + rows.query() + ")";
    }

    /** Gives a connection the params, and a view of each of these queries under its name. */
    void prepare(Connection connection, Map<String, String> views) throws SQLException {
        bindParams(connection);
        try (Statement statement = connection.createStatement()) {
            for (Map.Entry<String, String> view : views.entrySet()) {
                statement.execute("create temp view " + Duck.identifier(view.getKey()) + " as " + view.getValue());
            }
        }
    }

    /** Sources keep a duration as its count, and SQL wants an interval. Only one of nanoseconds stays a count. */
    static String forQuery(Field field) {
        ValueType type = ValueType.of(field);
        String name = Duck.identifier(field.getName());
        boolean asInterval = type.kind() == Kind.DURATION && type.nanos() >= 1000;
        return asInterval ? "to_microseconds(" + name + " * " + type.nanos() / 1000 + ") as " + name : name;
    }

    private void bindParams(Connection connection) throws SQLException {
        for (Map.Entry<String, Object> param : params.entrySet()) {
            List<Object> values = new ArrayList<>();
            String sql =
                    "set variable " + Duck.identifier(param.getKey()) + " = " + placeholders(param.getValue(), values);
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                for (int i = 0; i < values.size(); i++) {
                    statement.setObject(i + 1, values.get(i));
                }
                statement.execute();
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
        try (Statement statement = duck.queries().watch(connection.createStatement());
                ResultSet described = statement.executeQuery("describe " + query + "\n")) {
            while (described.next()) {
                columns.add(List.of(described.getString(1), described.getString(2)));
            }
        }
        return columns;
    }

    private Source store(Connection connection, Duck duck) throws SQLException {
        Source typed;
        try {
            typed = typed("step '" + step + "'", text, describe(text, connection, duck));
        } catch (SQLException e) {
            throw failure(Code.INVALID, e);
        }
        String table = duck.newTable();
        try (Statement statement = duck.queries().watch(connection.createStatement())) {
            statement.execute("create table " + table + " as " + typed.query());
            ResultSet count = statement.executeQuery("select count(*) from " + table);
            count.next();
            return new Source(typed.label(), "select * from " + table, count.getLong(1), typed.hints(), List.of());
        }
    }

    /** A query's rows under pystep's types, from the name and DuckDB's type of each of its columns. */
    static Source typed(String label, String query, List<List<Object>> described) {
        String owner = Character.toUpperCase(label.charAt(0)) + label.substring(1);
        List<String> columns = new ArrayList<>();
        List<Field> hints = new ArrayList<>();
        for (List<Object> column : described) {
            String name = (String) column.get(0);
            String type = (String) column.get(1);
            columns.add(forPipeline(owner, Duck.identifier(name), type) + " as " + Duck.identifier(name));
            hints.add(Field.nullable(
                    name,
                    type.equals("INTERVAL") ? new ArrowType.Duration(TimeUnit.MICROSECOND) : ArrowType.Null.INSTANCE));
        }
        Names.conflict(hints.stream().map(Field::getName).toList()).ifPresent(why -> {
            throw PystepException.invalid(owner + ": " + why);
        });
        return new Source(
                label,
                "select " + String.join(", ", columns) + " from (" + query + "\n)",
                Source.UNCOUNTED,
                hints,
                List.of());
    }

    /** DuckDB's own types as those of pystep: Parquet would get a sum of integers as a double. */
    private static String forPipeline(String owner, String column, String type) {
        if (type.equals("INTERVAL")) {
            return "if(datepart('year', " + column + ") <> 0 or datepart('month', " + column + ") <> 0, error("
                    + Duck.literal("the field " + column + " has months, which no duration has: cast it to text")
                    + "), epoch_us(" + column + "))";
        }
        String ours = type.replaceAll("ENUM\\(('([^']|'')*'(, )?)*\\)", "VARCHAR")
                .replaceAll("\\bU?HUGEINT\\b|\\bBIGNUM\\b", "DECIMAL(38,0)");
        if (ours.matches("(?s).*\\b(INTERVAL|BIT|VARIANT|UNION\\(|TIME WITH TIME ZONE)(?!\\w|\").*")) {
            throw PystepException.invalid(owner + " gives the field " + column + " the type " + type
                    + ", which pystep cannot keep exactly: cast it");
        }
        return ours.equals(type) ? column : "cast(" + column + " as " + ours + ")";
    }

    /** For a query that would read a file itself, with the engine's guesses at its types and from the wrong folder. */
    PystepException refusalOfFile(String file, Exception cause) {
        return new PystepException(
                Code.INVALID,
                "Step '" + step + "' reads " + file
                        + " in its SQL. Name the file in `inputs` and select from that name,"
                        + " so that pystep reads it exactly",
                cause);
    }

    /** For a query that reads a table which is none of the known ones. */
    public PystepException refusalOfTable(String table, Collection<String> known, Exception cause) {
        return new PystepException(
                Code.INVALID,
                "Step '" + step + "' reads the table '" + table
                        + "', but nothing in `inputs` and no earlier step gives fields under that name"
                        + Spelling.advice(table, known),
                cause);
    }

    PystepException failure(Code code, SQLException cause) {
        // What follows would show our SQL around the user's.
        String message = String.valueOf(cause.getMessage()).replaceFirst("(?s)\\s*\\nLINE \\d+:.*", "");
        return new PystepException(code, "Step '" + step + "': " + message, cause);
    }
}

package dev.pystep.pipeline.files;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.internal.types.Kind;
import dev.pystep.internal.types.ValueType;
import dev.pystep.internal.worker.Json;
import java.io.IOException;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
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
    /** Refuses several statements, and a param that is unknown or misspelled. */
    public static Sql of(String step, SqlText text, Map<String, Object> params) {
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

    /** Parses the query, and runs none of it. */
    public void check(Duck duck) {
        try {
            JsonNode parsed =
                    Json.parse((String) duck.fetch("select json_serialize_sql(" + Duck.literal(text) + ")::varchar")
                            .get(0)
                            .get(0));
            if (parsed.path("error_type").asText().equals("parser")) {
                int at = Math.min(parsed.path("position").asInt(), text.length());
                long line =
                        1 + text.substring(0, at).chars().filter(c -> c == '\n').count();
                throw PystepException.invalid("Step '" + step + "', SQL line " + line + ": "
                        + parsed.path("error_message")
                                .asText()
                                .lines()
                                .findFirst()
                                .orElse(""));
            }
        } catch (SQLException e) {
            throw failure(Code.INVALID, e);
        }
    }

    /** Runs the query over these sources, and stores its rows. */
    public Source run(Map<String, Source> sources, Duck duck) throws IOException {
        List<String> views = new ArrayList<>();
        for (Map.Entry<String, Source> source : sources.entrySet()) {
            Source rows = source.getValue().inDuck(duck);
            if (rows.query() != null) {
                String columns = rows.schema(duck).getFields().stream()
                        .map(Sql::forQuery)
                        .collect(Collectors.joining(", "));
                views.add("create temp view " + Duck.identifier(source.getKey()) + " as select " + columns + " from ("
                        + rows.query() + ")");
            }
        }
        try {
            return duck.withAllCores(connection -> {
                bindParams(connection);
                try (Statement statement = duck.queries().watch(connection.createStatement())) {
                    for (String view : views) {
                        statement.execute(view);
                    }
                    return store(statement, duck.newTable());
                }
            });
        } catch (SQLException e) {
            throw failure(Code.DATA, e);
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

    private Source store(Statement statement, String table) throws SQLException {
        List<List<Object>> columns = new ArrayList<>();
        try (ResultSet described = statement.executeQuery("describe " + text + "\n")) {
            while (described.next()) {
                columns.add(List.of(described.getString(1), described.getString(2)));
            }
        } catch (SQLException e) {
            throw failure(Code.INVALID, e);
        }
        Source typed = typed("step '" + step + "'", text, columns);
        statement.execute("create table " + table + " as " + typed.query());
        try (ResultSet count = statement.executeQuery("select count(*) from " + table)) {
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

    private PystepException failure(Code code, SQLException cause) {
        // What follows would show our SQL around the user's.
        String message = String.valueOf(cause.getMessage()).replaceFirst("(?s)\\s*\\nLINE \\d+:.*", "");
        return new PystepException(code, "Step '" + step + "': " + message, cause);
    }
}

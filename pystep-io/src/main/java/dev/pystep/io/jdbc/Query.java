package dev.pystep.io.jdbc;

import dev.pystep.PystepException;
import dev.pystep.io.Queries;
import dev.pystep.io.sql.SqlDialect;
import dev.pystep.io.sql.SqlText;
import dev.pystep.io.sql.SqlText.Kind;
import dev.pystep.io.sql.SqlText.Token;
import dev.pystep.io.text.NumberShape;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A query for a database, with a JDBC parameter in the place of each {@code $name}. */
public final class Query {
    /** PostgreSQL's SQLSTATE for a parameter whose type does not follow from its place. */
    private static final String INDETERMINATE_DATATYPE = "42P18";

    private final SqlDialect dialect;
    /** The text before each parameter, and then the text after the last. */
    private final List<String> parts = new ArrayList<>();

    private final List<@Nullable Object> values = new ArrayList<>();

    private Query(SqlDialect dialect) {
        this.dialect = dialect;
    }

    /** A query that goes to the database as it is. */
    static Query verbatim(String text) {
        Query query = new Query(SqlDialect.OTHER);
        query.parts.add(text);
        return query;
    }

    /** Refuses a param that is unknown or misspelled, or whose value cannot be bound where it stands. */
    public static Query of(String text, SqlDialect dialect, Map<String, Object> params) {
        SqlText scanned = new SqlText(text, dialect);
        scanned.checkParams(params.keySet());
        List<Token> tokens = scanned.tokens();
        Query query = new Query(dialect);
        StringBuilder part = new StringBuilder();
        for (int at = 0; at < tokens.size(); at++) {
            Token token = tokens.get(at);
            if (token.kind() == Kind.PARAM && params.containsKey(token.name())) {
                query.addParam(tokens, at, params.get(token.name()), part);
            } else if (dialect == SqlDialect.SQLITE && token.text().matches("[?:@]")) {
                throw PystepException.invalid("SQLite would bind null to the parameter that starts with " + token.text()
                        + ". Write $name, and declare that name in `params`");
            } else if (dialect == SqlDialect.POSTGRESQL && token.text().equals("?")) {
                // The driver reads ?? as the operator ?, so a query may have it doubled already.
                part.append("??");
                at += at + 1 < tokens.size() && tokens.get(at + 1).text().equals("?") ? 1 : 0;
            } else {
                part.append(token.text());
            }
        }
        query.parts.add(part.toString());
        return query.values.isEmpty() ? verbatim(text) : query;
    }

    private void addParam(List<Token> tokens, int at, @Nullable Object value, StringBuilder part) {
        String param = tokens.get(at).text();
        if (!(value instanceof List<?> items)) {
            add(param, value, part);
            return;
        }
        boolean followsIn = neighbour(tokens, at, -1).equalsIgnoreCase("in");
        boolean hasParentheses = neighbour(tokens, at, -2).equalsIgnoreCase("in")
                && neighbour(tokens, at, -1).equals("(")
                && neighbour(tokens, at, 1).equals(")");
        if (followsIn || hasParentheses) {
            if (items.isEmpty()) {
                throw PystepException.invalid(param + " is an empty list, and SQL's `in` needs at least one value");
            }
            for (int i = 0; i < items.size(); i++) {
                part.append(i > 0 ? ", " : followsIn ? "(" : "");
                add(param, items.get(i), part);
            }
            part.append(followsIn ? ")" : "");
        } else if (dialect == SqlDialect.POSTGRESQL) {
            add(param, arrayOf(param, items), part);
        } else {
            throw PystepException.invalid(param + " is a list, which this database takes only as `in (" + param + ")`");
        }
    }

    /** The text of the token so many places away, not counting space and comments; empty if there is none. */
    private static String neighbour(List<Token> tokens, int from, int distance) {
        int left = Math.abs(distance);
        for (int at = from + Integer.signum(distance); at >= 0 && at < tokens.size(); at += Integer.signum(distance)) {
            if (tokens.get(at).kind() != Kind.SPACE && --left == 0) {
                return tokens.get(at).text();
            }
        }
        return "";
    }

    private void add(String param, @Nullable Object value, StringBuilder part) {
        values.add(scalar(param, value));
        parts.add(part.toString());
        part.setLength(0);
    }

    private static @Nullable Object scalar(String param, @Nullable Object value) {
        if (value instanceof List || value instanceof Map) {
            throw PystepException.invalid(
                    param + " cannot be bound in a `query`, which takes single values and lists of them");
        }
        return value;
    }

    /** As text, to which PostgreSQL gives the array type that the query needs. */
    private static String arrayOf(String param, List<?> items) {
        return items.stream()
                .map(item -> Binding.arrayItem(scalar(param, item) == null ? null : item.toString()))
                .collect(Collectors.joining(",", "{", "}"));
    }

    /** Gives at most so many rows, or all for 0. The result lasts until the connection is closed. */
    ResultSet execute(Connection connection, int maxRows, Queries queries) throws SQLException {
        if (values.isEmpty()) {
            return limited(queries.watch(connection.createStatement()), maxRows).executeQuery(parts.get(0));
        }
        // The space keeps a marker apart from an operator that starts with a question mark.
        List<String> markers = new ArrayList<>(Collections.nCopies(values.size(), "? "));
        while (true) {
            try {
                return prepare(connection, markers, maxRows, queries).executeQuery();
            } catch (SQLException e) {
                // Text goes to PostgreSQL untyped, so that it can be compared with a date or a number. Where no type
                // follows from its place, as in `$day is null`, the server names the parameter, and it becomes text.
                Matcher untyped = Pattern.compile("\\$(\\d+)").matcher(String.valueOf(e.getMessage()));
                int at = INDETERMINATE_DATATYPE.equals(e.getSQLState()) && untyped.find()
                        ? Integer.parseInt(untyped.group(1)) - 1
                        : -1;
                if (at < 0 || at >= markers.size() || !markers.get(at).startsWith("?")) {
                    throw e;
                }
                markers.set(at, "cast(? as text)");
                connection.rollback();
            }
        }
    }

    private PreparedStatement prepare(Connection connection, List<String> markers, int maxRows, Queries queries)
            throws SQLException {
        StringBuilder sql = new StringBuilder(parts.get(0));
        for (int i = 0; i < markers.size(); i++) {
            sql.append(markers.get(i)).append(parts.get(i + 1));
        }
        PreparedStatement statement = limited(queries.watch(connection.prepareStatement(sql.toString())), maxRows);
        for (int i = 0; i < values.size(); i++) {
            bind(statement, i + 1, values.get(i));
        }
        return statement;
    }

    private static <S extends Statement> S limited(S statement, int maxRows) throws SQLException {
        statement.setFetchSize(1000);
        statement.setMaxRows(maxRows);
        return statement;
    }

    /** A number gets the type that it would have as a literal, so that it is compared and passed in the same way. */
    private void bind(PreparedStatement statement, int index, @Nullable Object value) throws SQLException {
        if (value == null) {
            statement.setNull(index, dialect == SqlDialect.POSTGRESQL ? Types.OTHER : Types.VARCHAR);
        } else if (value instanceof BigInteger whole && whole.bitLength() < Integer.SIZE) {
            statement.setInt(index, whole.intValue());
        } else if (value instanceof BigInteger whole && whole.bitLength() < Long.SIZE) {
            statement.setLong(index, whole.longValue());
        } else if (value instanceof BigInteger whole) {
            statement.setBigDecimal(index, new BigDecimal(whole));
        } else if (value instanceof Double number && Double.isFinite(number) && dialect != SqlDialect.SQLITE) {
            statement.setBigDecimal(index, new BigDecimal(NumberShape.shortest(number)));
        } else {
            statement.setObject(index, value);
        }
    }
}

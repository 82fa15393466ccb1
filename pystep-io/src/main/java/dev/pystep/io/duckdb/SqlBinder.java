package dev.pystep.io.duckdb;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.io.IoErrors;
import dev.pystep.io.RowStream;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.sql.Sql;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the mistakes in a query without running it. DuckDB binds the query to empty tables, in a second database that
 * may open no file. So DuckDB itself tells whether a query would read a file, however the query is written.
 */
public final class SqlBinder {
    /** Stands in for a table whose fields are not known. */
    private static final String UNKNOWN_FIELDS = "select null as \"pystep unknown\" limit 0";

    /** Every other reader opens its file when it is bound, but this one only when it runs. */
    private static final String SNIFF_CSV = "create temp macro sniff_csv(path) as table from glob(path)";

    private final Sql sql;
    private final Duck duck;
    private final SqlTree tree;

    public SqlBinder(Sql sql, SqlTree tree, Duck duck) {
        this.sql = sql;
        this.tree = tree;
        this.duck = duck;
    }

    /**
     * Refuses a query that reads a file, or has a wrong name as far as the fields are known. This reads no row.
     *
     * @param tables the inputs and earlier steps, with null for one whose fields are not known
     * @return the query's fields without any row; null if they cannot be known yet
     */
    public @Nullable Source bind(Map<String, @Nullable Source> tables) throws IOException {
        try {
            Map<String, String> views = new LinkedHashMap<>();
            boolean areFieldsKnown = !tree.takesColumnsFromRows();
            for (Map.Entry<String, @Nullable Source> table : tables.entrySet()) {
                boolean isRead = sql.mentions(table.getKey());
                Source source = table.getValue();
                boolean isKnown =
                        isRead && source != null && !source.schema().getFields().isEmpty();
                views.put(table.getKey(), isKnown ? emptyCopy(Objects.requireNonNull(source)) : UNKNOWN_FIELDS);
                areFieldsKnown &= isKnown || !isRead;
            }
            List<List<Object>> columns = describe(views, areFieldsKnown);
            return columns.isEmpty() || !areFieldsKnown
                    ? null
                    : Sources.empty(
                            "step '" + sql.step() + "'",
                            Query.typed("step '" + sql.step() + "'", withoutRows(columns), columns)
                                    .schema(duck));
        } catch (SQLException e) {
            throw SqlRun.failure(sql, Code.INVALID, e);
        }
    }

    /** The last check before the query runs over these sources, which leaves no part of it unbound. */
    void bindWhole(Map<String, Source> sources) throws IOException, SQLException {
        Map<String, String> views = new LinkedHashMap<>();
        for (Map.Entry<String, Source> source : sources.entrySet()) {
            views.put(source.getKey(), emptyCopy(source.getValue()));
        }
        if (describe(views, !tree.takesColumnsFromRows()).isEmpty()) {
            // The query names columns that only the rows can make, so the second database needs the rows too.
            for (Map.Entry<String, Source> source : sources.entrySet()) {
                views.put(source.getKey(), copy(source.getValue()));
            }
            describe(views, true);
        }
    }

    /** A query without rows that has the columns which a step's SQL sees of this source. */
    private String emptyCopy(Source source) throws IOException {
        return copy(Sources.empty(source.label(), source.schema()));
    }

    /** Puts a source's rows into the second database, and gives the query by which a step sees them. */
    private String copy(Source source) throws IOException {
        try (RowStream rows = Sources.scan(source, duck.scratch())) {
            return SqlRun.view(
                    source.schema(),
                    Feed.store(rows, source.label(), duck.sealed()).table());
        }
    }

    private static String withoutRows(List<List<Object>> columns) {
        return columns.stream()
                .map(column -> "null::" + column.get(1) + " as " + Duck.identifier((String) column.get(0)))
                .collect(Collectors.joining(", ", "select ", " limit 0"));
    }

    /** The name and type of each column; none if binding stopped at what may be a field that is not known yet. */
    private List<List<Object>> describe(Map<String, String> views, boolean areFieldsKnown) throws SQLException {
        return duck.sealed().withAllCores(connection -> {
            SqlRun.prepare(sql, connection, views);
            try (Statement statement = connection.createStatement()) {
                statement.execute(SNIFF_CSV);
            }
            try {
                return SqlRun.describe(sql.text(), connection, duck);
            } catch (SQLException e) {
                if (areFieldsKnown || readsFile(e) || !isOfKind(e, "Binder")) {
                    throw refusal(e, views);
                }
            }
            bindEachTable(connection, views);
            return List.of();
        });
    }

    /** The binder stops at its first error, so each table and table function of the query is also bound alone. */
    private void bindEachTable(Connection connection, Map<String, String> views) {
        List<String> commonTables = tree.commonTables();
        for (JsonNode table : tree.tables()) {
            if (commonTables.stream().anyMatch(table.path("table_name").asText()::equalsIgnoreCase)) {
                continue;
            }
            try {
                SqlRun.describe(selectAllFrom(table), connection, duck);
            } catch (SQLException e) {
                // A function may fail alone just because its arguments come from the rest of the query.
                if (readsFile(e) || (isOfKind(e, "Catalog") && table.has("table_name"))) {
                    throw refusal(e, views);
                }
            }
        }
    }

    private String selectAllFrom(JsonNode table) throws SQLException {
        String query = """
                {"statements": [{"node": {"type": "SELECT_NODE", "cte_map": {}, "from_table": %s,
                 "select_list": [{"class": "STAR", "type": "STAR"}], "aggregate_handling": "STANDARD_HANDLING"}}]}""".formatted(table);
        return (String) duck.fetch("select json_deserialize_sql(" + Duck.literal(query) + ")")
                .get(0)
                .get(0);
    }

    private static boolean readsFile(SQLException failure) {
        return isOfKind(failure, "Permission") || IoErrors.explain(failure).startsWith("Macro sniff_csv(");
    }

    private static boolean isOfKind(SQLException failure, String kind) {
        return String.valueOf(failure.getMessage()).startsWith(kind + " Error");
    }

    private PystepException refusal(SQLException cause, Map<String, String> views) {
        String problem = IoErrors.explain(cause);
        if (readsFile(cause)) {
            String file = problem.replaceFirst("^Cannot access \\w+ (\".*\") - .*|.*", "$1");
            return sql.refusalOfFile(file.isEmpty() ? "a file" : "the file " + file, cause);
        }
        // DuckDB would suggest one of its own system tables.
        String table = problem.replaceFirst("^Table with name \"?(.*?)\"? does not exist!.*|.*", "$1");
        return table.isEmpty()
                ? SqlRun.failure(sql, Code.INVALID, cause)
                : sql.refusalOfTable(table, views.keySet(), cause);
    }
}

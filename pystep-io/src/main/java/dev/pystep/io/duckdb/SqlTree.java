package dev.pystep.io.duckdb;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.io.sql.Sql;
import dev.pystep.spi.util.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What DuckDB's own parser tells about a query, before any table exists. */
public final class SqlTree {
    /** The kinds of table that leave no doubt about which of their columns a query uses. */
    private static final Set<String> PLAIN_TABLES =
            Set.of("BASE_TABLE", "SUBQUERY", "JOIN", "EMPTY", "EXPRESSION_LIST");

    private final JsonNode root;
    private final List<JsonNode> nodes = new ArrayList<>();

    /** Refuses a query with a syntax error. */
    public SqlTree(Sql sql, Duck duck) {
        try {
            String call = "select json_serialize_sql(" + Duck.literal(sql.text()) + ")::varchar";
            root = Json.parse((String) duck.fetch(call).get(0).get(0));
        } catch (SQLException e) {
            throw SqlRun.failure(sql, Code.INVALID, e);
        }
        if (root.path("error_type").asText().equals("parser")) {
            int at = Math.min(root.path("position").asInt(), sql.text().length());
            long line = 1
                    + sql.text().substring(0, at).chars().filter(c -> c == '\n').count();
            String message = root.path("error_message").asText();
            throw PystepException.invalid("Step '" + sql.step() + "', SQL line " + line + ": "
                    + message.lines().findFirst().orElse(""));
        }
        collect(root);
    }

    private void collect(JsonNode node) {
        if (node.isObject()) {
            nodes.add(node);
        }
        node.forEach(this::collect);
    }

    private Stream<JsonNode> all(String key, String value) {
        return nodes.stream().filter(node -> node.path(key).asText().equals(value));
    }

    /** True for a PIVOT that does not list its values: the only query of which DuckDB gives no syntax tree. */
    boolean takesColumnsFromRows() {
        return !root.has("statements");
    }

    /** Its tables and table functions. */
    List<JsonNode> tables() {
        return Stream.concat(all("type", "BASE_TABLE"), all("type", "TABLE_FUNCTION"))
                .toList();
    }

    /** The names that its `with` clauses define. */
    List<String> commonTables() {
        return root.findValues("cte_map").stream()
                .flatMap(map -> map.findValuesAsText("key").stream())
                .toList();
    }

    /** The fields that the query may use, of any table. */
    public Predicate<String> usedFields() {
        Set<String> names = new HashSet<>();
        Set<String> tables = new HashSet<>();
        boolean usesAll = takesColumnsFromRows();
        for (JsonNode node : nodes) {
            Stream.of("column_names", "using_columns")
                    .forEach(key -> node.path(key).forEach(name -> names.add(folded(name.asText()))));
            for (String key : List.of("from_table", "left", "right", "source")) {
                JsonNode table = node.path(key);
                boolean isTable = table.has("type") && !table.has("class") && !table.has("modifiers");
                usesAll |= isTable && !PLAIN_TABLES.contains(table.path("type").asText());
            }
            usesAll |= List.of("STAR", "POSITIONAL_REFERENCE")
                            .contains(node.path("class").asText())
                    || node.path("ref_type").asText().equals("NATURAL")
                    || !node.path("column_name_alias").isEmpty();
        }
        all("type", "BASE_TABLE")
                .forEach(table -> Stream.of("table_name", "alias")
                        .forEach(key -> tables.add(folded(table.path(key).asText()))));
        // A table's name in the place of a column stands for its whole row.
        boolean usesRow = all("class", "COLUMN_REF")
                .map(column -> column.path("column_names"))
                .anyMatch(path ->
                        tables.contains(folded(path.path(path.size() - 1).asText())));
        boolean all = usesAll || usesRow;
        return field -> all || names.contains(folded(field));
    }

    private static String folded(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** Whether the query goes through one table just once, and does so little with each row that one thread keeps up. */
    boolean canStream() {
        boolean sortsRows = all("type", "SELECT_NODE")
                .anyMatch(select -> select.path("group_expressions").isEmpty()
                        && select.path("aggregate_handling").asText().equals("STANDARD_HANDLING")
                        && select.path("modifiers").findValuesAsText("type").contains("ORDER_MODIFIER"));
        return all("type", "SELECT_NODE").count() == 1
                && root.at("/statements/0/node/from_table/type").asText().equals("BASE_TABLE")
                && all("class", "WINDOW").findAny().isEmpty()
                && !sortsRows;
    }
}

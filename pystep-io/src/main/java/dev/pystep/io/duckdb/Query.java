package dev.pystep.io.duckdb;

import dev.pystep.PystepException;
import dev.pystep.io.Names;
import dev.pystep.io.RowStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * A query whose columns have types that pystep keeps exactly.
 *
 * @param hints one for each column, to tell what DuckDB does not keep: zones and durations
 */
record Query(String label, String sql, List<Field> hints) {
    /** From the name and DuckDB's type of each column of any query. */
    static Query typed(String label, String query, List<List<Object>> described) {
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
        return new Query(label, "select " + String.join(", ", columns) + " from (" + query + "\n)", hints);
    }

    /** Casts DuckDB's own types to pystep's. A sum of integers, for one, has 128 bits. */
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

    Query limit(long rows) {
        return new Query(label, "from (" + sql + ") limit " + rows, hints);
    }

    /** Starts the query. The caller closes its rows. */
    RowStream stream(Duck duck) throws IOException {
        return RowStream.of(new QueryReader(this, duck), duck.scratch().allocator());
    }

    Schema schema(Duck duck) throws IOException {
        try (RowStream none = limit(0).stream(duck)) {
            return none.schema();
        }
    }
}

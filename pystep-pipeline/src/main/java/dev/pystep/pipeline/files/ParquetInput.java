package dev.pystep.pipeline.files;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Parquet files, with what their footers say that DuckDB ignores or would change. */
final class ParquetInput {
    private static final int MAX_DIGITS = 38;

    private ParquetInput() {}

    static Source open(String label, Path file, Duck duck) throws SQLException {
        String path = Duck.exactPath(file);
        String tree =
                "select name, coalesce(num_children, 0), coalesce(precision, 0) from parquet_schema(" + path + ")";
        check(label, duck.fetch(tree).iterator());
        Object rows = duck.fetch("select num_rows from parquet_file_metadata(" + path + ")")
                .get(0)
                .get(0);
        List<List<Object>> stored = duck.fetch("select decode(value) from parquet_kv_metadata(" + path
                + ") where key = " + Duck.literal(ArrowFooter.KEY));
        return new Source(
                label,
                "select * from read_parquet(" + path + ", hive_partitioning = false)",
                ((Number) rows).longValue(),
                stored.isEmpty()
                        ? List.of()
                        : ArrowFooter.decode((String) stored.get(0).get(0)),
                List.of());
    }

    /** Checks the next node of the footer's schema, which lists its tree depth first, and gives its name. */
    private static String check(String label, Iterator<List<Object>> nodes) {
        List<Object> node = nodes.next();
        String name = (String) node.get(0);
        if (((Number) node.get(2)).intValue() > MAX_DIGITS) {
            String why =
                    "the decimal field '" + name + "' has " + node.get(2) + " digits, and the limit is " + MAX_DIGITS;
            throw Source.unreadable(label, why, null);
        }
        List<String> children = new ArrayList<>();
        for (int i = 0; i < ((Number) node.get(1)).intValue(); i++) {
            children.add(check(label, nodes));
        }
        Names.conflict(children).ifPresent(why -> {
            throw Source.unreadable(label, why, null);
        });
        return name;
    }
}

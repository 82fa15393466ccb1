package dev.pystep.pipeline.files;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Parquet files, with what their footers say that DuckDB ignores or would change. */
final class ParquetInput {
    private static final int MAX_DIGITS = 38;

    private ParquetInput() {}

    static Source open(String label, Path file, Duck duck) throws IOException, SQLException {
        try (FileChannel channel = FileChannel.open(file)) {
            ParquetCheck.check(position -> Channels.newInputStream(channel.position(position)), channel.size());
        }
        String path = Duck.exactPath(file);
        String tree =
                "select name, coalesce(num_children, 0), coalesce(precision, 0) from parquet_schema(" + path + ")";
        check(label, duck.fetch(tree).iterator());
        // Some writers leave the file's own count at 0.
        Object rows = duck.fetch("select coalesce(sum(row_group_num_rows), 0) from parquet_metadata(" + path
                        + ") where column_id = 0")
                .get(0)
                .get(0);
        List<List<Object>> stored = duck.fetch("select decode(value) from parquet_kv_metadata(" + path
                + ") where key = " + Duck.literal(ArrowFooter.KEY));
        return new Source(
                label,
                "select * from " + table(label, path, duck),
                ((Number) rows).longValue(),
                stored.isEmpty()
                        ? List.of()
                        : ArrowFooter.decode((String) stored.get(0).get(0)),
                List.of());
    }

    /** The INT96 timestamps of Hive and Spark have nanoseconds and all years, and DuckDB's types only one or the other. */
    private static String table(String label, String path, Duck duck) throws SQLException {
        String call = "read_parquet(" + path + ", hive_partitioning = false";
        String inNanoseconds = call + ", int96_as = 'timestamp_ns')";
        if (duck.fetch("select 1 from parquet_schema(" + path + ") where type = 'INT96'")
                        .isEmpty()
                || !anyRowMatches(call + ", int96_as = 'struct')", "'time': '[\\d:]+\\.\\d{7}", duck)) {
            return call + ")";
        }
        if (anyRowMatches(inNanoseconds, "(: |, |\\[|=)-?infinity", duck)) {
            throw Source.unreadable(
                    label,
                    "its INT96 timestamps have both nanoseconds and years outside 1678 to 2261, which no type holds",
                    null);
        }
        return inNanoseconds;
    }

    private static boolean anyRowMatches(String table, String pattern, Duck duck) throws SQLException {
        return !duck.fetch("select 1 from " + table + " pystep_row where regexp_matches(pystep_row::varchar, "
                        + Duck.literal(pattern) + ") limit 1")
                .isEmpty();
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

package dev.pystep.io.duckdb;

import dev.pystep.io.Batches;
import dev.pystep.io.Layouts;
import dev.pystep.io.Projection;
import dev.pystep.io.Source;
import dev.pystep.io.Split;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Rows that a run keeps in a table of DuckDB's. */
record TableSource(String label, String table, Schema schema, long rows, Duck duck) implements Source {
    /** As many as DuckDB keeps in a row group. */
    private static final long SPLIT_ROWS = 122_880;

    @Override
    public List<Split> splits() {
        return LongStream.iterate(0, first -> first < rows, first -> first + SPLIT_ROWS)
                .<Split>mapToObj(first -> (projection, allocator) -> read(first, projection, allocator))
                .toList();
    }

    private Batches read(long first, Projection projection, BufferAllocator allocator) throws IOException {
        Schema wanted = projection.schemaOf(this);
        // SQL cannot select no column.
        List<Field> fields = wanted.getFields().isEmpty() ? schema.getFields().subList(0, 1) : wanted.getFields();
        String columns =
                fields.stream().map(field -> Duck.identifier(field.getName())).collect(Collectors.joining(", "));
        // An offset is slower, but a column named `rowid` hides the number of each row.
        String range =
                schema.getFields().stream().anyMatch(field -> field.getName().equalsIgnoreCase("rowid"))
                        ? " limit " + SPLIT_ROWS + " offset " + first
                        : " where rowid between " + first + " and " + (first + SPLIT_ROWS - 1);
        String sql = "select " + columns + " from " + table + range;
        return new Query(label, sql, fields)
                .stream(duck).batches().mapped(batch -> Layouts.select(wanted, batch, allocator));
    }
}

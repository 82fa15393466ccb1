package dev.pystep.pipeline;

import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.duckdb.SqlBinder;
import dev.pystep.io.duckdb.SqlTree;
import dev.pystep.io.sql.Sql;
import java.io.IOException;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The check of {@code sql} steps on the local engine. */
final class DuckSqlCheck extends SqlCheck<Source> {
    private final Duck duck;

    DuckSqlCheck(Duck duck) {
        this.duck = duck;
    }

    @Override
    protected Schema fieldsOf(Source table, String name) {
        return table.schema();
    }

    @Override
    protected Source emptyTable(Schema fields, String step) {
        return Sources.empty("step '" + step + "'", fields);
    }

    @Override
    protected @Nullable Source bind(Sql sql, Map<String, @Nullable Source> tables) throws IOException {
        return new SqlBinder(sql, new SqlTree(sql, duck), duck).bind(tables);
    }
}

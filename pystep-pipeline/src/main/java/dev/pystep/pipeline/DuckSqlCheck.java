package dev.pystep.pipeline;

import dev.pystep.pipeline.files.Batches;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.Source;
import dev.pystep.pipeline.files.Sql;
import dev.pystep.pipeline.files.SqlBinder;
import java.io.IOException;
import java.util.List;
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
    protected Schema fieldsOf(Source table, String name) throws IOException {
        return table.schema(duck);
    }

    @Override
    protected Source emptyTable(Schema fields, String step) {
        return Source.of(
                "step '" + step + "'",
                fields.getFields(),
                0,
                List.of(),
                allocator -> Batches.chained(List.of(), allocator));
    }

    @Override
    protected @Nullable Source bind(Sql sql, Map<String, @Nullable Source> tables) throws IOException {
        return new SqlBinder(sql, duck).bind(tables);
    }
}

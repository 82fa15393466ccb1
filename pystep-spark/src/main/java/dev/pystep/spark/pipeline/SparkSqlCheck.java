package dev.pystep.spark.pipeline;

import dev.pystep.io.sql.Sql;
import dev.pystep.pipeline.SqlCheck;
import dev.pystep.spark.internal.SparkTypes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The check of {@code sql} steps by Spark's analyzer, which starts no job. */
final class SparkSqlCheck extends SqlCheck<Dataset<Row>> {
    private final SparkSession spark;

    SparkSqlCheck(SparkSession spark) {
        this.spark = spark;
    }

    @Override
    protected Schema fieldsOf(Dataset<Row> table, String name) {
        return SparkTypes.toArrow(table.schema(), "The source '" + name + "'");
    }

    @Override
    protected Dataset<Row> emptyTable(Schema fields, String step) {
        return spark.createDataFrame(List.<Row>of(), SparkTypes.toSpark(fields, "The output of step '" + step + "'"));
    }

    @Override
    protected @Nullable Dataset<Row> bind(Sql sql, Map<String, @Nullable Dataset<Row>> tables) {
        Map<String, Dataset<Row>> read = new LinkedHashMap<>();
        for (String name : tables.keySet().stream().filter(sql::mentions).toList()) {
            Dataset<Row> table = tables.get(name);
            if (table == null) {
                // A step that does not declare its fields is refused on Spark, with a message of its own.
                return null;
            }
            read.put(name, table);
        }
        return new SparkSql(spark, sql).over(read, tables.keySet());
    }
}

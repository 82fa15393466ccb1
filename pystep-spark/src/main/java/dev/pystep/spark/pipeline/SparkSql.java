package dev.pystep.spark.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.sql.Sql;
import dev.pystep.io.sql.SqlDialect;
import dev.pystep.io.sql.SqlText;
import dev.pystep.spark.internal.Job;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** A {@code sql} step in Spark's dialect. */
record SparkSql(SparkSession spark, Sql sql) {
    /** With Spark's markers, to which the params are bound. */
    private String text() {
        return new SqlText(sql.text(), SqlDialect.SPARK)
                .tokens().stream()
                        .map(token -> token.kind() == SqlText.Kind.PARAM ? " :" + token.name() : token.text())
                        .collect(Collectors.joining());
    }

    /** Refuses all but a query, since Spark would run a command at once. */
    void check() {
        try {
            spark.sessionState().sqlParser().parseQuery(text());
        } catch (ParseException e) {
            throw refusal(e);
        }
    }

    /** The names are those of all inputs and earlier steps, among which a message looks for the one that was meant. */
    Dataset<Row> over(Map<String, Dataset<Row>> sources, Collection<String> names) {
        sources.forEach((name, rows) -> rows.createOrReplaceTempView(Job.quoted(name)));
        Map<String, Object> bound = new HashMap<>();
        sql.params().forEach((name, value) -> bound.put(name, literal(value)));
        try {
            return spark.sql(text(), bound);
        } catch (Exception e) {
            // Scala throws it without declaring it.
            if (e instanceof AnalysisException wrong) {
                String table = wrong.getMessageParameters().get("relationName");
                throw table != null && "TABLE_OR_VIEW_NOT_FOUND".equals(wrong.getCondition())
                        ? sql.refusalOfTable(table.replace("`", ""), names, wrong)
                        : refusal(wrong);
            }
            throw e;
        }
    }

    private static Column literal(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return functions.array(list.stream().map(SparkSql::literal).toArray(Column[]::new));
        }
        if (value instanceof Map<?, ?> map) {
            return functions.named_struct(map.entrySet().stream()
                    .flatMap(entry -> Stream.of(literal(entry.getKey()), literal(entry.getValue())))
                    .toArray(Column[]::new));
        }
        if (value instanceof BigInteger whole) {
            return whole.bitLength() < Integer.SIZE
                    ? functions.lit(whole.intValue())
                    : whole.bitLength() < Long.SIZE
                            ? functions.lit(whole.longValue())
                            : functions.lit(new BigDecimal(whole));
        }
        return functions.lit(value);
    }

    private PystepException refusal(AnalysisException wrong) {
        return new PystepException(
                PystepException.Code.INVALID,
                "Step '" + sql.step() + "', in Spark SQL: " + wrong.getSimpleMessage(),
                wrong);
    }
}

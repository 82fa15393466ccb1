package dev.pystep.io.duckdb;

import dev.pystep.io.parquet.ParquetSource;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Lets a query read Parquet files directly, so that DuckDB can skip the columns and row groups that it does not need. */
final class ParquetRelation {
    private ParquetRelation() {}

    /** Null if DuckDB might see other values than pystep's own reader does. */
    static @Nullable String of(ParquetSource source) {
        if (source.files().size() != 1 || source.schema().getFields().isEmpty()) {
            return null;
        }
        // DuckDB would cut the INT96 timestamps of Hive and Spark down to microseconds, and verifies no checksum.
        boolean inNanoseconds = source.schema().getFields().stream().anyMatch(ParquetRelation::hasNanoseconds);
        return (inNanoseconds || source.hasChecksums())
                ? null
                : "read_parquet(" + Duck.exactPath(source.files().get(0)) + ", hive_partitioning = false)";
    }

    private static boolean hasNanoseconds(Field field) {
        return (field.getType() instanceof ArrowType.Timestamp stamp && stamp.getUnit() == TimeUnit.NANOSECOND)
                || field.getChildren().stream().anyMatch(ParquetRelation::hasNanoseconds);
    }
}

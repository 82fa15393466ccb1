package dev.pystep.io.duckdb;

import dev.pystep.io.parquet.ArrowFooter;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** DuckDB has no durations and no zones. They cross it as plain numbers and instants, and a description beside them restores them. */
final class ArrowSchemas {
    private ArrowSchemas() {}

    /** The description, if these fields need one. */
    static Optional<String> encode(List<Field> fields) throws IOException {
        return fields.stream().anyMatch(ArrowSchemas::duckDbLacks)
                ? Optional.of(ArrowFooter.encode(new Schema(ArrowFooter.withSmallOffsets(fields))))
                : Optional.empty();
    }

    static List<Field> withDurationsAsCounts(List<Field> fields) {
        return fields.stream()
                .map(field -> new Field(
                        field.getName(),
                        new FieldType(
                                field.isNullable(),
                                field.getType() instanceof ArrowType.Duration
                                        ? new ArrowType.Int(64, true)
                                        : field.getType(),
                                null,
                                field.getMetadata()),
                        withDurationsAsCounts(field.getChildren())))
                .toList();
    }

    private static boolean duckDbLacks(Field field) {
        return field.getType() instanceof ArrowType.Duration
                || (field.getType() instanceof ArrowType.Timestamp stamp
                        && !Objects.requireNonNullElse(stamp.getTimezone(), "UTC")
                                .equals("UTC"))
                || field.getChildren().stream().anyMatch(ArrowSchemas::duckDbLacks);
    }
}

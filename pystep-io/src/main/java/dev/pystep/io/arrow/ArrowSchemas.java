package dev.pystep.io.arrow;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** Parquet has no durations and no zones. Arrow's readers and writers, and ours, keep them in a schema in the footer. */
public final class ArrowSchemas {
    public static final String KEY = "ARROW:schema";

    private ArrowSchemas() {}

    public static List<Field> decode(String entry) {
        try {
            ByteArrayInputStream bytes =
                    new ByteArrayInputStream(Base64.getMimeDecoder().decode(entry));
            return MessageSerializer.deserializeSchema(new ReadChannel(Channels.newChannel(bytes)))
                    .getFields();
        } catch (IOException | RuntimeException e) {
            // Written by a newer Arrow, or damaged. Parquet's own types still hold.
            return List.of();
        }
    }

    /** The footer's entry, if these fields need one. */
    public static Optional<String> encode(List<Field> fields) throws IOException {
        if (fields.stream().noneMatch(ArrowSchemas::parquetLacks)) {
            return Optional.empty();
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Schema schema = new Schema(withSmallOffsets(fields));
        MessageSerializer.serialize(new WriteChannel(Channels.newChannel(bytes)), schema);
        return Optional.of(Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }

    public static List<Field> withDurationsAsCounts(List<Field> fields) {
        return retyped(fields, type -> type instanceof ArrowType.Duration ? new ArrowType.Int(64, true) : type);
    }

    private static boolean parquetLacks(Field field) {
        return field.getType() instanceof ArrowType.Duration
                || (field.getType() instanceof ArrowType.Timestamp stamp
                        && !Objects.requireNonNullElse(stamp.getTimezone(), "UTC")
                                .equals("UTC"))
                || field.getChildren().stream().anyMatch(ArrowSchemas::parquetLacks);
    }

    public static List<Field> withSmallOffsets(List<Field> fields) {
        return retyped(fields, ArrowSchemas::withSmallOffsets);
    }

    /** Large offsets are DuckDB's choice, and no part of what a user's file says. */
    private static ArrowType withSmallOffsets(ArrowType type) {
        return switch (type.getTypeID()) {
            case LargeUtf8 -> ArrowType.Utf8.INSTANCE;
            case LargeBinary -> ArrowType.Binary.INSTANCE;
            case LargeList -> ArrowType.List.INSTANCE;
            default -> type;
        };
    }

    private static List<Field> retyped(List<Field> fields, UnaryOperator<ArrowType> change) {
        return fields.stream()
                .map(field -> new Field(
                        field.getName(),
                        new FieldType(field.isNullable(), change.apply(field.getType()), null, field.getMetadata()),
                        retyped(field.getChildren(), change)))
                .toList();
    }
}

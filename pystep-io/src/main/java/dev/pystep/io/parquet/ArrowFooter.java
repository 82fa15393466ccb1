package dev.pystep.io.parquet;

import dev.pystep.spi.types.Fields;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Parquet has no durations, zones, categories or metadata of fields. Arrow's writers, and pystep, keep them in a schema in the footer. */
public final class ArrowFooter {
    public static final String KEY = "ARROW:schema";

    private ArrowFooter() {}

    /** The fields in a footer's entry, or none if it cannot be read. */
    public static List<Field> decode(String entry) {
        try {
            byte[] bytes = Base64.getMimeDecoder().decode(entry);
            // Arrow allocates as many bytes as the message claims, which follows a marker in all but old files.
            if (Bytes.getInt(bytes, Bytes.getInt(bytes, 0) == -1 ? Integer.BYTES : 0) > bytes.length) {
                return List.of();
            }
            ReadChannel message = new ReadChannel(Channels.newChannel(new ByteArrayInputStream(bytes)));
            return MessageSerializer.deserializeSchema(message).getFields();
        } catch (IOException | RuntimeException | StackOverflowError e) {
            // The entry is damaged, or a newer Arrow wrote it. Parquet's own types still hold.
            return List.of();
        }
    }

    public static String encode(Schema schema) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        MessageSerializer.serialize(new WriteChannel(Channels.newChannel(bytes)), schema);
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    /** The field with offsets of 32 bits, and without the metadata that remarks on its values. */
    public static Field withOnlyItsType(Field field) {
        Map<String, String> metadata = new HashMap<>(field.getMetadata());
        metadata.keySet().removeIf(key -> !definesType(key));
        return ArrowTypes.with(
                field,
                withSmallOffsets(field.getType()),
                metadata,
                field.getChildren().stream().map(ArrowFooter::withOnlyItsType).toList());
    }

    /** The same fields with offsets of 32 bits at any depth. */
    public static List<Field> withSmallOffsets(List<Field> fields) {
        return fields.stream()
                .map(field -> ArrowTypes.with(
                        field,
                        withSmallOffsets(field.getType()),
                        field.getMetadata(),
                        withSmallOffsets(field.getChildren())))
                .toList();
    }

    private static ArrowType withSmallOffsets(ArrowType type) {
        return switch (type.getTypeID()) {
            case LargeUtf8 -> ArrowType.Utf8.INSTANCE;
            case LargeBinary -> ArrowType.Binary.INSTANCE;
            case LargeList -> ArrowType.List.INSTANCE;
            default -> type;
        };
    }

    /** A field with the zones, durations and metadata that the footer's Arrow schema gives it. */
    static Field restore(Field field, Field stored) {
        ArrowType type = field.getType();
        if (type instanceof ArrowType.Timestamp timestamp
                && timestamp.getTimezone() != null
                && stored.getType() instanceof ArrowType.Timestamp zoned
                && zoned.getTimezone() != null
                && !zoned.getTimezone().isEmpty()) {
            type = new ArrowType.Timestamp(timestamp.getUnit(), zoned.getTimezone());
        } else if (stored.getType() instanceof ArrowType.Duration && type.equals(new ArrowType.Int(64, true))) {
            type = stored.getType();
        }
        Map<String, String> metadata = new HashMap<>(stored.getMetadata());
        // A script cannot read a field of an extension type, but it can read the values that the type is stored as.
        metadata.keySet().removeIf(key -> definesType(key) && !key.equals(Fields.ROW_NUMBER));
        metadata.putAll(field.getMetadata());
        List<Field> children = new ArrayList<>(field.getChildren());
        for (int i = 0; children.size() == stored.getChildren().size() && i < children.size(); i++) {
            children.set(i, restore(children.get(i), stored.getChildren().get(i)));
        }
        return ArrowTypes.with(field, type, metadata, children);
    }

    /** Whether this key of a field's metadata is part of its type, and not a remark about its values. */
    private static boolean definesType(String key) {
        return key.startsWith("ARROW:extension:") || key.startsWith("pystep:");
    }
}

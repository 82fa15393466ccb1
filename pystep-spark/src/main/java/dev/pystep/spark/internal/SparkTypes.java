package dev.pystep.spark.internal;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;

/** Between Spark's types and Arrow's. One that the other side cannot hold exactly is refused by name. */
public final class SparkTypes {
    private static final Pattern EXACT = Pattern.compile(
            "boolean|integer|int(8|16|32)|double|float32|decimal.*|string.*|json|binary|date|duration|timestamp|timestamptz|Null");

    /** The metadata key for the Arrow form of a field that has what Spark's types lack: a zone, or the mark of JSON. */
    private static final String ARROW = "pystep.arrow";

    private SparkTypes() {}

    /** The owner starts a refusal. An instant's zone is its own or UTC, and never the session's or the machine's. */
    public static Schema toArrow(StructType fields, String owner) {
        for (StructField field : fields.fields()) {
            if (!isExact(field.dataType())) {
                throw PystepException.invalid(owner + " has the field '" + field.name() + "' of Spark's type "
                        + field.dataType().sql() + ", which pystep cannot keep exactly: cast it, or leave it out");
            }
        }
        return new Schema(
                Arrays.stream(fields.fields()).map(SparkTypes::toArrow).toList());
    }

    private static Field toArrow(StructField field) {
        DataType type = field.dataType().asNullable();
        if (field.metadata().contains(ARROW)) {
            Field kept = Schema.deserializeMessage(ByteBuffer.wrap(
                            Base64.getDecoder().decode(field.metadata().getString(ARROW))))
                    .getFields()
                    .get(0);
            if (ArrowUtils.fromArrowField(kept).asNullable().equals(type)) {
                return new Field(field.name(), kept.getFieldType(), kept.getChildren());
            }
        }
        return plain(field.name(), type);
    }

    private static Field plain(String name, DataType type) {
        return ArrowUtils.toArrowSchema(new StructType().add(name, type), "UTC", false, false)
                .getFields()
                .get(0);
    }

    /** Whether a field, or one within it, is of such a type. */
    public static boolean has(Field field, Predicate<ValueType> test) {
        return test.test(ValueType.of(field)) || field.getChildren().stream().anyMatch(child -> has(child, test));
    }

    /** Empty unless Spark would forget something of the field. */
    public static Metadata metadataOf(Field field) {
        boolean isRicher = has(
                field, type -> type.kind() == Kind.JSON || !zoneOf(type.field()).equals("UTC"));
        // Spark reads milliseconds as microseconds.
        Field read = FieldTypes.nameOf(field).equals("timestamptz_ms")
                ? Field.nullable(field.getName(), new ArrowType.Timestamp(TimeUnit.MICROSECOND, zoneOf(field)))
                : field;
        return !isRicher || !isExact(read)
                ? Metadata.empty()
                : new MetadataBuilder()
                        .putString(
                                ARROW,
                                Base64.getEncoder()
                                        .encodeToString(new Schema(List.of(Fields.nullableThroughout(read)))
                                                .serializeAsMessage()))
                        .build();
    }

    private static String zoneOf(Field field) {
        return field.getType() instanceof ArrowType.Timestamp stamp && stamp.getTimezone() != null
                ? stamp.getTimezone()
                : "UTC";
    }

    private static boolean isExact(DataType type) {
        if (type instanceof StructType struct) {
            return Arrays.stream(struct.fields()).allMatch(field -> isExact(field.dataType()));
        }
        if (type instanceof MapType map) {
            return isExact(map.keyType()) && isExact(map.valueType());
        }
        if (type instanceof ArrayType array) {
            return isExact(array.elementType());
        }
        return type instanceof NumericType
                || type instanceof DayTimeIntervalType
                || List.of(
                                DataTypes.BooleanType,
                                DataTypes.StringType,
                                DataTypes.BinaryType,
                                DataTypes.DateType,
                                DataTypes.TimestampType,
                                DataTypes.TimestampNTZType,
                                DataTypes.NullType)
                        .contains(type);
    }

    public static StructType toSpark(Schema fields, String owner) {
        for (Field field : fields.getFields()) {
            if (!isExact(field)) {
                throw PystepException.invalid(
                        owner + " has the field '" + field.getName() + "' of type " + FieldTypes.nameOf(field)
                                + ", which Spark cannot keep exactly: declare another, such as string");
            }
        }
        return new StructType(
                fields.getFields().stream().map(SparkTypes::toSpark).toArray(StructField[]::new));
    }

    private static StructField toSpark(Field field) {
        return new StructField(field.getName(), ArrowUtils.fromArrowField(field).asNullable(), true, metadataOf(field));
    }

    private static boolean isExact(Field field) {
        return field.getType().isComplex()
                ? field.getChildren().stream().allMatch(SparkTypes::isExact)
                : EXACT.matcher(FieldTypes.nameOf(field)).matches();
    }
}

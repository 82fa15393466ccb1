package dev.pystep.spark.internal;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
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

    /** The metadata key of a field with JSON in it, which is text to Spark, and parsed for the next script. */
    private static final String TYPE = "pystep.type";

    private SparkTypes() {}

    /** The owner starts a refusal. An instant's zone is UTC, and never the session's or the machine's. */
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
        Field named = field.metadata().contains(TYPE)
                ? FieldTypes.field(field.name(), field.metadata().getString(TYPE))
                : null;
        DataType type = field.dataType().asNullable();
        return named != null && toSpark(named).dataType().equals(type)
                ? named
                : ArrowUtils.toArrowSchema(new StructType().add(field.name(), type), "UTC", false, false)
                        .getFields()
                        .get(0);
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
        String name = FieldTypes.nameOf(field);
        Metadata metadata = name.matches("(?s).*\\bjson\\b(?!:).*")
                ? new MetadataBuilder().putString(TYPE, name).build()
                : Metadata.empty();
        return new StructField(field.getName(), ArrowUtils.fromArrowField(field).asNullable(), true, metadata);
    }

    private static boolean isExact(Field field) {
        return field.getType().isComplex()
                ? field.getChildren().stream().allMatch(SparkTypes::isExact)
                : EXACT.matcher(FieldTypes.nameOf(field)).matches();
    }
}

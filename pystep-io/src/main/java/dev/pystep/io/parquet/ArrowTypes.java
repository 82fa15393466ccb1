package dev.pystep.io.parquet;

import dev.pystep.io.Utf8;
import java.sql.Timestamp;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.IntervalUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** The Arrow type that each Parquet type is read as. */
final class ArrowTypes {
    static final String FIELD_ID = "PARQUET:field_id";
    static final String EXTENSION = ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME;
    static final String EXTENSION_METADATA = ArrowType.ExtensionType.EXTENSION_METADATA_KEY_METADATA;
    static final int MAX_DIGITS = 38;

    private static final ArrowType FLOAT32 = new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE);

    private ArrowTypes() {}

    static Field field(SchemaElement element, ArrowType type, boolean optional, List<Field> children) {
        Map<String, String> metadata = new HashMap<>();
        String extension = extensionOf(element);
        if (extension != null) {
            metadata.put(EXTENSION, extension);
            metadata.put(EXTENSION_METADATA, extension.startsWith("geoarrow") ? "{}" : "");
        }
        if (element.isSetField_id() && element.getField_id() >= 0) {
            metadata.put(FIELD_ID, Integer.toString(element.getField_id()));
        }
        boolean nullable = optional || type instanceof ArrowType.Null;
        return new Field(element.getName(), new FieldType(nullable, type, null, metadata), children);
    }

    private static @Nullable String extensionOf(SchemaElement element) {
        LogicalType logical = logicalType(element);
        if (logical.isSetJSON() || element.getConverted_type() == ConvertedType.JSON) {
            return "arrow.json";
        }
        if (logical.isSetGEOMETRY() || logical.isSetGEOGRAPHY()) {
            return "geoarrow.wkb";
        }
        return logical.isSetUUID() ? "arrow.uuid" : logical.isSetVARIANT() ? "arrow.parquet.variant" : null;
    }

    /** The element's logical type, of which no member is set if it has none . */
    static LogicalType logicalType(SchemaElement element) {
        return element.isSetLogicalType() ? element.getLogicalType() : new LogicalType();
    }

    static ArrowType of(ColumnDescriptor column) throws ParquetException {
        SchemaElement element = column.element();
        ParquetException.check(
                element.isSetType() && (column.type() != Type.FIXED_LEN_BYTE_ARRAY || column.width() > 0),
                "a field has no type");
        ArrowType type = fromLogicalType(logicalType(element));
        type = type == null && element.isSetConverted_type() ? fromConvertedType(element) : type;
        if (type instanceof ArrowType.Decimal decimal && decimal.getPrecision() > MAX_DIGITS) {
            throw new ParquetException("the decimal field '" + element.getName() + "' has " + decimal.getPrecision()
                    + " digits, and the limit is " + MAX_DIGITS);
        }
        if (type != null && !canStore(column, type)) {
            throw ParquetException.damaged(
                    "the field '" + element.getName() + "' cannot be stored as " + column.type());
        }
        return type != null ? type : fromPhysicalType(column);
    }

    private static @Nullable ArrowType fromLogicalType(LogicalType logical) {
        if (!logical.isSet()) {
            return null;
        }
        return switch (logical.getSetField()) {
            case STRING, ENUM, JSON -> ArrowType.Utf8.INSTANCE;
            case DECIMAL ->
                new ArrowType.Decimal(
                        logical.getDECIMAL().getPrecision(),
                        logical.getDECIMAL().getScale(),
                        128);
            case DATE -> new ArrowType.Date(DateUnit.DAY);
            case TIME -> time(unitOf(logical.getTIME().getUnit()));
            case TIMESTAMP ->
                new ArrowType.Timestamp(
                        unitOf(logical.getTIMESTAMP().getUnit()),
                        logical.getTIMESTAMP().isIsAdjustedToUTC() ? "UTC" : null);
            case INTEGER ->
                new ArrowType.Int(
                        logical.getINTEGER().getBitWidth(), logical.getINTEGER().isIsSigned());
            case UNKNOWN -> ArrowType.Null.INSTANCE;
            case UUID -> new ArrowType.FixedSizeBinary(16);
            case FLOAT16 -> FLOAT32;
            default -> null;
        };
    }

    private static @Nullable ArrowType fromConvertedType(SchemaElement element) {
        String name = element.getConverted_type().name();
        return switch (element.getConverted_type()) {
            case UTF8, ENUM, JSON -> ArrowType.Utf8.INSTANCE;
            case DECIMAL -> new ArrowType.Decimal(element.getPrecision(), element.getScale(), 128);
            case DATE -> new ArrowType.Date(DateUnit.DAY);
            case TIME_MILLIS -> time(TimeUnit.MILLISECOND);
            case TIME_MICROS -> time(TimeUnit.MICROSECOND);
            // Writers used these for local times as well as for instants, so no zone is assumed.
            case TIMESTAMP_MILLIS -> new ArrowType.Timestamp(TimeUnit.MILLISECOND, null);
            case TIMESTAMP_MICROS -> new ArrowType.Timestamp(TimeUnit.MICROSECOND, null);
            case INT_8, INT_16, INT_32, INT_64, UINT_8, UINT_16, UINT_32, UINT_64 ->
                new ArrowType.Int(Integer.parseInt(name.substring(name.indexOf('_') + 1)), name.startsWith("INT"));
            case INTERVAL -> new ArrowType.Interval(IntervalUnit.MONTH_DAY_NANO);
            default -> null;
        };
    }

    private static ArrowType fromPhysicalType(ColumnDescriptor column) {
        return switch (column.type()) {
            case BOOLEAN -> ArrowType.Bool.INSTANCE;
            case INT32, INT64 -> new ArrowType.Int(8 * column.width(), true);
            case INT96 -> new ArrowType.Timestamp(TimeUnit.MICROSECOND, null);
            case FLOAT -> FLOAT32;
            case DOUBLE -> new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE);
            case BYTE_ARRAY -> ArrowType.Binary.INSTANCE;
            case FIXED_LEN_BYTE_ARRAY -> new ArrowType.FixedSizeBinary(column.width());
        };
    }

    private static boolean canStore(ColumnDescriptor column, ArrowType type) {
        boolean isInteger = column.type() == Type.INT32 || column.type() == Type.INT64;
        boolean isFixed = column.type() == Type.FIXED_LEN_BYTE_ARRAY;
        boolean isBytes = isFixed || column.type() == Type.BYTE_ARRAY;
        return switch (type.getTypeID()) {
            case Utf8 -> isBytes;
            case Decimal -> {
                ArrowType.Decimal decimal = (ArrowType.Decimal) type;
                yield (isInteger || isBytes) && decimal.getPrecision() > 0 && decimal.getScale() >= 0;
            }
            case Int -> isInteger && Set.of(8, 16, 32, 64).contains(((ArrowType.Int) type).getBitWidth());
            case Date, Time, Timestamp -> isInteger;
            case FixedSizeBinary -> isFixed && column.width() == 16;
            case FloatingPoint -> isFixed && column.width() == 2;
            case Interval -> isFixed && column.width() == 12;
            default -> true;
        };
    }

    private static ArrowType time(TimeUnit unit) {
        return new ArrowType.Time(unit, unit == TimeUnit.MILLISECOND ? 32 : 64);
    }

    private static TimeUnit unitOf(org.apache.parquet.format.TimeUnit unit) {
        return unit.isSetMILLIS()
                ? TimeUnit.MILLISECOND
                : unit.isSetMICROS() ? TimeUnit.MICROSECOND : TimeUnit.NANOSECOND;
    }

    /** The nanoseconds in one tick of a time or timestamp, and 1 for any other type. */
    static long tick(ArrowType type) {
        TimeUnit unit = type instanceof ArrowType.Time time
                ? time.getUnit()
                : type instanceof ArrowType.Timestamp timestamp ? timestamp.getUnit() : TimeUnit.NANOSECOND;
        return switch (unit) {
            case SECOND -> 1_000_000_000;
            case MILLISECOND -> 1_000_000;
            case MICROSECOND -> 1_000;
            case NANOSECOND -> 1;
        };
    }

    static Field with(Field field, ArrowType type, Map<String, String> metadata, List<Field> children) {
        return new Field(field.getName(), new FieldType(field.isNullable(), type, null, metadata), children);
    }
}

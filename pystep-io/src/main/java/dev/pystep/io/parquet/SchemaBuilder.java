package dev.pystep.io.parquet;

import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.Layout;
import dev.pystep.spi.types.ValueType;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.DateType;
import org.apache.parquet.format.DecimalType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.Float16Type;
import org.apache.parquet.format.IntType;
import org.apache.parquet.format.JsonType;
import org.apache.parquet.format.ListType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.MapType;
import org.apache.parquet.format.MicroSeconds;
import org.apache.parquet.format.MilliSeconds;
import org.apache.parquet.format.NanoSeconds;
import org.apache.parquet.format.NullType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.StringType;
import org.apache.parquet.format.TimeType;
import org.apache.parquet.format.TimestampType;
import org.apache.parquet.format.Type;
import org.apache.parquet.format.UUIDType;

/** The Parquet schema elements that an Arrow field is written as. */
final class SchemaBuilder {
    private static final int INT32_DIGITS = 9;
    private static final int INT64_DIGITS = 18;

    private final String topName;
    private final List<SchemaElement> elements = new ArrayList<>();

    private SchemaBuilder(String topName) {
        this.topName = topName;
    }

    static ParquetField build(Field field) throws ParquetException {
        SchemaBuilder builder = new SchemaBuilder(field.getName());
        builder.add(field, field.getName());
        return SchemaParser.parseField(builder.elements);
    }

    private void add(Field field, String name) throws ParquetException {
        ArrowType type = field.getType() instanceof ArrowType.ExtensionType extension
                ? extension.storageType()
                : field.getType();
        boolean optional = field.isNullable() || type instanceof ArrowType.Null;
        SchemaElement element = new SchemaElement(name)
                .setRepetition_type(optional ? FieldRepetitionType.OPTIONAL : FieldRepetitionType.REQUIRED);
        String id = field.getMetadata().get(ArrowTypes.FIELD_ID);
        if (id != null && id.matches("\\d{1,10}") && Long.parseLong(id) <= Integer.MAX_VALUE) {
            element.setField_id(Integer.parseInt(id));
        }
        elements.add(element);
        List<Field> children = field.getChildren();
        switch (type.getTypeID()) {
            case List, LargeList, FixedSizeList -> {
                annotate(element.setNum_children(1), LogicalType.LIST(new ListType()), ConvertedType.LIST);
                addRepeated("list", 1);
                add(children.get(0), "element");
            }
            case Map -> {
                annotate(element.setNum_children(1), LogicalType.MAP(new MapType()), ConvertedType.MAP);
                addRepeated("key_value", 2);
                add(Fields.nullable(children.get(0).getChildren().get(0), false), "key");
                add(children.get(0).getChildren().get(1), "value");
            }
            case Struct -> {
                if (children.isEmpty()) {
                    throw refusal("is a struct without members. Write Arrow");
                }
                element.setNum_children(children.size());
                for (Field child : children) {
                    add(child, child.getName());
                }
            }
            default -> setLeafType(element, type, ValueType.of(field).kind());
        }
    }

    private void addRepeated(String name, int children) {
        elements.add(new SchemaElement(name)
                .setRepetition_type(FieldRepetitionType.REPEATED)
                .setNum_children(children));
    }

    private void setLeafType(SchemaElement element, ArrowType type, Kind kind) throws ParquetException {
        int width = Layout.of(type).width();
        switch (type.getTypeID()) {
            case Null -> element.setType(Type.INT32).setLogicalType(LogicalType.UNKNOWN(new NullType()));
            case Bool -> element.setType(Type.BOOLEAN);
            case Int -> setInteger(element, (ArrowType.Int) type);
            case Duration -> element.setType(Type.INT64);
            case FloatingPoint -> {
                if (width == 2) {
                    fixed(element, 2).setLogicalType(LogicalType.FLOAT16(new Float16Type()));
                } else {
                    element.setType(width == 4 ? Type.FLOAT : Type.DOUBLE);
                }
            }
            case Decimal -> setDecimal(element, (ArrowType.Decimal) type);
            case Utf8, LargeUtf8 ->
                annotate(
                        element.setType(Type.BYTE_ARRAY),
                        kind == Kind.JSON ? LogicalType.JSON(new JsonType()) : LogicalType.STRING(new StringType()),
                        kind == Kind.JSON ? ConvertedType.JSON : ConvertedType.UTF8);
            case Binary, LargeBinary -> element.setType(Type.BYTE_ARRAY);
            case FixedSizeBinary -> {
                if (width == 0) {
                    element.setType(Type.BYTE_ARRAY);
                } else {
                    fixed(element, width).setLogicalType(kind == Kind.UUID ? LogicalType.UUID(new UUIDType()) : null);
                }
            }
            case Date -> annotate(element.setType(Type.INT32), LogicalType.DATE(new DateType()), ConvertedType.DATE);
            case Time ->
                element.setType(width == 4 ? Type.INT32 : Type.INT64)
                        .setLogicalType(LogicalType.TIME(new TimeType(false, unit(((ArrowType.Time) type).getUnit()))));
            case Timestamp -> setTimestamp(element, (ArrowType.Timestamp) type);
            case Interval -> fixed(element, 12).setConverted_type(ConvertedType.INTERVAL);
            default -> throw refusal("is of type " + type + ". `drop` it, or write Arrow");
        }
    }

    private static void setInteger(SchemaElement element, ArrowType.Int type) {
        int bits = type.getBitWidth();
        element.setType(bits == 64 ? Type.INT64 : Type.INT32);
        if (bits < 32 || !type.getIsSigned()) {
            annotate(
                    element,
                    LogicalType.INTEGER(new IntType((byte) bits, type.getIsSigned())),
                    ConvertedType.valueOf((type.getIsSigned() ? "INT_" : "UINT_") + bits));
        }
    }

    private void setDecimal(SchemaElement element, ArrowType.Decimal type) throws ParquetException {
        int digits = type.getPrecision();
        if (digits > ArrowTypes.MAX_DIGITS) {
            throw refusal("is a decimal of more than 38 digits. Write Arrow");
        }
        if (type.getScale() < 0 || type.getScale() > digits) {
            throw refusal("is a decimal whose scale is negative or more than its digits. Write Arrow");
        }
        if (digits > INT64_DIGITS) {
            // Spark and Hive expect the fewest bytes that hold the digits and a sign.
            fixed(element, BigInteger.TEN.pow(digits).bitLength() / 8 + 1);
        } else {
            element.setType(digits > INT32_DIGITS ? Type.INT64 : Type.INT32);
        }
        element.setPrecision(digits).setScale(type.getScale());
        annotate(element, LogicalType.DECIMAL(new DecimalType(type.getScale(), digits)), ConvertedType.DECIMAL);
    }

    private static void setTimestamp(SchemaElement element, ArrowType.Timestamp type) {
        boolean isInstant = type.getTimezone() != null && !type.getTimezone().isEmpty();
        org.apache.parquet.format.TimeUnit unit = unit(type.getUnit());
        element.setType(Type.INT64).setLogicalType(LogicalType.TIMESTAMP(new TimestampType(isInstant, unit)));
        // The format asks for this on local times too, for the readers that know no logical types.
        if (!unit.isSetNANOS()) {
            element.setConverted_type(
                    unit.isSetMILLIS() ? ConvertedType.TIMESTAMP_MILLIS : ConvertedType.TIMESTAMP_MICROS);
        }
    }

    /** Parquet has no seconds. */
    private static org.apache.parquet.format.TimeUnit unit(TimeUnit unit) {
        return switch (unit) {
            case SECOND, MILLISECOND -> org.apache.parquet.format.TimeUnit.MILLIS(new MilliSeconds());
            case MICROSECOND -> org.apache.parquet.format.TimeUnit.MICROS(new MicroSeconds());
            case NANOSECOND -> org.apache.parquet.format.TimeUnit.NANOS(new NanoSeconds());
        };
    }

    private static SchemaElement fixed(SchemaElement element, int width) {
        return element.setType(Type.FIXED_LEN_BYTE_ARRAY).setType_length(width);
    }

    private static void annotate(SchemaElement element, LogicalType logical, ConvertedType converted) {
        element.setLogicalType(logical).setConverted_type(converted);
    }

    private ParquetException refusal(String why) {
        return new ParquetException("the field '" + topName + "' " + why);
    }
}

package dev.pystep.hop;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampMicroTZVector;
import org.apache.arrow.vector.TimeStampNanoTZVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hop.core.Const;
import org.apache.hop.core.exception.HopPluginException;
import org.apache.hop.core.exception.HopValueException;
import org.apache.hop.core.row.IValueMeta;
import org.apache.hop.core.row.value.ValueMetaFactory;
import org.apache.hop.core.row.value.ValueMetaString;
import org.jspecify.annotations.Nullable;

/** Hop's types and values as pystep's, and back. Each way is exact, or an error. */
@SuppressWarnings("JavaUtilDate") // Hop's own.
final class HopTypes {
    static final List<String> NAMES =
            List.of("String", "Integer", "Number", "BigNumber", "Boolean", "Date", "Timestamp", "Binary", "JSON");

    private static final long NANOS = 1_000_000_000;
    private static final ObjectReader EXACT_JSON =
            new ObjectMapper().reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private HopTypes() {}

    static IValueMeta declared(String name, String type) {
        if (NAMES.stream().noneMatch(type::equalsIgnoreCase)) {
            throw PystepException.invalid("The type of the field '" + name + "' must be one of " + NAMES);
        }
        try {
            return ValueMetaFactory.createValueMeta(name, ValueMetaFactory.getIdForValueMeta(type));
        } catch (HopPluginException e) {
            throw PystepException.invalid("This Hop lacks the type " + type);
        }
    }

    /** Nanoseconds reach only from 1678 to 2261, so a Timestamp that is known to have fewer digits gets microseconds. */
    static String nameOf(IValueMeta field) {
        return switch (field.getType()) {
            case IValueMeta.TYPE_STRING -> "string";
            case IValueMeta.TYPE_INTEGER -> "integer";
            case IValueMeta.TYPE_NUMBER -> "double";
            case IValueMeta.TYPE_BIGNUMBER -> "numeric";
            case IValueMeta.TYPE_BOOLEAN -> "boolean";
            case IValueMeta.TYPE_DATE -> "timestamptz_ms";
            case IValueMeta.TYPE_TIMESTAMP ->
                field.getLength() >= 0 && field.getLength() <= 6 ? "timestamptz" : "timestamptz_ns";
            case IValueMeta.TYPE_BINARY -> "binary";
            case IValueMeta.TYPE_JSON -> "json";
            default ->
                throw PystepException.invalid(
                        "The field '" + field.getName() + "' is of Hop's type " + field.getTypeDesc()
                                + ", which Python cannot get: convert or remove it in a Select values transform");
        };
    }

    /** The one that holds what was inferred. */
    static String hopNameOf(Field field) {
        return switch (ValueType.of(field).kind()) {
            case SIGNED -> "Integer";
            case FLOAT -> "Number";
            case DECIMAL, NUMERIC, UNSIGNED -> "BigNumber";
            case BOOLEAN -> "Boolean";
            case DATE -> "Date";
            case TIMESTAMP, INSTANT -> FieldTypes.nameOf(field).endsWith("_ms") ? "Date" : "Timestamp";
            case BINARY -> "Binary";
            case JSON, LIST, STRUCT, MAP -> "JSON";
            default -> "String";
        };
    }

    static Schema schemaOf(List<IValueMeta> fields) {
        return new Schema(fields.stream()
                .map(field -> FieldTypes.field(field.getName(), nameOf(field)))
                .toList());
    }

    /** The value is in normal storage, and not null. */
    static void put(Object value, IValueMeta field, FieldVector vector, int row) {
        switch (field.getType()) {
            case IValueMeta.TYPE_INTEGER -> ((BigIntVector) vector).set(row, (Long) value);
            case IValueMeta.TYPE_NUMBER -> ((Float8Vector) vector).set(row, (Double) value);
            case IValueMeta.TYPE_BOOLEAN -> ((BitVector) vector).set(row, (Boolean) value ? 1 : 0);
            case IValueMeta.TYPE_BINARY -> ((VarBinaryVector) vector).setSafe(row, (byte[]) value);
            case IValueMeta.TYPE_DATE, IValueMeta.TYPE_TIMESTAMP ->
                ((TimeStampVector) vector).set(row, ticks((Date) value, field, vector));
            case IValueMeta.TYPE_STRING ->
                ((VarCharVector) vector)
                        .setSafe(row, utf8(Const.trimToType((String) value, field.getTrimType()), field));
            default -> ((VarCharVector) vector).setSafe(row, utf8(value.toString(), field));
        }
    }

    private static byte[] utf8(String text, IValueMeta field) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        // Half a surrogate pair would have become a question mark.
        if (!new String(bytes, StandardCharsets.UTF_8).equals(text)) {
            throw new PystepException(
                    PystepException.Code.DATA,
                    "The field '" + field.getName() + "' has a text with half a surrogate pair");
        }
        return bytes;
    }

    private static long tick(FieldVector vector) {
        return vector instanceof TimeStampNanoTZVector
                ? 1
                : vector instanceof TimeStampMicroTZVector ? 1_000 : 1_000_000;
    }

    private static long ticks(Date value, IValueMeta field, FieldVector vector) {
        Instant instant = HopDates.instantOf(value, field.getName());
        long tick = tick(vector);
        if (instant.getNano() % tick != 0 || Math.abs(instant.getEpochSecond()) >= Long.MAX_VALUE / (NANOS / tick)) {
            throw new PystepException(
                    PystepException.Code.DATA,
                    "The field '" + field.getName() + "' has the value " + instant
                            + ", which would change. In a Select values transform,"
                            + " make it a Timestamp of length 6 for any year, or of length 9 for nanoseconds");
        }
        return instant.getEpochSecond() * (NANOS / tick) + instant.getNano() / tick;
    }

    static @Nullable Object get(FieldVector vector, int row, IValueMeta field) throws HopValueException {
        if (vector.isNull(row)) {
            return null;
        }
        if (vector instanceof TimeStampVector stamps) {
            long perSecond = NANOS / tick(vector);
            Instant instant = Instant.ofEpochSecond(
                    Math.floorDiv(stamps.get(row), perSecond),
                    Math.floorMod(stamps.get(row), perSecond) * tick(vector));
            Timestamp stamp = HopDates.stampOf(instant, field.getName());
            return field.getType() == IValueMeta.TYPE_DATE ? new Date(stamp.getTime()) : stamp;
        }
        if (vector instanceof VarCharVector texts) {
            String text = new String(texts.get(row), StandardCharsets.UTF_8);
            return field.isString() ? text : field.isBigNumber() ? new BigDecimal(text) : json(text, field);
        }
        return vector.getObject(row);
    }

    /** Hop parses fractions as doubles. */
    private static Object json(String text, IValueMeta field) throws HopValueException {
        Object parsed = field.convertData(new ValueMetaString(), text);
        try {
            if (EXACT_JSON.readTree(text).equals(EXACT_JSON.readTree(String.valueOf(parsed)))) {
                return parsed;
            }
        } catch (JsonProcessingException e) {
            throw new HopValueException(e);
        }
        throw new PystepException(
                PystepException.Code.DATA,
                "The field '" + field.getName()
                        + "' has a number that Hop's JSON would round: make the field a String");
    }
}

package dev.pystep.spi.types;

import static java.util.stream.Collectors.joining;

import dev.pystep.spi.util.Json;
import java.sql.Timestamp;
import java.time.Duration;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/**
 * An Arrow field, as the type table sees it.
 *
 * @param children as in Arrow, so a map has one: the struct of its entries
 */
public record ValueType(Field field, Kind kind, Layout layout, List<ValueType> children) {
    static final String EXTENSION = ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME;
    static final String JSON_EXTENSION = "arrow.json";
    static final String NUMERIC_EXTENSION = "pystep.numeric";
    static final String UUID_EXTENSION = "arrow.uuid";
    static final String MAX_LENGTH = "pystep:max_length";

    public static ValueType of(Field field) {
        Layout layout = Layout.of(field.getType());
        List<ValueType> children =
                field.getChildren().stream().map(ValueType::of).toList();
        return new ValueType(field, kindOf(field, layout), layout, children);
    }

    private static Kind kindOf(Field field, Layout layout) {
        ArrowType type = field.getType();
        Kind stored =
                switch (type.getTypeID()) {
                    case Bool -> Kind.BOOLEAN;
                    case Int -> ((ArrowType.Int) type).getIsSigned() ? Kind.SIGNED : Kind.UNSIGNED;
                    case FloatingPoint -> layout.width() >= 4 ? Kind.FLOAT : Kind.OPAQUE;
                    case Decimal -> Kind.DECIMAL;
                    case Utf8, LargeUtf8 -> Kind.STRING;
                    case Binary, LargeBinary, FixedSizeBinary -> Kind.BINARY;
                    case Date -> Kind.DATE;
                    case Time -> Kind.TIME;
                    case Duration -> Kind.DURATION;
                    case Timestamp -> zoneOf(type) == null ? Kind.TIMESTAMP : Kind.INSTANT;
                    case List, LargeList, FixedSizeList -> Kind.LIST;
                    case Struct -> Kind.STRUCT;
                    case Map -> Kind.MAP;
                    default -> Kind.OPAQUE;
                };
        return switch (field.getMetadata().getOrDefault(EXTENSION, "")) {
            case "" -> stored;
            case JSON_EXTENSION -> stored == Kind.STRING ? Kind.JSON : Kind.OPAQUE;
            case NUMERIC_EXTENSION -> stored == Kind.STRING ? Kind.NUMERIC : Kind.OPAQUE;
            case UUID_EXTENSION -> stored == Kind.BINARY && layout.width() == 16 ? Kind.UUID : Kind.OPAQUE;
            default -> Kind.OPAQUE;
        };
    }

    private static @Nullable String zoneOf(ArrowType type) {
        String zone = type instanceof ArrowType.Timestamp timestamp ? timestamp.getTimezone() : null;
        return zone == null || zone.isEmpty() ? null : zone;
    }

    /** The name that users write. Two fields with the same one hold the same values. */
    public String name() {
        int bits = 8 * layout.width();
        return switch (kind) {
            case SIGNED -> bits == 64 ? "integer" : "int" + bits;
            case UNSIGNED -> "uint" + bits;
            case FLOAT -> bits == 64 ? "double" : "float32";
            case DECIMAL ->
                "decimal(" + decimal().getPrecision() + "," + decimal().getScale() + ")";
            case STRING, BINARY -> keyword() + lengthSuffix();
            case TIME, DURATION, TIMESTAMP -> keyword() + unitSuffix();
            case INSTANT -> "timestamptz" + unitSuffix();
            case LIST -> "list<" + members().get(0).name() + ">" + lengthSuffix();
            case MAP -> members().stream().map(ValueType::name).collect(joining(", ", "map<", ">"));
            case STRUCT ->
                children.stream()
                        .map(child -> quotedIfNeeded(child.field.getName()) + ": " + child.name())
                        .collect(joining(", ", "struct<", ">"));
            case OPAQUE ->
                field.getMetadata().getOrDefault(EXTENSION, field.getType().toString());
            case BOOLEAN, NUMERIC, JSON, UUID, DATE -> keyword();
        };
    }

    private String keyword() {
        return kind.name().toLowerCase(Locale.ROOT);
    }

    private String lengthSuffix() {
        return length() == null ? "" : "(" + length() + ")";
    }

    private String unitSuffix() {
        return switch (unit()) {
            case SECOND -> "_s";
            case MILLISECOND -> "_ms";
            case MICROSECOND -> "";
            case NANOSECOND -> "_ns";
        };
    }

    private static String quotedIfNeeded(String name) {
        return name.matches("\\w+") ? name : Json.text(name);
    }

    public ArrowType.Decimal decimal() {
        return (ArrowType.Decimal) field.getType();
    }

    private TimeUnit unit() {
        if (field.getType() instanceof ArrowType.Time time) {
            return time.getUnit();
        }
        return field.getType() instanceof ArrowType.Duration duration
                ? duration.getUnit()
                : ((ArrowType.Timestamp) field.getType()).getUnit();
    }

    /** The nanoseconds in one tick of a time, duration or timestamp. */
    public long nanos() {
        return switch (unit()) {
            case SECOND -> 1_000_000_000;
            case MILLISECOND -> 1_000_000;
            case MICROSECOND -> 1_000;
            case NANOSECOND -> 1;
        };
    }

    /** The most characters of a string, or the exact size of a fixed binary or list. */
    public @Nullable Integer length() {
        if (kind == Kind.STRING) {
            String limit = field.getMetadata().get(MAX_LENGTH);
            return limit == null ? null : Integer.valueOf(limit);
        }
        boolean fixed = layout.form() == (kind == Kind.BINARY ? Layout.Form.FIXED : Layout.Form.FIXED_LIST);
        return fixed ? Integer.valueOf(layout.width()) : null;
    }

    /** The children, but for a map its key and its value. */
    public List<ValueType> members() {
        return kind == Kind.MAP ? children.get(0).children : children;
    }

    /** How many parts of a message a column of this type takes. */
    public int partCount() {
        if (kind == Kind.OPAQUE) {
            return 1;
        }
        int own =
                switch (layout.form()) {
                    case STRUCT -> 1;
                    case BYTES -> 3;
                    default -> 2;
                };
        return own + children.stream().mapToInt(ValueType::partCount).sum();
    }

    /** What the worker builds its converter from. */
    public Map<String, Object> describe() {
        Map<String, Object> described = new LinkedHashMap<>();
        described.put("name", field.getName());
        described.put("type", name());
        described.put("kind", keyword());
        described.put("size", layout.width());
        described.put("length", length());
        switch (kind) {
            case DECIMAL -> {
                described.put("precision", decimal().getPrecision());
                described.put("scale", decimal().getScale());
            }
            case TIME, DURATION, TIMESTAMP, INSTANT -> {
                described.put("nanos", nanos());
                described.put("zone", zoneOf(field.getType()));
            }
            case LIST, STRUCT, MAP ->
                described.put(
                        "children", members().stream().map(ValueType::describe).toList());
            default -> {}
        }
        return described;
    }
}

package dev.pystep.spi.types;

import dev.pystep.PystepException;
import dev.pystep.spi.util.Json;
import dev.pystep.spi.util.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** Reads type names, such as {@code struct<id: integer, "unit price": decimal(9,2)>}. */
public final class TypeParser {
    private static final int MAX_DIGITS = 38;
    private static final Pattern WORD = Pattern.compile("\\w+");
    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");
    private static final Pattern FIELD_NAME = Pattern.compile("\"(?:[^\"\\\\]|\\\\.)*+\"|[^\":,<>]*[^\":,<>\\s]");
    private static final Map<String, String> OTHER_NAMES = Map.of(
            "int", "integer", "int64", "integer", "bigint", "integer", "float", "double", "str", "string", "text",
            "string", "bool", "boolean");
    private static final Map<String, TimeUnit> UNITS = Map.of(
            "_s", TimeUnit.SECOND, "_ms", TimeUnit.MILLISECOND, "", TimeUnit.MICROSECOND, "_ns", TimeUnit.NANOSECOND);
    private static final Map<String, ArrowType> SIMPLE = simpleTypes();

    private final String text;
    private final String zone;
    private int at;

    private TypeParser(String text, String zone) {
        this.text = text;
        this.zone = zone;
    }

    /** A nullable field; a {@code timestamptz} gets the zone. */
    public static Field parse(String name, String text, String zone) {
        TypeParser parser = new TypeParser(text, zone);
        Field field = parser.field(name, 0);
        if (!text.substring(parser.at).isBlank()) {
            throw parser.wrong("it should end after '" + text.substring(0, parser.at) + "'");
        }
        return field;
    }

    private static Map<String, ArrowType> simpleTypes() {
        Map<String, ArrowType> types = new HashMap<>();
        types.put("boolean", ArrowType.Bool.INSTANCE);
        for (int bits = 8; bits <= 64; bits *= 2) {
            types.put(bits == 64 ? "integer" : "int" + bits, new ArrowType.Int(bits, true));
            types.put("uint" + bits, new ArrowType.Int(bits, false));
        }
        types.put("double", new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE));
        types.put("float32", new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
        types.put("binary", ArrowType.Binary.INSTANCE);
        types.put("date", new ArrowType.Date(DateUnit.DAY));
        UNITS.forEach((suffix, unit) -> {
            types.put("time" + suffix, new ArrowType.Time(unit, suffix.matches("_m?s") ? 32 : 64));
            types.put("duration" + suffix, new ArrowType.Duration(unit));
            types.put("timestamp" + suffix, new ArrowType.Timestamp(unit, null));
        });
        return types;
    }

    private Field field(String name, int depth) {
        if (depth > Fields.MAX_DEPTH) {
            throw wrong("it is nested more than " + Fields.MAX_DEPTH + " deep");
        }
        String word = take(WORD, "a type").toLowerCase(Locale.ROOT);
        word = OTHER_NAMES.getOrDefault(word, word);
        return switch (word) {
            case "string" -> leaf(name, ArrowType.Utf8.INSTANCE, skip("(") ? maxLength() : Map.of());
            case "json" -> extension(name, ArrowType.Utf8.INSTANCE, ValueType.JSON_EXTENSION);
            case "numeric" -> extension(name, ArrowType.Utf8.INSTANCE, ValueType.NUMERIC_EXTENSION);
            case "uuid" -> extension(name, new ArrowType.FixedSizeBinary(16), ValueType.UUID_EXTENSION);
            case "decimal" -> Field.nullable(name, decimal());
            case "timestamptz", "timestamptz_s", "timestamptz_ms", "timestamptz_ns" ->
                Field.nullable(
                        name,
                        new ArrowType.Timestamp(
                                Objects.requireNonNull(UNITS.get(word.substring("timestamptz".length()))), zone));
            case "list" -> list(name, depth + 1);
            case "map" -> map(name, depth + 1);
            case "struct" -> struct(name, depth + 1);
            default -> Field.nullable(name, simple(word));
        };
    }

    private ArrowType simple(String word) {
        ArrowType type = SIMPLE.get(word);
        if (type == null) {
            TreeSet<String> known = new TreeSet<>(SIMPLE.keySet());
            known.addAll(List.of("string", "json", "uuid", "decimal", "timestamptz", "list", "map", "struct"));
            throw wrong("there is no type '" + word + "'" + Spelling.advice(word, known));
        }
        return type;
    }

    private static Field leaf(String name, ArrowType type, Map<String, String> metadata) {
        return new Field(name, new FieldType(true, type, null, metadata), List.of());
    }

    private static Field extension(String name, ArrowType storage, String extension) {
        String details = ArrowType.ExtensionType.EXTENSION_METADATA_KEY_METADATA;
        return leaf(name, storage, Map.of(ValueType.EXTENSION, extension, details, ""));
    }

    private Map<String, String> maxLength() {
        String length = take(NUMBER, "a length");
        expect(")");
        return Map.of(ValueType.MAX_LENGTH, length);
    }

    private ArrowType decimal() {
        if (!skip("(")) {
            throw wrong("a decimal needs its digits and places, as in decimal(18,2)");
        }
        int precision = Integer.parseInt(take(NUMBER, "the number of digits"));
        int scale = skip(",") ? Integer.parseInt(take(NUMBER, "the number of places")) : 0;
        expect(")");
        if (precision < 1 || precision > MAX_DIGITS || scale > precision) {
            throw wrong("a decimal has 1 to " + MAX_DIGITS + " digits, and no more places than digits");
        }
        return new ArrowType.Decimal(precision, scale, 128);
    }

    private Field list(String name, int depth) {
        expect("<");
        Field item = field("item", depth);
        expect(">");
        return new Field(name, FieldType.nullable(ArrowType.List.INSTANCE), List.of(item));
    }

    private Field map(String name, int depth) {
        expect("<");
        Field key = Fields.nullable(field(MapVector.KEY_NAME, depth), false);
        expect(",");
        Field value = field(MapVector.VALUE_NAME, depth);
        expect(">");
        Field entries = new Field(
                MapVector.DATA_VECTOR_NAME, FieldType.notNullable(ArrowType.Struct.INSTANCE), List.of(key, value));
        return new Field(name, FieldType.nullable(new ArrowType.Map(false)), List.of(entries));
    }

    private Field struct(String name, int depth) {
        expect("<");
        List<Field> fields = new ArrayList<>();
        do {
            String child = take(FIELD_NAME, "a field's name");
            expect(":");
            fields.add(field(child.startsWith("\"") ? unquoted(child) : child, depth));
        } while (skip(","));
        expect(">");
        Fields.check(fields, "The type '" + text + "'");
        return new Field(name, FieldType.nullable(ArrowType.Struct.INSTANCE), fields);
    }

    private String unquoted(String name) {
        try {
            return Json.parse(name).asText();
        } catch (IllegalArgumentException e) {
            throw wrong("the name " + name + " is not quoted as in JSON");
        }
    }

    private boolean skip(String mark) {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        boolean found = text.startsWith(mark, at);
        at += found ? mark.length() : 0;
        return found;
    }

    private void expect(String mark) {
        if (!skip(mark)) {
            throw missing("'" + mark + "'");
        }
    }

    private String take(Pattern pattern, String what) {
        skip("");
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        if (!matcher.lookingAt()) {
            throw missing(what);
        }
        at = matcher.end();
        return matcher.group();
    }

    private PystepException missing(String what) {
        return wrong(what + " should " + (at == 0 ? "come first" : "follow '" + text.substring(0, at) + "'"));
    }

    private PystepException wrong(String why) {
        return PystepException.invalid("Cannot read the type '" + text + "': " + why);
    }
}

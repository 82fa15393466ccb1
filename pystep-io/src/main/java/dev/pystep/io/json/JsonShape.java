package dev.pystep.io.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.pystep.FieldTypes;
import dev.pystep.spi.types.Fields;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Names;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.JsonText;
import dev.pystep.io.text.NumberShape;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides the type of one place in JSON records from every value that stands there. Text is never taken for a date. */
final class JsonShape {
    private enum Kind {
        BOOLEAN,
        NUMBER,
        TEXT,
        ARRAY,
        OBJECT
    }

    private final Set<Kind> kinds = EnumSet.noneOf(Kind.class);
    private final NumberShape numbers = new NumberShape();
    private final Map<String, JsonShape> members = new LinkedHashMap<>();
    private @Nullable JsonShape items;
    /** Whether a number here or below has digits that a double would lose. */
    private boolean longFraction;

    /** Of the record itself: how its fields are declared. */
    private final FormatOptions options;
    /** Of a field that is declared. Its values are copied as text. */
    private @Nullable CellType declared;

    JsonShape(FormatOptions options) {
        this.options = options;
    }

    private JsonShape() {
        this(FormatOptions.NONE);
    }

    private JsonShape member(String key) {
        JsonShape member = new JsonShape();
        member.declared = CellType.declared(options, key, '.');
        return member;
    }

    Map<String, CellType> declaredTypes() {
        Map<String, CellType> types = new HashMap<>();
        members.forEach((key, member) -> Optional.ofNullable(member.declared).ifPresent(type -> types.put(key, type)));
        return types;
    }

    private static void addDeclared(CellType type, JsonParser from, JsonGenerator to) throws IOException {
        String text = from.getText();
        if (from.currentToken().isStructStart()
                || FieldTypes.nameOf(type.field()).equals("json")) {
            StringWriter json = new StringWriter();
            try (JsonGenerator copy = JsonText.FACTORY.createGenerator(json)) {
                copyExactly(from, copy);
            }
            text = json.toString();
        }
        String misfit = type.misfit(text);
        if (misfit != null) {
            throw new JsonParseException(
                    from, "`types` does not allow a value of '" + type.field().getName() + "': " + misfit);
        }
        to.writeString(text);
    }

    private static void copyExactly(JsonParser from, JsonGenerator to) throws IOException {
        int depth = 0;
        do {
            JsonToken token = from.currentToken();
            depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            if (token.isNumeric()) {
                to.writeNumber(from.getText());
            } else {
                to.copyCurrentEvent(from);
            }
        } while (depth > 0 && from.nextToken() != null);
    }

    /** Takes in the parser's current value, and copies it in a form from which DuckDB loses nothing. */
    void add(JsonParser from, JsonGenerator to) throws IOException {
        if (declared != null && from.currentToken() != JsonToken.VALUE_NULL) {
            addDeclared(declared, from, to);
            return;
        }
        switch (from.currentToken()) {
            case START_OBJECT -> addObject(from, to);
            case START_ARRAY -> {
                kinds.add(Kind.ARRAY);
                items = Objects.requireNonNullElseGet(items, JsonShape::new);
                to.writeStartArray();
                while (from.nextToken() != JsonToken.END_ARRAY) {
                    items.add(from, to);
                    longFraction |= items.longFraction;
                }
                to.writeEndArray();
            }
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> addNumber(from, to);
            case VALUE_NULL -> to.writeNull();
            default -> {
                kinds.add(from.currentToken().isBoolean() ? Kind.BOOLEAN : Kind.TEXT);
                if (from.currentToken() == JsonToken.VALUE_STRING) {
                    requireWhole(from);
                }
                to.copyCurrentEvent(from);
            }
        }
    }

    private static void requireWhole(JsonParser from) throws IOException {
        char[] text = from.getTextCharacters();
        for (int at = from.getTextOffset(), end = at + from.getTextLength(); at < end; at++) {
            if (Character.isSurrogate(text[at]) && !(at + 1 < end && Character.isSurrogatePair(text[at], text[++at]))) {
                throw new JsonParseException(from, "a text has half a surrogate pair");
            }
        }
    }

    private void addObject(JsonParser from, JsonGenerator to) throws IOException {
        kinds.add(Kind.OBJECT);
        to.writeStartObject();
        for (String key; (key = from.nextFieldName()) != null; ) {
            JsonShape member = members.computeIfAbsent(key, this::member);
            if (members.size() > Fields.MAX_FIELDS) {
                throw new JsonParseException(from, "there are more than " + Fields.MAX_FIELDS + " different keys");
            }
            to.writeFieldName(key);
            from.nextToken();
            member.add(from, to);
            longFraction |= member.longFraction;
        }
        to.writeEndObject();
    }

    private void addNumber(JsonParser from, JsonGenerator to) throws IOException {
        kinds.add(Kind.NUMBER);
        String number = from.getText();
        if (!Character.isDigit(number.charAt(number.length() - 1))) {
            numbers.addNonFinite();
        } else if (!numbers.add(number) && from.currentToken() == JsonToken.VALUE_NUMBER_FLOAT) {
            longFraction = true;
            to.writeString(number);
            return;
        }
        to.writeNumber(number);
    }

    /** The type of each member, in SQL. */
    Map<String, String> memberTypes() throws IOException {
        Map<String, String> types = new LinkedHashMap<>();
        for (Map.Entry<String, JsonShape> member : members.entrySet()) {
            types.put(member.getKey(), member.getValue().type(member.getKey()));
        }
        return types;
    }

    private String type(String name) throws IOException {
        if (kinds.isEmpty() || kinds.equals(Set.of(Kind.TEXT))) {
            return "varchar";
        }
        if (kinds.equals(Set.of(Kind.BOOLEAN))) {
            return "boolean";
        }
        if (kinds.equals(Set.of(Kind.NUMBER))) {
            return Objects.requireNonNullElse(numbers.type(), "varchar");
        }
        if (kinds.size() == 1 && items != null) {
            return items.type(name) + "[]";
        }
        if (kinds.size() == 1
                && !members.isEmpty()
                && Names.conflict(members.keySet()).isEmpty()) {
            List<String> fields = new ArrayList<>();
            memberTypes().forEach((key, type) -> fields.add(Duck.identifier(key) + " " + type));
            return "struct(" + String.join(", ", fields) + ")";
        }
        if (longFraction) {
            throw new IOException("the field '" + name + "' mixes kinds of values, among them a number with more digits"
                    + " than a double holds. Write that number as text");
        }
        return "json";
    }
}

package dev.pystep.io.json;

import dev.pystep.io.FormatOptions;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.NumberShape;
import dev.pystep.io.text.Texts;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Kind;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Checks records one after another, and adds each value to the shape of its place. A malformed record may leave its mark there. */
final class RecordCheck {
    final JsonShape shape = new JsonShape();

    private final JsonCursor cursor;
    private final FormatOptions options;
    private final Texts texts;
    private final ByteBuilder spare = new ByteBuilder();

    RecordCheck(JsonCursor cursor, FormatOptions options, Texts texts) {
        this.cursor = cursor;
        this.options = options;
        this.texts = texts;
    }

    /** Passes the record at the cursor. */
    void add() {
        if (cursor.peek() != '{') {
            throw new MalformedJson("each record must be an object, such as {\"id\": 1}");
        }
        addObject(shape, 0);
    }

    private void addObject(JsonShape object, int depth) {
        int count = (int) ++object.objects;
        int key = -1;
        for (boolean more = cursor.open('}'); more; more = cursor.more('}')) {
            key = object.keys.find(cursor, key + 1);
            if (key < 0) {
                key = addKey(object);
            }
            if (object.lastSeen[key] == count) {
                throw new MalformedJson("Duplicate field '" + object.keys.name(key) + "'");
            }
            object.lastSeen[key] = count;
            object.membersOfAll++;
            JsonShape member = object.member(key);
            int first = cursor.toValue();
            int from = cursor.at;
            addValue(member, first, depth);
            if (member.declared != null && first != 'n') {
                requireFit(member.declared, from);
            }
        }
    }

    private int addKey(JsonShape object) {
        requireValid(texts.isValid(ByteBuffer.wrap(cursor.text, cursor.textFrom, cursor.textTo - cursor.textFrom)));
        int key = object.keys.add(cursor, spare);
        if (key == object.lastSeen.length) {
            object.lastSeen = Arrays.copyOf(object.lastSeen, 2 * key + 2);
        }
        if (!object.hasTooManyKeys()) {
            CellType declared = object == shape ? CellType.declared(options, object.keys.name(key), '.') : null;
            object.members.add(new JsonShape(declared, cursor.lines));
        }
        return key;
    }

    private void addValue(JsonShape place, int first, int depth) {
        if (first == '"') {
            place.kinds |= JsonShape.TEXT;
            checkString();
        } else if (first == '{' || first == '[') {
            addNested(place, first, depth + 1);
        } else if (first >= 'a') {
            place.kinds |= first == 'n' ? 0 : JsonShape.BOOLEAN;
            cursor.passLiteral();
        } else {
            place.kinds |= JsonShape.NUMBER;
            addNumber(place.numbers);
        }
    }

    private void addNested(JsonShape place, int first, int depth) {
        if (depth > Fields.MAX_DEPTH) {
            throw new MalformedJson("a value is nested more than " + Fields.MAX_DEPTH + " deep");
        }
        if (first == '{') {
            place.kinds |= JsonShape.OBJECT;
            addObject(place, depth);
            return;
        }
        place.kinds |= JsonShape.ARRAY;
        JsonShape items = place.items();
        for (boolean more = cursor.open(']'); more; more = cursor.more(']')) {
            addValue(items, cursor.peek(), depth);
        }
    }

    private void checkString() {
        int from = cursor.at;
        cursor.passString();
        requireValid(cursor.isAscii || texts.isValid(cursor.bytes, from, cursor.at));
        if (cursor.at - from > Texts.MAX_VALUE_BYTES) {
            // Without its quotes and escapes it may still fit.
            cursor.at = from;
            cursor.readText(false);
            if (cursor.textTo - cursor.textFrom > Texts.MAX_VALUE_BYTES) {
                throw new MalformedJson("a text has more than " + (Texts.MAX_VALUE_BYTES >> 20) + " MiB");
            }
        }
    }

    private static void requireValid(boolean isValid) {
        if (!isValid) {
            throw new MalformedJson("a text " + Texts.NOT_VALID);
        }
    }

    private void addNumber(NumberShape numbers) {
        int from = cursor.at;
        cursor.passNumber();
        if (cursor.wholeDigits < 0) {
            numbers.addNonFinite();
        } else if (!cursor.hasExponent && cursor.wholeDigits + cursor.places <= NumberShape.SAFE_DIGITS) {
            numbers.addShort(cursor.wholeDigits, cursor.places);
        } else {
            numbers.add(new String(cursor.bytes, from, cursor.at - from, StandardCharsets.ISO_8859_1));
        }
    }

    /** For the value that starts here, and that the cursor has just passed. */
    private void requireFit(CellType type, int from) {
        if (type.takesAnyText() || type.kind() == Kind.JSON) {
            return;
        }
        long lines = cursor.lines;
        cursor.at = from;
        cursor.readText(false);
        cursor.lines = lines;
        String misfit = type.misfit(cursor.textAsString());
        if (misfit != null) {
            throw new MalformedJson(
                    "`types` does not allow a value of '" + type.field().getName() + "': " + misfit);
        }
    }
}

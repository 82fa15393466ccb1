package dev.pystep.io.json;

import dev.pystep.FieldTypes;
import dev.pystep.io.Names;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.NumberShape;
import dev.pystep.spi.types.Fields;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.jspecify.annotations.Nullable;

/**
 * What the values at one place in the records have in common, and the type that follows from it. {@link RecordCheck} fills it. Text is
 * never taken for a date.
 */
final class JsonShape {
    static final int BOOLEAN = 1;
    static final int NUMBER = 2;
    static final int TEXT = 4;
    static final int ARRAY = 8;
    static final int OBJECT = 16;

    /** Keys are data if there are more than so many, of which an object has on average less than a tenth. */
    private static final int FEW_KEYS = 100;

    /** A bit for each kind of value but null. */
    int kinds;

    final NumberShape numbers = new NumberShape();
    final JsonKeys keys = new JsonKeys();

    /** In the order of the keys. There is at most one more than a struct may have. */
    final List<JsonShape> members = new ArrayList<>(0);

    long objects;
    long membersOfAll;

    /** For each key, the count of {@link #objects} when it last occurred. */
    int[] lastSeen = {};

    /** Null unless this is a field that `types` declares. */
    final @Nullable CellType declared;

    /** How many lines come before its first value. */
    long linesBefore;

    private @Nullable JsonShape items;
    private @Nullable JsonShape surplus;

    JsonShape(@Nullable CellType declared, long linesBefore) {
        this.declared = declared;
        this.linesBefore = linesBefore;
    }

    JsonShape() {
        this(null, 0);
    }

    JsonShape items() {
        if (items == null) {
            items = new JsonShape();
        }
        return items;
    }

    boolean hasTooManyKeys() {
        return members.size() > Fields.MAX_FIELDS;
    }

    /** The keys past the limit share one shape, since their values are only checked. */
    JsonShape member(int key) {
        if (key < members.size()) {
            return members.get(key);
        }
        if (surplus == null) {
            surplus = new JsonShape();
        }
        return surplus;
    }

    /** Takes in the shape of a later split, which starts after so many lines and is not used again. */
    void merge(JsonShape later, long lines) {
        kinds |= later.kinds;
        numbers.merge(later.numbers);
        objects += later.objects;
        membersOfAll += later.membersOfAll;
        if (later.items != null) {
            items().merge(later.items, lines);
        }
        for (int key = 0; key < later.members.size() && !hasTooManyKeys(); key++) {
            JsonShape member = later.members.get(key);
            int here = keys.adopt(later.keys, key);
            if (here < members.size()) {
                members.get(here).merge(member, lines);
            } else {
                member.linesBefore += lines;
                members.add(member);
            }
        }
    }

    List<String> names() {
        return IntStream.range(0, members.size()).mapToObj(keys::name).toList();
    }

    /** As a struct of all its keys, whatever they are. */
    JsonField asStruct(String name) {
        return nested(
                name,
                ArrowType.Struct.INSTANCE,
                IntStream.range(0, members.size())
                        .mapToObj(key -> members.get(key).settle(keys.name(key)))
                        .toList());
    }

    private JsonField settle(String name) {
        if (declared != null) {
            return new JsonField(declared.field(), declared, keys, List.of());
        }
        return switch (kinds) {
            case 0, TEXT -> leaf(name, "string");
            case BOOLEAN -> leaf(name, "boolean");
            case NUMBER -> leaf(name, Objects.requireNonNullElse(numbers.type(), "string"));
            case ARRAY -> nested(name, ArrowType.List.INSTANCE, List.of(items().settle("item")));
            case OBJECT -> keysAreNames() ? asStruct(name) : leaf(name, "json");
            default -> leaf(name, "json");
        };
    }

    private boolean keysAreNames() {
        boolean areData = members.size() > FEW_KEYS && 10 * membersOfAll < objects * members.size();
        return !areData
                && !members.isEmpty()
                && !hasTooManyKeys()
                && Names.conflict(names()).isEmpty();
    }

    private static JsonField leaf(String name, String type) {
        return new JsonField(FieldTypes.field(name, type), null, new JsonKeys(), List.of());
    }

    private JsonField nested(String name, ArrowType type, List<JsonField> children) {
        List<Field> fields = children.stream().map(JsonField::field).toList();
        return new JsonField(new Field(name, FieldType.nullable(type), fields), null, keys, children);
    }
}

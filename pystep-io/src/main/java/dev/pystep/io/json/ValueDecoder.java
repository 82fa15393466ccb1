package dev.pystep.io.json;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.pystep.FieldTypes;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.ColumnBuilder;
import dev.pystep.io.text.NumberShape;
import dev.pystep.io.text.ValueWriter;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** Gathers the values at one place in the records as a vector. One that does not fit throws {@link IllegalArgumentException}. */
abstract class ValueDecoder {
    /** It starts with room for so many values. */
    static ValueDecoder of(JsonField field, int capacity) {
        return switch (field.kind()) {
            case STRUCT -> new Structs(field, capacity);
            case LIST -> new Lists(field, capacity);
            default -> new Scalars(field, capacity);
        };
    }

    /** Passes the value at the cursor. */
    final void add(JsonCursor cursor) {
        if (cursor.bytes[cursor.at] == 'n') {
            cursor.passLiteral();
            addNull();
        } else {
            addValue(cursor);
        }
    }

    abstract void addValue(JsonCursor cursor);

    abstract void addNull();

    /** Fills the vector, and starts afresh. */
    abstract void moveTo(FieldVector target);

    /** Values that have no children, which include those of type `json`. */
    static final class Scalars extends ValueDecoder {
        /** Valid JSON needs no second check, and is stored like any text. */
        private static final CellType TEXT = CellType.of(FieldTypes.field("json", "string"));

        private final ColumnBuilder builder;
        private final boolean isJson;
        private final boolean areDoubles;
        private final boolean areDecimals;

        Scalars(JsonField field, int capacity) {
            Kind kind = field.kind();
            isJson = kind == Kind.JSON;
            areDoubles = kind == Kind.FLOAT && field.declared() == null;
            areDecimals = kind == Kind.DECIMAL && field.declared() == null;
            builder = new ColumnBuilder(
                    isJson ? TEXT : Objects.requireNonNullElseGet(field.declared(), () -> CellType.of(field.field())),
                    capacity);
        }

        @Override
        void addValue(JsonCursor cursor) {
            cursor.readText(isJson);
            if (areDoubles && (cursor.hasExponent || cursor.textTo - cursor.textFrom > NumberShape.SAFE_DIGITS)) {
                builder.addDouble(NumberInput.parseDouble(cursor.textAsString(), true));
            } else if (areDecimals && cursor.hasExponent) {
                // JSON allows longer exponents than a cell does.
                byte[] plain =
                        new BigDecimal(cursor.textAsString()).toPlainString().getBytes(StandardCharsets.UTF_8);
                builder.add(plain, 0, plain.length);
            } else {
                builder.add(cursor.text, cursor.textFrom, cursor.textTo);
            }
        }

        /** Passes the value at the cursor, and says whether it is that of this row, in a vector of the same type. */
        boolean matches(JsonCursor cursor, ValueWriter values, int row) {
            add(cursor);
            return builder.endsWith(values, row);
        }

        @Override
        void addNull() {
            builder.addNull();
        }

        @Override
        void moveTo(FieldVector target) {
            builder.moveTo(target);
        }
    }

    /** Some members of objects. An absent one is null. */
    static final class Members {
        private final JsonKeys keys;
        private final ValueDecoder[] decoders;

        /** For each key, its decoder; null if it is not wanted. */
        private final @Nullable ValueDecoder[] byKey;

        private final int[] wanted;

        /** For each key, the count of {@link #objects} when it last occurred. */
        private final int[] lastSeen;

        private int objects;

        Members(JsonField struct, List<Integer> wanted, int capacity) {
            keys = struct.keys();
            this.wanted = wanted.stream().mapToInt(Integer::intValue).toArray();
            byKey = new ValueDecoder[struct.children().size()];
            lastSeen = new int[byKey.length];
            decoders = new ValueDecoder[wanted.size()];
            for (int i = 0; i < decoders.length; i++) {
                decoders[i] = of(struct.children().get(this.wanted[i]), capacity);
                byKey[this.wanted[i]] = decoders[i];
            }
        }

        /** Passes the object at the cursor. If it {@code mayStop}, it goes no further than the last wanted member. */
        void add(JsonCursor cursor, boolean mayStop) {
            objects++;
            int found = 0;
            int key = -1;
            for (boolean more = cursor.open('}'); more; more = cursor.more('}')) {
                key = keys.find(cursor, key + 1);
                if (key < 0 || lastSeen[key] == objects) {
                    throw new IllegalArgumentException();
                }
                lastSeen[key] = objects;
                cursor.toValue();
                ValueDecoder decoder = byKey[key];
                if (decoder == null) {
                    cursor.passValue();
                } else {
                    decoder.add(cursor);
                    found++;
                }
                if (mayStop && found == decoders.length) {
                    return;
                }
            }
            for (int i = 0; found < decoders.length; i++) {
                if (lastSeen[wanted[i]] != objects) {
                    decoders[i].addNull();
                    found++;
                }
            }
        }

        /** For one of the wanted members, by its place among them. */
        void moveTo(int member, FieldVector target) {
            decoders[member].moveTo(target);
        }
    }

    private abstract static class Nested extends ValueDecoder {
        private final BitSet validity = new BitSet();
        int rows;

        void endValue() {
            validity.set(rows++);
        }

        /** Fills the vector's own buffers, and leaves its children to their decoders. */
        void moveOwnTo(FieldVector target, ByteBuffer offsets) {
            ValueType type = ValueType.of(target.getField());
            ValueType own = new ValueType(type.field(), type.kind(), type.layout(), List.of());
            ByteBuffer bitmap = ByteBuffer.wrap(Arrays.copyOf(validity.toByteArray(), (rows + 7) / 8));
            VectorReader.read(List.of(bitmap, offsets).iterator(), own, rows, Integer.MAX_VALUE, target);
            validity.clear();
            rows = 0;
        }
    }

    private static final class Structs extends Nested {
        private final Members members;

        Structs(JsonField field, int capacity) {
            members = new Members(
                    field, IntStream.range(0, field.children().size()).boxed().toList(), capacity);
        }

        @Override
        void addValue(JsonCursor cursor) {
            members.add(cursor, false);
            endValue();
        }

        @Override
        void addNull() {
            for (ValueDecoder member : members.decoders) {
                member.addNull();
            }
            rows++;
        }

        @Override
        void moveTo(FieldVector target) {
            moveOwnTo(target, Parts.EMPTY);
            List<FieldVector> children = target.getChildrenFromFields();
            for (int member = 0; member < children.size(); member++) {
                members.moveTo(member, children.get(member));
            }
        }
    }

    private static final class Lists extends Nested {
        private final ValueDecoder items;
        private int[] offsets;

        Lists(JsonField field, int capacity) {
            items = of(field.children().get(0), capacity);
            offsets = new int[capacity + 1];
        }

        @Override
        void addValue(JsonCursor cursor) {
            int count = 0;
            for (boolean more = cursor.open(']'); more; more = cursor.more(']')) {
                cursor.peek();
                items.add(cursor);
                count++;
            }
            addOffset(count);
            endValue();
        }

        @Override
        void addNull() {
            addOffset(0);
            rows++;
        }

        private void addOffset(int count) {
            if (rows + 1 == offsets.length) {
                offsets = Arrays.copyOf(offsets, 2 * offsets.length);
            }
            offsets[rows + 1] = offsets[rows] + count;
        }

        @Override
        void moveTo(FieldVector target) {
            moveOwnTo(target, Parts.of(offsets, rows + 1));
            items.moveTo(target.getChildrenFromFields().get(0));
        }
    }
}

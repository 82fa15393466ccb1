package dev.pystep.io.json;

import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.JsonText;
import dev.pystep.io.text.ValueWriter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes records or structs that came from JSON. Each keeps the order of its own keys, unless a step has put the fields in another. A key
 * that it lacked stays absent while its value is null. For one batch.
 */
final class ObjectCopier implements ValueCopier {
    /** One of the output's fields, and where the current object has it. */
    private static final class Member {
        final int field;
        final byte[] key;
        final ValueWriter values;
        boolean isNew = true;

        /** Null if the input's text is always right. */
        @Nullable
        ValueCopier copier;

        /** The count of objects when it last occurred. */
        int lastSeen;

        int keyFrom;
        int keyTo;
        int valueFrom;
        int valueTo;

        Member(int field, ValueWriter values) {
            this.field = field;
            this.values = values;
            key = JsonText.key(values.type().field().getName());
        }
    }

    private final JsonKeys keys;
    private final Member[] members;

    /** For each of the input's keys; null if the output lacks it. */
    private final @Nullable Member[] byKey;

    /** The fields that the current object has, in its own order. */
    private final int[] present;

    private final boolean keepsOrder;
    private int objects;

    /** Neighbouring members that stay as they are wait here, to be copied at once. */
    private int runFrom;

    private int runTo;

    /** The field that is being written, for a message. */
    int field;

    /** The vector of an untouched field is not looked at, unless its type is declared. */
    ObjectCopier(JsonField input, List<ValueWriter> values, Predicate<String> isUntouched) {
        keys = input.keys();
        Map<String, Integer> numbers = new HashMap<>();
        input.children().forEach(child -> numbers.put(child.field().getName(), numbers.size()));
        members = new Member[values.size()];
        Arrays.setAll(members, at -> new Member(at, values.get(at)));
        byKey = new Member[numbers.size()];
        present = new int[members.length];
        boolean isAscending = true;
        int before = -1;
        for (Member member : members) {
            String name = member.values.type().field().getName();
            Integer key = numbers.get(name);
            if (key != null) {
                JsonField child = input.children().get(key);
                member.isNew = false;
                member.copier =
                        child.isCopyable() && isUntouched.test(name) ? null : ValueCopier.of(child, member.values);
                byKey[key] = member;
                isAscending &= key > before;
                before = key;
            }
        }
        keepsOrder = isAscending;
    }

    @Override
    public void put(JsonCursor cursor, int row, ByteBuilder out) {
        cursor.sawSpace = false;
        locateMembers(cursor);
        boolean isCompact = !cursor.sawSpace;
        int start = out.length();
        int next = 0;
        for (Member slot : members) {
            if (slot.lastSeen == objects) {
                Member member = keepsOrder ? members[present[next++]] : slot;
                if (member.copier == null && isCompact) {
                    extendRun(member, cursor.bytes, out);
                } else {
                    putPresent(member, cursor, row, out);
                }
            } else if (slot.isNew || (slot.copier != null && !slot.values.isNull(row))) {
                endRun(cursor.bytes, out);
                field = slot.field;
                out.put(',').put(slot.key);
                slot.values.putJson(row, out);
            }
        }
        endRun(cursor.bytes, out);
        // Each member has put a comma before itself, and the first one's gives way to the brace.
        if (out.length() == start) {
            out.put('{');
        } else {
            out.array()[start] = '{';
        }
        out.put('}');
    }

    private void locateMembers(JsonCursor cursor) {
        objects++;
        int count = 0;
        int key = -1;
        for (boolean more = cursor.open('}'); more; more = cursor.more('}')) {
            cursor.peek();
            int keyFrom = cursor.at;
            key = keys.find(cursor, key + 1);
            int keyTo = cursor.at;
            cursor.toValue();
            int valueFrom = cursor.at;
            cursor.passValue();
            Member member = byKey[key];
            if (member != null) {
                member.lastSeen = objects;
                member.keyFrom = keyFrom;
                member.keyTo = keyTo;
                member.valueFrom = valueFrom;
                member.valueTo = cursor.at;
                present[count++] = member.field;
            }
        }
    }

    private void extendRun(Member member, byte[] json, ByteBuilder out) {
        if (runTo == 0 || member.keyFrom != runTo + 1) {
            endRun(json, out);
            runFrom = member.keyFrom;
        }
        runTo = member.valueTo;
    }

    private void endRun(byte[] json, ByteBuilder out) {
        if (runTo > 0) {
            out.put(',').put(json, runFrom, runTo);
            runTo = 0;
        }
    }

    private void putPresent(Member member, JsonCursor cursor, int row, ByteBuilder out) {
        byte[] json = cursor.bytes;
        endRun(json, out);
        out.put(',').put(json, member.keyFrom, member.keyTo);
        out.put(':');
        if (member.copier != null) {
            field = member.field;
            cursor.at = member.valueFrom;
            member.copier.put(cursor, row, out);
        } else if (json[member.valueFrom] == '{' || json[member.valueFrom] == '[') {
            JsonStrings.putCompact(json, member.valueFrom, member.valueTo, out);
        } else {
            out.put(json, member.valueFrom, member.valueTo);
        }
    }
}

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

    private int presentCount;
    private final boolean keepsOrder;

    /** How many of the input's keys are left out or may have changed. */
    private final int touchedKeys;

    /** The first of the new fields that end the output's, or -1 if the input's fields do not all come before the new ones in order. */
    private final int firstAdded;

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
        touchedKeys = (int) Arrays.stream(byKey)
                .filter(member -> member == null || member.copier != null)
                .count();
        int kept = (int) Arrays.stream(members).filter(member -> !member.isNew).count();
        firstAdded = keepsOrder && Arrays.stream(members, 0, kept).noneMatch(member -> member.isNew) ? kept : -1;
    }

    @Override
    public void put(JsonCursor cursor, int row, ByteBuilder out) {
        put(cursor, -1, row, out);
    }

    /** Given the position of the object's closing brace, it must have no white space. Its untouched end is then copied unread. */
    void put(JsonCursor cursor, int brace, int row, ByteBuilder out) {
        cursor.sawSpace = false;
        int start = out.length();
        boolean hasRest = locateMembers(cursor, brace >= 0 && firstAdded >= 0);
        int rest = cursor.at;
        boolean isCompact = !cursor.sawSpace;
        if (hasRest) {
            for (int next = 0; next < presentCount; next++) {
                putPresent(members[present[next]], isCompact, cursor, row, out);
            }
            extendRun(rest, brace, cursor.bytes, out);
        }
        for (int at = hasRest ? firstAdded : 0, next = 0; at < members.length; at++) {
            Member slot = members[at];
            if (slot.lastSeen == objects) {
                putPresent(keepsOrder ? members[present[next++]] : slot, isCompact, cursor, row, out);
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

    /** If it {@code mayStop}, it does so at the first member after the touched ones. Says whether it has. */
    private boolean locateMembers(JsonCursor cursor, boolean mayStop) {
        objects++;
        presentCount = 0;
        int touched = 0;
        int key = -1;
        for (boolean more = cursor.open('}'); more; more = cursor.more('}')) {
            if (mayStop && touched == touchedKeys) {
                return true;
            }
            cursor.peek();
            int keyFrom = cursor.at;
            key = keys.find(cursor, key + 1);
            int keyTo = cursor.at;
            cursor.toValue();
            int valueFrom = cursor.at;
            cursor.passValue();
            Member member = byKey[key];
            touched += member == null || member.copier != null ? 1 : 0;
            if (member != null) {
                member.lastSeen = objects;
                member.keyFrom = keyFrom;
                member.keyTo = keyTo;
                member.valueFrom = valueFrom;
                member.valueTo = cursor.at;
                present[presentCount++] = member.field;
            }
        }
        return false;
    }

    private void extendRun(int from, int to, byte[] json, ByteBuilder out) {
        if (runTo == 0 || from != runTo + 1) {
            endRun(json, out);
            runFrom = from;
        }
        runTo = to;
    }

    private void endRun(byte[] json, ByteBuilder out) {
        if (runTo > 0) {
            out.put(',').put(json, runFrom, runTo);
            runTo = 0;
        }
    }

    private void putPresent(Member member, boolean isCompact, JsonCursor cursor, int row, ByteBuilder out) {
        byte[] json = cursor.bytes;
        if (member.copier == null && isCompact) {
            extendRun(member.keyFrom, member.valueTo, json, out);
            return;
        }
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

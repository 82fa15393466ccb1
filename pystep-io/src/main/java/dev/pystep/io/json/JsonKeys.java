package dev.pystep.io.json;

import dev.pystep.io.Words;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.JsonText;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * The keys of the objects at one place, numbered in order of first appearance. Most objects have the same keys in the same order, so a
 * look-up first compares the text with the key that the caller expects. Once no key is added, any thread may use it.
 */
final class JsonKeys {
    private byte[][] keys = new byte[2][];

    /** Each key with its quotes, eight bytes at a time, and then its length. */
    private long[][] quoted = new long[2][];

    /** A hash table with open addressing, which holds each key's number plus one. */
    private int[] slots = new int[4];

    private int size;

    int size() {
        return size;
    }

    String name(int key) {
        return new String(keys[key], StandardCharsets.UTF_8);
    }

    /** Passes the key at the cursor, and gives its number. If it is unknown this gives -1, and the cursor has its text. */
    int find(JsonCursor cursor, int expected) {
        cursor.peek();
        if (expected < size && pass(cursor, quoted[expected])) {
            return expected;
        }
        cursor.readKey();
        return slots[slotOf(cursor.text, cursor.textFrom, cursor.textTo)] - 1;
    }

    private static boolean pass(JsonCursor cursor, long[] words) {
        int last = words.length - 2;
        int length = (int) words[last + 1];
        for (int i = 0; i < last; i++) {
            if (Words.get(cursor.bytes, cursor.at + Long.BYTES * i) != words[i]) {
                return false;
            }
        }
        // The shift drops the bytes after the key.
        if ((Words.get(cursor.bytes, cursor.at + Long.BYTES * last) ^ words[last]) << (-Byte.SIZE * length) != 0) {
            return false;
        }
        cursor.at += length;
        return true;
    }

    /** The number here of a key of another table. It is added if it is new. */
    int adopt(JsonKeys other, int key) {
        byte[] name = other.keys[key];
        int known = slots[slotOf(name, 0, name.length)] - 1;
        return known >= 0 ? known : add(name, other.quoted[key]);
    }

    /** Adds the key that {@link #find} did not know, and gives its number. */
    int add(JsonCursor cursor, ByteBuilder spare) {
        byte[] name = Arrays.copyOfRange(cursor.text, cursor.textFrom, cursor.textTo);
        spare.truncate(0);
        JsonText.putString(name, 0, name.length, spare);
        int length = spare.length();
        spare.put(new byte[Long.BYTES]);
        long[] words = new long[(length + Long.BYTES - 1) / Long.BYTES + 1];
        Arrays.setAll(words, i -> i == words.length - 1 ? length : Words.get(spare.array(), Long.BYTES * i));
        return add(name, words);
    }

    private int add(byte[] name, long[] words) {
        if (size == keys.length) {
            keys = Arrays.copyOf(keys, 2 * size);
            quoted = Arrays.copyOf(quoted, 2 * size);
            slots = new int[4 * size];
            for (int key = 0; key < size; key++) {
                slots[slotOf(keys[key], 0, keys[key].length)] = key + 1;
            }
        }
        slots[slotOf(name, 0, name.length)] = size + 1;
        keys[size] = name;
        quoted[size] = words;
        return size++;
    }

    /** The slot that has this key, or else the empty one where it belongs. */
    private int slotOf(byte[] text, int from, int to) {
        int hash = 0;
        for (int at = from; at < to; at++) {
            hash = (hash + text[at]) * 0x9E3779B1;
        }
        int mask = slots.length - 1;
        for (int slot = (hash ^ (hash >>> 16)) & mask; ; slot = (slot + 1) & mask) {
            int key = slots[slot] - 1;
            if (key < 0 || Arrays.equals(keys[key], 0, keys[key].length, text, from, to)) {
                return slot;
            }
        }
    }
}

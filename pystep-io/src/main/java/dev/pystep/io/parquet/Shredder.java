package dev.pystep.io.parquet;

import dev.pystep.spi.columns.Vectors;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.apache.arrow.vector.ExtensionTypeVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.complex.RunEndEncodedVector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * Finds the levels of one column in an Arrow vector. It starts with an entry for each row and follows the path to the column: a null or
 * an empty list ends an entry, and a longer list multiplies it. A failure's message follows the name of the field.
 */
final class Shredder {
    private static final int ENDED = -1;

    private final VectorValues values = new VectorValues();
    private ColumnData entries = new ColumnData();
    private ColumnData spareEntries = new ColumnData();

    /** For each entry, its slot in the current vector. */
    private int[] slots = {};

    private int[] spareSlots = {};
    private boolean ascending;

    /** The result is valid until the next call. */
    ColumnData shred(Node root, ColumnDescriptor column, FieldVector top, int from, int rows) throws ParquetException {
        start(column, from, rows);
        Node node = root;
        FieldVector vector = decoded(top);
        for (endNulls(node, vector); !node.isLeaf() && entries.valueCount > 0; endNulls(node, vector)) {
            if (node.isList()) {
                expand(node, column, vector);
            }
            int child = childWith(node, column);
            node = node.children().get(child);
            vector = decoded(vector.getChildrenFromFields().get(child));
        }
        if (entries.valueCount < entries.count) {
            removeEnded();
        }
        values.read(vector, node, slots, ascending, entries);
        return entries;
    }

    private void start(ColumnDescriptor column, int from, int rows) {
        entries.reset(column).reserve(rows);
        ascending = true;
        entries.count = rows;
        entries.valueCount = rows;
        Arrays.fill(entries.definitions, 0, rows, column.maxDefinition());
        if (column.maxRepetition() > 0) {
            Arrays.fill(entries.repetitions, 0, rows, 0);
        }
        slots = Bytes.grown(slots, rows);
        number(slots, from, rows);
    }

    private static void number(int[] slots, int first, int count) {
        for (int i = 0; i < count; i++) {
            slots[i] = first + i;
        }
    }

    /** The vector that holds the values of an extension type or of runs. The slots are changed to its own. */
    private FieldVector decoded(FieldVector vector) {
        if (vector instanceof ExtensionTypeVector<?> extension) {
            return decoded((FieldVector) extension.getUnderlyingVector());
        }
        if (!(vector instanceof RunEndEncodedVector runs)) {
            return vector;
        }
        for (int i = 0; i < entries.count; i++) {
            slots[i] = slots[i] == ENDED ? ENDED : runs.getPhysicalIndex(slots[i]);
        }
        // A run of lists gives the same elements several times.
        ascending = false;
        return decoded(runs.getValuesVector());
    }

    private static int childWith(Node node, ColumnDescriptor column) {
        int low = 0;
        for (int high = node.children().size() - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (node.children().get(middle).column().index() <= column.index()) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private void endNulls(Node node, FieldVector vector) throws ParquetException {
        boolean allNull = vector instanceof NullVector;
        if (!allNull && vector.getNullCount() == 0) {
            return;
        }
        ByteBuffer validity = allNull ? null : Vectors.view(vector.getValidityBuffer());
        int ended = 0;
        for (int i = 0; i < entries.count; i++) {
            int slot = slots[i];
            if (slot != ENDED && (validity == null || (validity.get(slot >>> 3) >> (slot & 7) & 1) == 0)) {
                slots[i] = ENDED;
                entries.definitions[i] = node.definition() - 1;
                ended++;
            }
        }
        if (ended > 0 && !node.optional()) {
            throw new ParquetException("holds a null where its type allows none");
        }
        entries.valueCount -= ended;
    }

    /** Replaces each entry by one for each element of its list. */
    private void expand(Node list, ColumnDescriptor column, FieldVector vector) throws ParquetException {
        ListBounds lists = new ListBounds(vector);
        ascending &= lists.areInOrder();
        boolean hasKeys = vector.getField().getType() instanceof ArrowType.Map
                && column.index() == list.column().index();
        ColumnData next = spareEntries.reset(column);
        for (int i = 0; i < entries.count; i++) {
            int slot = slots[i];
            int start = slot == ENDED ? 0 : lists.start(slot);
            int length = slot == ENDED ? 0 : lists.length(slot);
            if (hasKeys && length > 1) {
                checkKeys(
                        vector.getChildrenFromFields()
                                .get(0)
                                .getChildrenFromFields()
                                .get(0),
                        start,
                        length);
            }
            int at = next.count;
            next.count = Math.addExact(at, Math.max(1, length));
            next.valueCount += length;
            next.reserve(next.count);
            spareSlots = Bytes.grown(spareSlots, next.count);
            spareSlots[at] = ENDED;
            next.definitions[at] = slot == ENDED ? entries.definitions[i] : list.definition();
            for (int element = 0; element < length; element++) {
                spareSlots[at + element] = start + element;
                next.definitions[at + element] = column.maxDefinition();
                next.repetitions[at + element] = list.repetition() + 1;
            }
            next.repetitions[at] = entries.repetitions[i];
        }
        spareEntries = entries;
        entries = next;
        int[] old = slots;
        slots = spareSlots;
        spareSlots = old;
    }

    private static void checkKeys(FieldVector keys, int start, int length) throws ParquetException {
        Set<Object> seen = new HashSet<>();
        for (int at = start; at < start + length; at++) {
            Object key = keys.getObject(at);
            if (!seen.add(key instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : key)) {
                throw new ParquetException("holds a map with a key twice, and map keys must be unique");
            }
        }
    }

    private void removeEnded() {
        int[] kept = slots;
        for (int i = 0, to = 0; i < entries.count; i++) {
            int slot = kept[i];
            kept[to] = slot;
            to += ~slot >>> 31;
        }
    }
}

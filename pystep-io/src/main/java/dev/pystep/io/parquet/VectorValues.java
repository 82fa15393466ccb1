package dev.pystep.io.parquet;

import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Layout;
import java.nio.ByteBuffer;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Copies values out of the buffers of an Arrow vector, in the physical type of their column. */
final class VectorValues {
    private final Values copied = new Values();
    private final Values dense = new Values();
    private final Values converted = new Values();

    /**
     * Sets the entries' values to those in these slots, one for each entry that has a value. The slots become their ids.
     *
     * @param ascending whether the slots are known to be in order, so that only the span from the first to the last need be copied
     */
    void read(FieldVector vector, Node leaf, int[] slots, boolean ascending, ColumnData entries)
            throws ParquetException {
        int count = entries.valueCount;
        entries.ids = slots;
        entries.hasDictionary = false;
        entries.values = copied;
        if (count == 0) {
            copied.reset(leaf.column().width(), 0);
            return;
        }
        ArrowType type = vector.getField().getType();
        Layout layout = Layout.of(type);
        if (layout.form() == Layout.Form.BITS) {
            readBits(Vectors.view(vector.getDataBuffer()), slots, count);
            entries.values = Values.BOOLEANS;
            return;
        }
        int first = ascending ? slots[0] : 0;
        int span = ascending ? slots[count - 1] + 1 - first : vector.getValueCount();
        if (first > 0) {
            subtract(slots, count, first);
        }
        if (layout.form() == Layout.Form.BYTES) {
            copyVariable(vector, layout.width(), first, span);
        } else {
            byte[] target = copied.allocate(layout.width(), span);
            vector.getDataBuffer().getBytes((long) first * layout.width(), target, 0, copied.size());
        }
        if (WriteConversions.isNeeded(type, copied.width, leaf)) {
            // The slots of nulls may hold anything, so they must not reach a conversion that can fail.
            dense.reset(copied.width, 0).append(copied, slots, 0, count);
            WriteConversions.convert(dense, type, leaf, converted);
            entries.values = converted;
            for (int i = 0; i < count; i++) {
                slots[i] = i;
            }
        }
    }

    private static void readBits(ByteBuffer bits, int[] slots, int count) {
        for (int i = 0; i < count; i++) {
            slots[i] = bits.get(slots[i] >>> 3) >> (slots[i] & 7) & 1;
        }
    }

    private static void subtract(int[] slots, int count, int first) {
        for (int i = 0; i < count; i++) {
            slots[i] -= first;
        }
    }

    private void copyVariable(FieldVector vector, int offsetWidth, int first, int span) {
        ByteBuffer source = Vectors.view(vector.getOffsetBuffer());
        long start = Vectors.offset(source, offsetWidth, first);
        int bytes = Math.toIntExact(Vectors.offset(source, offsetWidth, first + span) - start);
        copied.reset(Values.VARIABLE, 0);
        copied.count = span;
        copied.data = Bytes.grown(copied.data, bytes);
        vector.getDataBuffer().getBytes(start, copied.data, 0, bytes);
        int[] offsets = Bytes.grown(copied.offsets, span + 1);
        copied.offsets = offsets;
        if (offsetWidth == Integer.BYTES) {
            source.asIntBuffer().get(first, offsets, 0, span + 1);
        } else {
            for (int i = 0; i <= span; i++) {
                offsets[i] = (int) source.getLong(Long.BYTES * (first + i));
            }
        }
        copied.longest = rebaseOffsets(offsets, span);
    }

    /** Counts the offsets from the first one, which is right even if they have lost their upper bits. Returns the longest length. */
    private static int rebaseOffsets(int[] offsets, int count) {
        int start = offsets[0];
        int longest = 0;
        offsets[0] = 0;
        for (int i = 0; i < count; i++) {
            offsets[i + 1] -= start;
            longest = Math.max(longest, offsets[i + 1] - offsets[i]);
        }
        return longest;
    }
}

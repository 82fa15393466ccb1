package dev.pystep.io.parquet;

import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Layout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Builds Arrow vectors from the levels and values of their columns. */
final class Assembler {
    private final Values converted = new Values();
    private final Values spread = new Values();
    private final Bytes validity = new Bytes();
    private int[] offsets = {};
    private int[] definitions = {};

    /** Fills the target with the first rows of a field's columns. */
    void assemble(Node root, List<ColumnData> columns, int rows, FieldVector target) throws ParquetException {
        fill(root, columns, rows, rows, target);
    }

    private void fill(Node node, List<ColumnData> columns, int rows, int slots, FieldVector target)
            throws ParquetException {
        ColumnData data = columns.get(node.column().index());
        int entries = data.afterRows(0, rows);
        int[] levels = data.maxRepetition == 0 ? data.definitions : slotLevels(node, data, entries, slots);
        if (target instanceof NullVector) {
            target.setValueCount(slots);
            return;
        }
        int nulls = data.valueCount == data.count ? setAllValid(slots) : setValid(levels, slots, node.definition());
        int childSlots = slots;
        List<ArrowBuf> buffers = new ArrayList<>(3);
        try {
            BufferAllocator allocator = target.getAllocator();
            if (node.isLeaf()) {
                addValues(node, data.values, slots, nulls, target, buffers);
            } else if (node.isList()) {
                childSlots = findListOffsets(node, data, entries);
                buffers.add(copy(offsets, slots + 1, allocator));
            }
            if (nulls > 0 && !target.getField().isNullable()) {
                // These slots belong to null structs, unless a map's key is null.
                ParquetException.check(!node.optional(), "a map has a key that is null");
                nulls = setAllValid(slots);
            }
            buffers.add(0, copy(validity.array, (slots + 7) / 8, allocator));
            target.loadFieldBuffers(new ArrowFieldNode(slots, nulls), buffers);
        } finally {
            buffers.forEach(ArrowBuf::close);
        }
        for (int i = 0; i < node.children().size(); i++) {
            fill(
                    node.children().get(i),
                    columns,
                    rows,
                    childSlots,
                    target.getChildrenFromFields().get(i));
        }
    }

    private static boolean isSlot(Node node, ColumnData data, int entry) {
        return data.repetitions[entry] <= node.repetition() && data.definitions[entry] >= node.slotDefinition();
    }

    /** The definition level of each of the node's slots. */
    private int[] slotLevels(Node node, ColumnData data, int entries, int slots) throws ParquetException {
        definitions = Bytes.grown(definitions, entries);
        int found = 0;

        for (int entry = 0; entry < entries; entry++) {

            if (isSlot(node, data, entry)) {
                definitions[found++] = data.definitions[entry];
            }
        }
        ParquetException.check(found == slots, "its columns do not line up");
        return definitions;
    }

    /** Returns the number of elements. */
    private int findListOffsets(Node list, ColumnData data, int entries) {
        Node element = list.children().get(0);
        offsets = Bytes.grown(offsets, entries + 1);
        int slot = 0;
        int elements = 0;
        for (int entry = 0; entry < entries; entry++) {
            if (isSlot(list, data, entry)) {
                offsets[slot++] = elements;
            }
            elements += isSlot(element, data, entry) ? 1 : 0;
        }
        offsets[slot] = elements;
        return elements;
    }

    /** Returns the number of nulls, as {@link #setValid} does. */
    private int setAllValid(int slots) {
        byte[] bits = validity.reserve(slots / 8 + 1);
        Arrays.fill(bits, 0, slots / 8, (byte) -1);
        bits[slots / 8] = (byte) ((1 << slots % 8) - 1);
        return 0;
    }

    private int setValid(int[] levels, int slots, int defined) {
        byte[] bits = validity.reserve(slots / 8 + 1);
        int valid = 0;
        for (int from = 0; from < slots; from += Long.SIZE) {
            long word = 0;
            for (int i = from, end = Math.min(slots, from + Long.SIZE); i < end; i++) {
                word |= (long) ((defined - 1 - levels[i]) >>> 31) << i;
            }
            Bytes.putLong(bits, from / 8, word);
            valid += Long.bitCount(word);
        }
        return slots - valid;
    }

    private void addValues(Node leaf, Values values, int slots, int nulls, FieldVector target, List<ArrowBuf> buffers)
            throws ParquetException {
        ArrowType type = target.getField().getType();
        BufferAllocator allocator = target.getAllocator();
        int count = slots - nulls;
        Layout layout = Layout.of(type);
        if (layout.form() == Layout.Form.BYTES) {
            if (type instanceof ArrowType.Utf8) {
                TextCheck.check(values, count);
            }
            buffers.add(copy(nulls == 0 ? values.offsets : spreadOffsets(values.offsets, slots), slots + 1, allocator));
            buffers.add(copy(values.data, values.offsets[count], allocator));
        } else if (layout.form() == Layout.Form.BITS) {
            byte[] flags = nulls == 0 ? values.data : spread(values, slots);
            buffers.add(copy(converted.packBits(flags, slots), (slots + 7) / 8, allocator));
        } else {
            Values dense = ReadConversions.convert(values, count, leaf, type, layout.width(), converted);
            buffers.add(copy(nulls == 0 ? dense.data : spread(dense, slots), slots * dense.width, allocator));
        }
    }

    private int[] spreadOffsets(int[] dense, int slots) {
        offsets = Bytes.grown(offsets, slots + 1);
        int[] target = offsets;
        byte[] bits = validity.array;
        target[0] = 0;
        for (int slot = 0, next = 0; slot < slots; slot++) {
            next += bits[slot >>> 3] >> (slot & 7) & 1;
            target[slot + 1] = dense[next];
        }
        return target;
    }

    /** Moves each value to its slot, with zeros for the nulls between them. */
    private byte[] spread(Values dense, int slots) {
        int width = dense.width;
        byte[] source = dense.data;
        byte[] target = spread.allocate(width, slots);
        byte[] bits = validity.array;
        for (int slot = 0, from = 0; slot < slots; slot++) {
            int valid = -(bits[slot >>> 3] >> (slot & 7) & 1);
            if (width <= Long.BYTES) {
                Bytes.putLong(target, slot * width, Bytes.getLong(source, from) & valid);
            } else if (valid != 0) {
                System.arraycopy(source, from, target, slot * width, width);
            } else {
                Arrays.fill(target, slot * width, (slot + 1) * width, (byte) 0);
            }
            from += width & valid;
        }
        return target;
    }

    private static ArrowBuf copy(byte[] bytes, int length, BufferAllocator allocator) {
        ArrowBuf buffer = allocator.buffer(length);
        buffer.setBytes(0, bytes, 0, length);
        return buffer.writerIndex(length);
    }

    private static ArrowBuf copy(int[] numbers, int count, BufferAllocator allocator) {
        ArrowBuf buffer = allocator.buffer((long) Integer.BYTES * count);
        Vectors.view(buffer).asIntBuffer().put(numbers, 0, count);
        return buffer.writerIndex((long) Integer.BYTES * count);
    }
}

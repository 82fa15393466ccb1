package dev.pystep.spi.columns;

import dev.pystep.PystepException;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.arrow.vector.FieldVector;

/** Fills a vector from the parts of a worker's message, which it uses up. */
public final class VectorReader {
    private VectorReader() {}

    /** {@code bytes} is the size of the message, which bounds what its counts may claim. */
    public static void read(Iterator<ByteBuffer> parts, ValueType type, int rows, long bytes, FieldVector target) {
        // Only nested structs without members take less than a bit a value.
        check(rows <= 8 * bytes + (1 << 20));
        ByteBuffer validity = parts.next();
        if (type.kind() == Kind.OPAQUE) {
            // A script can make no other value of such a type.
            Vectors.fillWithNulls(target, rows);
            return;
        }
        int width = type.layout().width();
        int childRows = rows;
        try (NewBuffers out = new NewBuffers(target)) {
            out.add(validity.hasRemaining() ? sized(validity, Vectors.bitmapBytes(rows)) : validity);
            switch (type.layout().form()) {
                case BITS -> out.add(sized(parts.next(), Vectors.bitmapBytes(rows)));
                case FIXED -> out.add(sized(parts.next(), (long) width * rows));
                case BYTES -> readBytes(parts.next(), parts.next(), width, rows, out);
                case LIST -> childRows = readOffsets(parts.next(), width, rows, out);
                case FIXED_LIST -> {
                    parts.next();
                    childRows = Math.multiplyExact(rows, width);
                }
                default -> {}
            }
            out.load(rows);
        }
        for (int i = 0; i < type.children().size(); i++) {
            read(
                    parts,
                    type.children().get(i),
                    childRows,
                    bytes,
                    target.getChildrenFromFields().get(i));
        }
    }

    /** Gives the last offset. */
    private static int readOffsets(ByteBuffer part, int width, int rows, NewBuffers out) {
        sized(part, 4 * (rows + 1L));
        int[] offsets = Parts.integersOf(part);
        check(ascends(offsets));
        ByteBuffer target = Vectors.view(out.add(width * (rows + 1L)));
        if (width == Integer.BYTES) {
            target.asIntBuffer().put(offsets);
        } else {
            target.asLongBuffer().put(Arrays.stream(offsets).asLongStream().toArray());
        }
        return offsets[rows];
    }

    private static boolean ascends(int[] offsets) {
        int signs = offsets[0];
        for (int at = 1; at < offsets.length; at++) {
            signs |= offsets[at] | (offsets[at] - offsets[at - 1]);
        }
        return signs >= 0;
    }

    private static void readBytes(ByteBuffer offsetsPart, ByteBuffer data, int width, int rows, NewBuffers out) {
        if (offsetsPart.hasRemaining()) {
            out.add(sized(data, readOffsets(offsetsPart, width, rows, out)));
            return;
        }
        check(rows - 1 <= data.remaining());
        ByteBuffer offsets = Vectors.view(out.add(width * (rows + 1L)));
        Vectors.setOffset(offsets, width, 0, 0);
        byte[] bytes = data.array();
        int start = data.arrayOffset();
        int end = start + data.remaining();
        // Closes the gaps of the separators in place.
        int to = start;
        int row = 0;
        for (int from = start; from <= end; ) {
            check(row < rows);
            int length = Parts.nextNul(bytes, from, end) - from;
            System.arraycopy(bytes, from, bytes, to, length);
            to += length;
            from += length + 1;
            Vectors.setOffset(offsets, width, ++row, to - start);
        }
        check(row == rows);
        out.add(ByteBuffer.wrap(bytes, start, to - start));
    }

    private static ByteBuffer sized(ByteBuffer part, long bytes) {
        check(part.remaining() == bytes);
        return part;
    }

    private static void check(boolean wellFormed) {
        if (!wellFormed) {
            throw malformed();
        }
    }

    public static PystepException malformed() {
        return new PystepException(
                PystepException.Code.ENVIRONMENT,
                "A Python worker sent a malformed column: does the script write to a descriptor that it did not open?");
    }
}

package dev.pystep.internal.columns;

import static dev.pystep.internal.columns.Vectors.offset;

import dev.pystep.internal.types.Layout;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;

/**
 * Slices, repeats and interleaves rows. It copies bytes and never values, so nothing can change on the way; Arrow's
 * own copier goes through values for nested types, and knows only some of them.
 */
public final class Splice {
    private final List<FieldVector> sources;
    private final List<List<ArrowBuf>> buffers;
    private final Runs runs;
    private final FieldVector target;

    private Splice(List<FieldVector> sources, Runs runs, FieldVector target) {
        this.sources = sources;
        this.buffers = sources.stream().map(FieldVector::getFieldBuffers).toList();
        this.runs = runs;
        this.target = target;
    }

    /** Fills an empty target with the chosen rows of sources that have its layout. */
    public static void copy(List<FieldVector> sources, Runs runs, FieldVector target) {
        if (runs.count() == 1 && runs.rows() == sources.get(runs.source(0)).getValueCount()) {
            Vectors.share(sources.get(runs.source(0)), target);
        } else {
            new Splice(sources, runs, target).copy();
        }
    }

    private void copy() {
        Layout layout = Layout.of(target.getField().getType());
        if (layout.form() == Layout.Form.OTHER) {
            copyValues();
            return;
        }
        try (NewBuffers out = new NewBuffers(target)) {
            if (sources.stream().allMatch(source -> source.getNullCount() == 0)) {
                out.add(0);
            } else {
                copyBits(0, out);
            }
            switch (layout.form()) {
                case BITS -> copyBits(1, out);
                case FIXED -> copyBytes(1, runs, layout.width(), out);
                case BYTES -> copyBytes(2, copyOffsets(layout.width(), out), 1, out);
                case LIST -> copyChildren(copyOffsets(layout.width(), out));
                case FIXED_LIST -> copyChildren(scaled(layout.width()));
                default -> copyChildren(runs);
            }
            out.load(runs.rows());
        }
    }

    private void copyBits(int buffer, NewBuffers out) {
        byte[] bits = new byte[Vectors.bitmapBytes(runs.rows())];
        for (int run = 0, to = 0; run < runs.count(); run++) {
            ArrowBuf from = buffers.get(runs.source(run)).get(buffer);
            int at = runs.start(run);
            for (int end = at + runs.length(run); at < end; ) {
                // As many bits as stay within one byte on both sides.
                int count = Math.min(end - at, 8 - Math.max(at & 7, to & 7));
                int taken = (from.getByte(at >> 3) >> (at & 7)) & ((1 << count) - 1);
                bits[to >> 3] = (byte) (bits[to >> 3] | (taken << (to & 7)));
                at += count;
                to += count;
            }
        }
        out.add(bits.length).setBytes(0, bits);
    }

    private void copyBytes(int buffer, Runs chosen, long width, NewBuffers out) {
        ArrowBuf data = out.add(width * chosen.rows());
        long to = 0;
        for (int run = 0; run < chosen.count(); run++) {
            long length = width * chosen.length(run);
            data.setBytes(to, buffers.get(chosen.source(run)).get(buffer), width * chosen.start(run), length);
            to += length;
        }
    }

    /** Gives the bytes or items that the chosen rows point to. */
    private Runs copyOffsets(int width, NewBuffers out) {
        ArrowBuf offsets = out.add(width * (runs.rows() + 1L));
        Vectors.setOffset(offsets, width, 0, 0);
        Runs members = new Runs();
        for (int run = 0, row = 0; run < runs.count(); run++) {
            ArrowBuf from = buffers.get(runs.source(run)).get(1);
            int end = runs.start(run) + runs.length(run);
            long first = offset(from, width, runs.start(run));
            long shift = members.rows() - first;
            for (int at = runs.start(run) + 1; at <= end; at++) {
                Vectors.setOffset(offsets, width, ++row, offset(from, width, at) + shift);
            }
            members.add(runs.source(run), Math.toIntExact(first), Math.toIntExact(offset(from, width, end) - first));
        }
        return members;
    }

    private Runs scaled(int items) {
        Runs members = new Runs();
        for (int run = 0; run < runs.count(); run++) {
            members.add(runs.source(run), runs.start(run) * items, runs.length(run) * items);
        }
        return members;
    }

    private void copyChildren(Runs chosen) {
        List<List<FieldVector>> children =
                sources.stream().map(FieldVector::getChildrenFromFields).toList();
        List<FieldVector> targets = target.getChildrenFromFields();
        for (int i = 0; i < targets.size(); i++) {
            int child = i;
            copy(children.stream().map(each -> each.get(child)).toList(), chosen, targets.get(i));
        }
    }

    private void copyValues() {
        target.allocateNew();
        for (int run = 0, to = 0; run < runs.count(); run++) {
            FieldVector source = sources.get(runs.source(run));
            for (int at = runs.start(run); at < runs.start(run) + runs.length(run); at++, to++) {
                if (!source.isNull(at)) {
                    target.copyFromSafe(at, to, source);
                }
            }
        }
        target.setValueCount(runs.rows());
    }
}

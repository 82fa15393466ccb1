package dev.pystep.spi.columns;

import static dev.pystep.spi.columns.Vectors.offset;

import dev.pystep.spi.types.Layout;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.complex.RunEndEncodedVector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * Slices, repeats and interleaves rows. It copies bytes and never values, so nothing can change on the way; Arrow's
 * own copier goes through values for nested types, and knows only some of them.
 */
public final class Interleave {
    private static final int MOST_GATHERED_BYTES = 32 << 20;

    private final List<FieldVector> sources;
    private final RowSelection runs;
    private final FieldVector target;

    private Interleave(List<FieldVector> sources, RowSelection runs, FieldVector target) {
        this.sources = sources;
        this.runs = runs;
        this.target = target;
    }

    /** Fills an empty target with the chosen rows of sources that have its layout. */
    public static void copy(List<FieldVector> sources, RowSelection runs, FieldVector target) {
        if (runs.count() == 1 && runs.rows() == sources.get(runs.source(0)).getValueCount()) {
            Vectors.share(sources.get(runs.source(0)), target);
        } else {
            new Interleave(sources, runs, target).copy();
        }
    }

    private void copy() {
        Layout layout = Layout.of(target.getField().getType());
        if (target instanceof NullVector) {
            target.setValueCount(runs.rows());
            return;
        }
        if (layout.form() == Layout.Form.OTHER) {
            copyOther();
            return;
        }
        try (NewBuffers out = new NewBuffers(target)) {
            copyValidity(out);
            switch (layout.form()) {
                case BITS -> copyBits(1, out);
                case FIXED -> copyFixed(layout.width(), out);
                case BYTES -> copyVariable(layout.width(), out);
                case LIST -> copyChildren(copyOffsets(layout.width(), out));
                case FIXED_LIST -> copyChildren(scaled(layout.width()));
                default -> copyChildren(runs);
            }
            out.load(runs.rows());
        }
    }

    private void copyValidity(NewBuffers out) {
        if (sources.stream().allMatch(source -> source.getNullCount() == 0)) {
            out.add(0);
        } else {
            copyBits(0, out);
        }
    }

    private void copyOther() {
        ArrowType type = target.getField().getType();
        try (NewBuffers out = new NewBuffers(target)) {
            IndirectRows indirect = new IndirectRows(sources, runs);
            if (type instanceof ArrowType.Union union) {
                copyBytes(0, runs, 1, out);
                List<RowSelection> members = indirect.ofUnion(union, out);
                out.loadWithoutValidity(runs.rows());
                copyChildren(members::get, 0);
            } else if (type instanceof ArrowType.ListView || type instanceof ArrowType.LargeListView) {
                copyValidity(out);
                copyChildren(
                        indirect.ofListViews(type instanceof ArrowType.ListView ? Integer.BYTES : Long.BYTES, out));
                out.load(runs.rows());
            } else if (target instanceof RunEndEncodedVector encoded) {
                // The first child has the run ends, and the second the values.
                RowSelection values = indirect.ofRuns(encoded.getRunEndsVector());
                copyChildren(child -> values, 1);
                out.loadWithoutValidity(runs.rows());
            } else {
                copyValues();
            }
        }
    }

    /** Whether the runs are short, and so many that it pays to read all of the only source. */
    private boolean isScattered() {
        return sources.size() == 1
                && runs.count() > runs.rows() / 4
                && runs.count() > sources.get(0).getValueCount() / 8
                && sources.get(0).getBufferSize() < MOST_GATHERED_BYTES;
    }

    private void copyFixed(int width, NewBuffers out) {
        FieldVector first = sources.get(0);
        if (width == Long.BYTES && isScattered()) {
            Gather.longs(first.getDataBuffer(), first.getValueCount(), runs.places(), out);
        } else {
            copyBytes(1, runs, width, out);
        }
    }

    private void copyVariable(int width, NewBuffers out) {
        FieldVector first = sources.get(0);
        if (width == Integer.BYTES && isScattered()) {
            Gather.bytes(first.getOffsetBuffer(), first.getDataBuffer(), first.getValueCount(), runs.places(), out);
        } else {
            copyBytes(2, copyOffsets(width, out), 1, out);
        }
    }

    /** One of the buffers of each source. */
    static ByteBuffer[] views(List<FieldVector> sources, int buffer) {
        ByteBuffer[] views = new ByteBuffer[sources.size()];
        for (int source = 0; source < views.length; source++) {
            views[source] = Vectors.view(sources.get(source).getFieldBuffers().get(buffer));
        }
        return views;
    }

    private void copyBits(int buffer, NewBuffers out) {
        long[] words = new long[runs.rows() / Long.SIZE + 2];
        ByteBuffer[] views = views(sources, buffer);
        for (int run = 0, to = 0; run < runs.count(); run++) {
            ByteBuffer from = views[runs.source(run)];
            int at = runs.start(run);
            for (int end = at + runs.length(run); at < end; ) {
                // As many bits as one read has, and as stay within one word.
                boolean wide = (at >> 3) + Long.BYTES <= from.limit();
                int count = Math.min(Math.min(end - at, (wide ? 56 : 8) - (at & 7)), Long.SIZE - (to & 63));
                long read = wide ? from.getLong(at >> 3) : from.get(at >> 3);
                words[to >> 6] |= ((read >> (at & 7)) & ((1L << count) - 1)) << (to & 63);
                at += count;
                to += count;
            }
        }
        ByteBuffer bits = Parts.allocate(Long.BYTES * words.length);
        bits.asLongBuffer().put(words);
        out.add(bits.limit(Vectors.bitmapBytes(runs.rows())));
    }

    private void copyBytes(int buffer, RowSelection chosen, int width, NewBuffers out) {
        ByteBuffer to = Vectors.view(out.add((long) width * chosen.rows()));
        ByteBuffer[] views = views(sources, buffer);
        for (int run = 0, at = 0; run < chosen.count(); run++) {
            int length = Math.multiplyExact(width, chosen.length(run));
            to.put(at, views[chosen.source(run)], Math.multiplyExact(width, chosen.start(run)), length);
            at += length;
        }
    }

    /** Gives the bytes or items that the chosen rows point to. */
    private RowSelection copyOffsets(int width, NewBuffers out) {
        ByteBuffer offsets = Vectors.view(out.add(width * (runs.rows() + 1L)));
        ByteBuffer[] views = views(sources, 1);
        Vectors.setOffset(offsets, width, 0, 0);
        RowSelection members = new RowSelection(runs.count());
        for (int run = 0, row = 0; run < runs.count(); run++) {
            ByteBuffer from = views[runs.source(run)];
            int start = runs.start(run);
            long first = offset(from, width, start);
            long last = first;
            long shift = members.rows() - first;
            for (int at = start + 1, end = start + runs.length(run); at <= end; at++) {
                last = offset(from, width, at);
                Vectors.setOffset(offsets, width, ++row, last + shift);
            }
            members.add(runs.source(run), Math.toIntExact(first), Math.toIntExact(last - first));
        }
        return members;
    }

    private RowSelection scaled(int items) {
        RowSelection members = new RowSelection();
        for (int run = 0; run < runs.count(); run++) {
            members.add(runs.source(run), runs.start(run) * items, runs.length(run) * items);
        }
        return members;
    }

    private void copyChildren(RowSelection chosen) {
        copyChildren(child -> chosen, 0);
    }

    /** Fills the target's children from the first given one on, each with its own selection. */
    private void copyChildren(IntFunction<RowSelection> chosen, int first) {
        List<List<FieldVector>> children =
                sources.stream().map(FieldVector::getChildrenFromFields).toList();
        List<FieldVector> targets = target.getChildrenFromFields();
        for (int i = first; i < targets.size(); i++) {
            int child = i;
            copy(children.stream().map(each -> each.get(child)).toList(), chosen.apply(child), targets.get(child));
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

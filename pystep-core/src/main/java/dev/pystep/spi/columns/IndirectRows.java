package dev.pystep.spi.columns;

import dev.pystep.PystepException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.SmallIntVector;
import org.apache.arrow.vector.complex.RunEndEncodedVector;
import org.apache.arrow.vector.types.UnionMode;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * For the layouts in which each row points to values in a child: unions, list views and run-end encoding. Each method writes the
 * pointers of the chosen rows, and gives the children's values that must be copied for them.
 */
final class IndirectRows {
    private interface Visitor {
        void visit(int source, int row, int result);
    }

    private final List<FieldVector> sources;
    private final RowSelection chosen;

    IndirectRows(List<FieldVector> sources, RowSelection chosen) {
        this.sources = sources;
        this.chosen = chosen;
    }

    /** A selection for each child. */
    List<RowSelection> ofUnion(ArrowType.Union type, NewBuffers out) {
        int children = sources.get(0).getChildrenFromFields().size();
        if (type.getMode() == UnionMode.Sparse) {
            return Collections.nCopies(children, chosen);
        }
        List<Integer> ids = (type.getTypeIds() == null || type.getTypeIds().length == 0
                        ? IntStream.range(0, children)
                        : IntStream.of(type.getTypeIds()))
                .boxed()
                .toList();
        List<RowSelection> members =
                Stream.generate(RowSelection::new).limit(children).toList();
        ByteBuffer offsets = Vectors.view(out.add((long) Integer.BYTES * chosen.rows()));
        ByteBuffer[] oldIds = Interleave.views(sources, 0);
        ByteBuffer[] oldOffsets = Interleave.views(sources, 1);
        forEach((source, row, result) -> {
            RowSelection child = members.get(ids.indexOf((int) oldIds[source].get(row)));
            offsets.putInt(Integer.BYTES * result, child.rows());
            child.add(source, oldOffsets[source].getInt(Integer.BYTES * row), 1);
        });
        return members;
    }

    RowSelection ofListViews(int width, NewBuffers out) {
        ByteBuffer offsets = Vectors.view(out.add((long) width * chosen.rows()));
        ByteBuffer sizes = Vectors.view(out.add((long) width * chosen.rows()));
        ByteBuffer[] oldOffsets = Interleave.views(sources, 1);
        ByteBuffer[] oldSizes = Interleave.views(sources, 2);
        RowSelection items = new RowSelection();
        forEach((source, row, result) -> {
            int size = Math.toIntExact(Vectors.offset(oldSizes[source], width, row));
            Vectors.setOffset(offsets, width, result, items.rows());
            Vectors.setOffset(sizes, width, result, size);
            items.add(source, Math.toIntExact(Vectors.offset(oldOffsets[source], width, row)), size);
        });
        return items;
    }

    /** Each row becomes a run of its own. */
    RowSelection ofRuns(FieldVector ends) {
        if (ends instanceof SmallIntVector && chosen.rows() > Short.MAX_VALUE) {
            throw PystepException.invalid("Run ends of 16 bits cannot count the rows of a batch: save the field '"
                    + sources.get(0).getName() + "' with 32 bits, or `drop` it");
        }
        RowSelection values = new RowSelection();
        forEach((source, row, result) -> {
            ((BaseIntVector) ends).setWithPossibleTruncate(result, result + 1L);
            values.add(source, ((RunEndEncodedVector) sources.get(source)).getPhysicalIndex(row), 1);
        });
        ends.setValueCount(chosen.rows());
        return values;
    }

    private void forEach(Visitor visitor) {
        for (int run = 0, result = 0; run < chosen.count(); run++) {
            for (int row = chosen.start(run); row < chosen.start(run) + chosen.length(run); row++) {
                visitor.visit(chosen.source(run), row, result++);
            }
        }
    }
}

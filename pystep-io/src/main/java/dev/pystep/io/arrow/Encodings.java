package dev.pystep.io.arrow;

import dev.pystep.io.Layouts;
import dev.pystep.spi.columns.Dictionaries;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BaseVariableWidthViewVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float2Vector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.dictionary.DictionaryHashTable;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;

/** Gives unchanged values the dictionaries, views and floats of 16 bits that their input has. It undoes {@link Layouts#copyPlainly}. */
final class Encodings implements AutoCloseable {
    private final ArrowReader input;
    private final Map<Long, DictionaryHashTable> indexes = new HashMap<>();
    private final List<FieldVector> hashed = new ArrayList<>();

    Encodings(ArrowSource source, BufferAllocator allocator) throws IOException {
        input = source.opener().open(allocator);
        // A stream's dictionaries are read with its first batch.
        input.loadNextBatch();
    }

    DictionaryProvider dictionaries() {
        return input;
    }

    void restore(FieldVector plain, FieldVector target) {
        int count = plain.getValueCount();
        if (target.getField().getDictionary() != null) {
            DictionaryHashTable known = indexesOf(target, plain);
            fill(plain, target, at -> {
                int index = known.getIndex(at, plain);
                if (index < 0) {
                    throw new IllegalStateException("An unchanged value is not in its dictionary");
                }
                ((BaseIntVector) target).setWithPossibleTruncate(at, index);
            });
        } else if (target instanceof Float2Vector halves) {
            fill(plain, target, at -> halves.setWithPossibleTruncate(at, ((Float4Vector) plain).get(at)));
        } else if (target instanceof BaseVariableWidthViewVector views) {
            fill(plain, target, at -> views.setSafe(at, ((VariableWidthFieldVector) plain).get(at)));
        } else {
            target.loadFieldBuffers(new ArrowFieldNode(count, plain.getNullCount()), plain.getFieldBuffers());
            List<FieldVector> children = plain.getChildrenFromFields();
            for (int i = 0; i < children.size(); i++) {
                restore(children.get(i), target.getChildrenFromFields().get(i));
            }
        }
    }

    private static void fill(FieldVector plain, FieldVector target, IntConsumer set) {
        target.setInitialCapacity(plain.getValueCount());
        target.allocateNew();
        for (int at = 0; at < plain.getValueCount(); at++) {
            if (!plain.isNull(at)) {
                set.accept(at);
            }
        }
        target.setValueCount(plain.getValueCount());
    }

    private DictionaryHashTable indexesOf(FieldVector encoded, FieldVector plain) {
        return indexes.computeIfAbsent(encoded.getField().getDictionary().getId(), id -> {
            FieldVector values = plain.getField().createVector(encoded.getAllocator());
            hashed.add(values);
            Layouts.copyPlainly(Dictionaries.valuesOf(encoded.getField(), input), input, values);
            return new DictionaryHashTable(values);
        });
    }

    @Override
    public void close() throws IOException {
        hashed.forEach(FieldVector::close);
        input.close();
    }
}

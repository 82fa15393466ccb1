package dev.pystep.io;

import dev.pystep.spi.columns.Dictionaries;
import dev.pystep.spi.columns.Interleave;
import dev.pystep.spi.columns.JavaValues;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Layout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseVariableWidthViewVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float2Vector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.DenseUnionVector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** The same values in other batches, or in another of Arrow's layouts. */
public final class Layouts {
    private Layouts() {}

    /** A new batch whose fields are of the same types, though their offsets may be of another width. */
    public static VectorSchemaRoot as(Schema schema, VectorSchemaRoot batch, BufferAllocator allocator) {
        return Vectors.build(schema, batch.getRowCount(), allocator, (i, target) -> {
            if (isAlike(batch.getVector(i).getField(), target.getField())) {
                Vectors.share(batch.getVector(i), target);
            } else {
                JavaValues.copy(batch.getVector(i), target);
            }
        });
    }

    /** A new batch of these fields, each of which shares the batch's vector of its name. A stand-in needs none. */
    public static VectorSchemaRoot select(Schema schema, VectorSchemaRoot batch, BufferAllocator allocator) {
        Map<String, FieldVector> vectors = new HashMap<>();
        batch.getFieldVectors().forEach(vector -> vectors.put(vector.getName(), vector));
        return Vectors.build(schema, batch.getRowCount(), allocator, (i, target) -> {
            if (target instanceof NullVector) {
                target.setValueCount(batch.getRowCount());
            } else {
                Vectors.share(Objects.requireNonNull(vectors.get(target.getName())), target);
            }
        });
    }

    /** A new batch of the chosen rows of batches that have the same fields. */
    public static VectorSchemaRoot take(List<VectorSchemaRoot> batches, RowSelection rows, BufferAllocator allocator) {
        return Vectors.build(
                batches.get(0).getSchema(),
                rows.rows(),
                allocator,
                (i, target) -> Interleave.copy(
                        batches.stream().map(batch -> batch.getVector(i)).toList(), rows, target));
    }

    private static boolean isAlike(Field one, Field other) {
        return Layout.of(one.getType()).equals(Layout.of(other.getType()))
                && IntStream.range(0, one.getChildren().size())
                        .allMatch(i -> isAlike(
                                one.getChildren().get(i), other.getChildren().get(i)));
    }

    /** Without dictionaries, views and floats of 16 bits, at any depth. */
    public static Field plain(Field field, DictionaryProvider dictionaries) {
        Field values = field.getDictionary() == null
                ? field
                : Dictionaries.valuesOf(field, dictionaries).getField();
        ArrowType type =
                switch (values.getType().getTypeID()) {
                    case Utf8View -> ArrowType.LargeUtf8.INSTANCE;
                    case BinaryView -> ArrowType.LargeBinary.INSTANCE;
                    case FloatingPoint ->
                        Layout.of(values.getType()).width() == 2
                                ? new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE)
                                : values.getType();
                    default -> values.getType();
                };
        return new Field(
                field.getName(),
                new FieldType(field.isNullable(), type, null, field.getMetadata()),
                values.getChildren().stream()
                        .map(child -> plain(child, dictionaries))
                        .toList());
    }

    public static void copyPlainly(FieldVector source, DictionaryProvider dictionaries, FieldVector target) {
        List<FieldVector> children = source.getChildrenFromFields();
        if (source instanceof DenseUnionVector union) {
            requireNoGaps(union);
        }
        if (source.getField().getDictionary() != null) {
            try (FieldVector values = target.getField().createVector(target.getAllocator())) {
                copyPlainly(Dictionaries.valuesOf(source.getField(), dictionaries), dictionaries, values);
                Dictionaries.lookUp(source, values, target);
            }
        } else if (source instanceof Float2Vector halves) {
            target.allocateNew();
            for (int at = 0; at < halves.getValueCount(); at++) {
                if (!halves.isNull(at)) {
                    ((Float4Vector) target).setSafe(at, halves.getValueAsFloat(at));
                }
            }
            target.setValueCount(halves.getValueCount());
        } else if (source instanceof BaseVariableWidthViewVector views) {
            target.allocateNew();
            for (int at = 0; at < views.getValueCount(); at++) {
                if (!views.isNull(at)) {
                    ((VariableWidthFieldVector) target).setSafe(at, views.get(at));
                }
            }
            target.setValueCount(views.getValueCount());
        } else {
            target.loadFieldBuffers(
                    new ArrowFieldNode(source.getValueCount(), source.getNullCount()), source.getFieldBuffers());
            for (int i = 0; i < children.size(); i++) {
                copyPlainly(
                        children.get(i),
                        dictionaries,
                        target.getChildrenFromFields().get(i));
            }
        }
    }

    /** Arrow's Java library cuts each child down to the number of rows that point to it. */
    private static void requireNoGaps(DenseUnionVector union) {
        for (int at = 0; at < union.getValueCount(); at++) {
            if (union.getOffset(at)
                    >= union.getVectorByType(union.getTypeId(at)).getValueCount()) {
                throw new IllegalArgumentException(
                        "the dense union '" + union.getName() + "' has gaps between its values");
            }
        }
    }
}

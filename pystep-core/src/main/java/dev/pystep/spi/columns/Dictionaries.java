package dev.pystep.spi.columns;

import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Replaces dictionary-encoded columns by their values. */
public final class Dictionaries {
    private Dictionaries() {}

    public static Schema decode(Schema schema, DictionaryProvider dictionaries) {
        List<Field> fields = schema.getFields().stream()
                .map(field -> {
                    Field values = field.getDictionary() == null
                            ? field
                            : valuesOf(field, dictionaries).getField();
                    return new Field(field.getName(), values.getFieldType(), values.getChildren());
                })
                .toList();
        return new Schema(fields, schema.getCustomMetadata());
    }

    /** A new batch, which shares the other columns with the given one. */
    public static VectorSchemaRoot decode(
            VectorSchemaRoot batch, DictionaryProvider dictionaries, BufferAllocator allocator) {
        return Vectors.build(decode(batch.getSchema(), dictionaries), batch.getRowCount(), allocator, (i, target) -> {
            FieldVector source = batch.getVector(i);
            if (source.getField().getDictionary() == null) {
                Vectors.share(source, target);
            } else {
                lookUp(source, valuesOf(source.getField(), dictionaries), target);
            }
        });
    }

    public static FieldVector valuesOf(Field field, DictionaryProvider dictionaries) {
        return Objects.requireNonNull(dictionaries.lookup(field.getDictionary().getId()))
                .getVector();
    }

    public static void lookUp(FieldVector indexes, FieldVector values, FieldVector target) {
        RowSelection runs = new RowSelection();
        for (int row = 0; row < indexes.getValueCount(); row++) {
            boolean isNull = indexes.isNull(row);
            runs.add(isNull ? 1 : 0, isNull ? 0 : (int) ((BaseIntVector) indexes).getValueAsLong(row), 1);
        }
        try (FieldVector oneNull = values.getField().createVector(target.getAllocator())) {
            Vectors.fillWithNulls(oneNull, 1);
            Interleave.copy(List.of(values, oneNull), runs, target);
        }
    }
}

package dev.pystep.io.parquet;

import java.util.List;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;

/**
 * A leaf of a Parquet schema.
 *
 * @param index its position among the columns of its top-level field
 */
record ColumnDescriptor(SchemaElement element, List<String> path, int index, int maxRepetition, int maxDefinition) {
    Type type() {
        return element.getType();
    }

    /** The width of its {@link Values}. */
    int width() {
        return switch (type()) {
            case BOOLEAN -> 1;
            case INT32, FLOAT -> 4;
            case INT64, DOUBLE -> 8;
            case INT96 -> 12;
            case FIXED_LEN_BYTE_ARRAY -> element.getType_length();
            case BYTE_ARRAY -> Values.VARIABLE;
        };
    }

    String fieldName() {
        return path.get(0);
    }
}

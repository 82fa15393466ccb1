package dev.pystep.io.parquet;

import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.parquet.format.ColumnMetaData;
import org.jspecify.annotations.Nullable;

/**
 * A field of the output.
 *
 * @param storage how it is stored
 * @param described the field in the footer's Arrow schema
 * @param originPosition its position in the origin if its values are taken from there by lineage, and otherwise -1
 * @param categories the values of the dictionary that Arrow or pandas stored it with, in their order
 */
record OutputField(
        ParquetField storage,
        Field described,
        int originPosition,
        @Nullable Values categories) {
    boolean isFromOrigin() {
        return originPosition >= 0;
    }

    OutputField takenFrom(int position) {
        return new OutputField(storage, described, position, categories);
    }

    /** The position of one of its columns in a row group of the origin. */
    int originColumn(InputGroup group, ColumnDescriptor column) {
        return group.file.fields.get(originPosition).firstColumn() + column.index();
    }

    /** The uncompressed size in this row group of the fields that are taken from the origin. */
    static long originBytes(List<OutputField> fields, InputGroup group) {
        long bytes = 0;
        for (OutputField field : fields) {
            for (int i = 0; field.isFromOrigin() && i < field.storage.columns().size(); i++) {
                ColumnMetaData chunk = group.chunk(
                        field.originColumn(group, field.storage.columns().get(i)));
                bytes += Math.max(0, Math.max(chunk.getTotal_uncompressed_size(), chunk.getTotal_compressed_size()));
            }
        }
        return bytes;
    }
}

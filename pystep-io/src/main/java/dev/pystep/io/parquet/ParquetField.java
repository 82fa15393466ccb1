package dev.pystep.io.parquet;

import java.util.List;
import org.apache.parquet.format.SchemaElement;

/**
 * A top-level field as a footer describes it.
 *
 * @param elements its part of the footer's schema
 * @param firstColumn the position of its first column in the file's row groups
 */
record ParquetField(List<SchemaElement> elements, Node root, List<ColumnDescriptor> columns, int firstColumn) {
    String name() {
        return elements.get(0).getName();
    }
}

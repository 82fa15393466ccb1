package dev.pystep.io.parquet;

import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;

/**
 * A field at any depth, with the levels that tell where its values are. It has the shape of the Arrow field, so a list has one child and
 * a map has the struct of its entries, however the file spells them.
 *
 * @param column the leaf itself, or the first leaf below a struct or list
 * @param repetition how many lists it is in
 * @param slotDefinition the least definition level of an entry for which the field's vector has a slot
 * @param definition the least definition level of an entry in which the field is not null
 */
record Node(
        Field field,
        List<Node> children,
        ColumnDescriptor column,
        boolean optional,
        int repetition,
        int slotDefinition,
        int definition) {
    boolean isLeaf() {
        return children.isEmpty();
    }

    boolean isList() {
        return !isLeaf() && children.get(0).repetition > repetition;
    }
}

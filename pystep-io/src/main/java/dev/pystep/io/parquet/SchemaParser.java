package dev.pystep.io.parquet;

import dev.pystep.spi.types.Fields;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;

/** Turns a footer's flat list of schema elements into trees of fields, by the format's rules for older lists and maps too. */
final class SchemaParser {
    /** A list or a map takes two levels of elements. */
    private static final int MAX_ELEMENT_DEPTH = 2 * Fields.MAX_DEPTH + 2;

    private record Tree(SchemaElement element, List<String> path, List<Tree> children) {
        boolean is(FieldRepetitionType repetition) {
            return element.getRepetition_type() == repetition;
        }
    }

    /** The levels of the place where a field stands. See {@link Node}. */
    private record Levels(int repetition, int slotDefinition, int definition) {
        Levels defined(boolean optional) {
            return optional ? new Levels(repetition, slotDefinition, definition + 1) : this;
        }

        Levels repeated() {
            return new Levels(repetition + 1, definition + 1, definition + 1);
        }
    }

    private final List<SchemaElement> elements;
    private final List<ColumnDescriptor> columns = new ArrayList<>();
    private int next;

    private SchemaParser(List<SchemaElement> elements) {
        this.elements = elements;
    }

    /** Parses a whole schema, whose first element is its root. */
    static List<ParquetField> parse(List<SchemaElement> schema) throws ParquetException {
        ParquetException.check(!schema.isEmpty(), "its schema is empty");
        SchemaParser parser = new SchemaParser(schema);
        parser.next = 1;
        List<ParquetField> fields = new ArrayList<>();
        for (int column = 0; fields.size() < schema.get(0).getNum_children(); column += parser.columns.size()) {
            fields.add(parser.nextField(column));
        }
        return fields;
    }

    static ParquetField parseField(List<SchemaElement> elements) throws ParquetException {
        return new SchemaParser(elements).nextField(0);
    }

    private ParquetField nextField(int firstColumn) throws ParquetException {
        int start = next;
        columns.clear();
        Node root = field(nextTree(List.of()), new Levels(0, 0, 0));
        return new ParquetField(List.copyOf(elements.subList(start, next)), root, List.copyOf(columns), firstColumn);
    }

    private Tree nextTree(List<String> parent) throws ParquetException {
        ParquetException.check(next < elements.size(), "its schema ends too early");
        if (parent.size() > MAX_ELEMENT_DEPTH) {
            throw new ParquetException(
                    "the field '" + parent.get(0) + "' is nested more than " + Fields.MAX_DEPTH + " deep");
        }
        SchemaElement element = elements.get(next++);
        List<String> path = new ArrayList<>(parent);
        path.add(element.getName());
        List<Tree> children = new ArrayList<>();
        while (children.size() < element.getNum_children()) {
            children.add(nextTree(path));
        }
        return new Tree(element, path, children);
    }

    /** A repeated field that no annotation explains is a list that is never null, of elements that are never null. */
    private Node field(Tree tree, Levels levels) throws ParquetException {
        if (tree.is(FieldRepetitionType.REPEATED)) {
            Node element = value(tree, false, levels.repeated());
            Field list = new Field(
                    tree.element.getName(), FieldType.notNullable(ArrowType.List.INSTANCE), List.of(element.field()));
            return node(list, List.of(element), element.column(), false, levels);
        }
        boolean optional = tree.is(FieldRepetitionType.OPTIONAL);
        return value(tree, optional, levels.defined(optional));
    }

    private Node value(Tree tree, boolean optional, Levels levels) throws ParquetException {
        SchemaElement element = tree.element;
        if (tree.children.isEmpty()) {
            ColumnDescriptor column =
                    new ColumnDescriptor(element, tree.path, columns.size(), levels.repetition, levels.definition);
            columns.add(column);
            Field field = ArrowTypes.field(element, ArrowTypes.of(column), optional, List.of());
            return node(field, List.of(), column, optional, levels);
        }
        Tree first = tree.children.get(0);
        boolean wraps = tree.children.size() == 1 && first.is(FieldRepetitionType.REPEATED);
        ArrowType type = ArrowType.List.INSTANCE;
        List<Node> children = new ArrayList<>();
        if (wraps && isMap(element) && first.children.size() == 2) {
            type = new ArrowType.Map(false);
            children.add(entries(first, levels.repeated()));
        } else if (wraps && (isMap(element) || isList(element))) {
            children.add(
                    isElement(first, element.getName())
                            ? value(first, false, levels.repeated())
                            : field(first.children.get(0), levels.repeated()));
        } else {
            type = ArrowType.Struct.INSTANCE;
            for (Tree child : tree.children) {
                children.add(field(child, levels));
            }
        }
        Field field = ArrowTypes.field(
                element, type, optional, children.stream().map(Node::field).toList());
        return node(field, children, children.get(0).column(), optional, levels);
    }

    /** Arrow allows no null key, though some writers declare keys as optional. */
    private Node entries(Tree pair, Levels levels) throws ParquetException {
        Node key = field(pair.children.get(0), levels);
        Node value = field(pair.children.get(1), levels);
        Field entries = new Field(
                "entries",
                FieldType.notNullable(ArrowType.Struct.INSTANCE),
                List.of(renamed(Fields.nullable(key.field(), false), "key"), renamed(value.field(), "value")));
        return node(entries, List.of(key, value), key.column(), false, levels);
    }

    private static Field renamed(Field field, String name) {
        return new Field(name, field.getFieldType(), field.getChildren());
    }

    private static Node node(
            Field field, List<Node> children, ColumnDescriptor column, boolean optional, Levels levels) {
        return new Node(field, children, column, optional, levels.repetition, levels.slotDefinition, levels.definition);
    }

    /** Whether a list's repeated field is itself the element, as in the two-level lists of older writers. */
    private static boolean isElement(Tree repeated, String listName) {
        String name = repeated.element.getName();
        return repeated.children.size() != 1
                || repeated.children.get(0).is(FieldRepetitionType.REPEATED)
                || name.equals("array")
                || name.equals(listName + "_tuple");
    }

    private static boolean isList(SchemaElement element) {
        return element.getConverted_type() == ConvertedType.LIST
                || (element.isSetLogicalType() && element.getLogicalType().isSetLIST());
    }

    private static boolean isMap(SchemaElement element) {
        return element.getConverted_type() == ConvertedType.MAP
                || element.getConverted_type() == ConvertedType.MAP_KEY_VALUE
                || (element.isSetLogicalType() && element.getLogicalType().isSetMAP());
    }
}

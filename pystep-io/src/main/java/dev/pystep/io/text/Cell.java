package dev.pystep.io.text;

import dev.pystep.FieldTypes;
import dev.pystep.io.FormatOptions;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;

/** Reads a single text by the rules for a column of CSV. */
public final class Cell {
    private Cell() {}

    /** The boolean, whole number or double that the text would be in a column of its own; else the text itself. */
    public static Object valueOf(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        ColumnShape shape = new ColumnShape('.', FormatOptions.NONE, false);
        shape.add(bytes, 0, bytes.length, false);
        CellType type = shape.type("cell", false);
        Object value = type.valueOf(text);
        if (value instanceof BigDecimal number
                && FieldTypes.nameOf(type.field()).matches("integer|decimal\\(\\d+,0\\)")) {
            return number.toBigIntegerExact();
        }
        return value instanceof Boolean || value instanceof Double ? value : text;
    }
}

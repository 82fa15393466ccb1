package dev.pystep.io.text;

import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.Split;
import dev.pystep.io.Words;
import dev.pystep.spi.columns.ObjectWriter;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.VectorReader;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Layout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.types.pojo.Schema;

/** Gathers the cells of one column as a vector. The usual forms of the usual types never become objects. */
public final class ColumnBuilder {
    private static final long[] TENS = LongStream.iterate(1, power -> 10 * power)
            .limit(NumberShape.SAFE_DIGITS + 1)
            .toArray();

    private enum Way {
        TEXT,
        INTEGER,
        DOUBLE,
        BOOLEAN,
        DATE,
        TIMESTAMP,
        OTHER
    }

    private final CellType cells;
    private final Layout layout;
    private final Way way;
    private final boolean hasOffsets;
    private final DateTimeParser parser = new DateTimeParser();
    /** A bit for each null, which spares the other values a write. */
    private byte[] nulls;

    private ByteBuffer values;
    private int capacity;
    private byte[] text = new byte[256];
    private int length;
    private int rows;
    private boolean anyNull;

    /** It starts with room for so many cells. */
    public ColumnBuilder(CellType cells, int capacity) {
        this.capacity = capacity;
        this.cells = cells;
        layout = cells.type.layout();
        hasOffsets = layout.form() == Layout.Form.BYTES;
        way = switch (cells.type.name()) {
            case "string", "binary" -> Way.TEXT;
            case "integer" -> Way.INTEGER;
            case "double" -> Way.DOUBLE;
            case "boolean" -> Way.BOOLEAN;
            case "date" -> cells.format == null ? Way.DATE : Way.OTHER;
            case "timestamp", "timestamptz" -> cells.format == null ? Way.TIMESTAMP : Way.OTHER;
            default -> Way.OTHER;
        };
        nulls = new byte[capacity / 8 + 1];
        values = Parts.allocate(Math.max(layout.width(), Integer.BYTES) * (capacity + 1));
    }

    /** The same rows, with these fields of text read as their types. */
    public static Source retyped(Source texts, Map<String, CellType> types) {
        if (types.isEmpty()) {
            return texts;
        }
        Schema typed = new Schema(texts.schema().getFields().stream()
                .map(field -> types.containsKey(field.getName())
                        ? types.get(field.getName()).field()
                        : field)
                .toList());
        Source shape = Sources.empty(texts.label(), typed);
        List<Split> splits = texts.splits().stream()
                .<Split>map(split -> (projection, allocator) -> split.read(projection, allocator)
                        .mapped(batch -> Vectors.build(
                                projection.schemaOf(shape), batch.getRowCount(), allocator, (i, target) -> {
                                    CellType type = types.get(target.getName());
                                    if (type == null) {
                                        Vectors.share(batch.getVector(i), target);
                                    } else {
                                        convert(batch.getVector(i), type, target);
                                    }
                                })))
                .toList();
        return Sources.of(texts.label(), typed, texts.rows(), List.of(), splits);
    }

    /** From a vector of text or bytes whose values all fit. */
    private static void convert(FieldVector texts, CellType type, FieldVector target) {
        ColumnBuilder builder = new ColumnBuilder(type, texts.getValueCount());
        for (int at = 0; at < texts.getValueCount(); at++) {
            byte[] cell = ((VariableWidthFieldVector) texts).get(at);
            if (cell == null) {
                builder.addNull();
            } else {
                builder.add(cell, 0, cell.length);
            }
        }
        builder.moveTo(target);
    }

    /** Makes room for so many bytes of text at once. */
    public void reserveText(int bytes) {
        text = Arrays.copyOf(text, Math.max(text.length, bytes));
    }

    /** Whether the cell that was added last has the value of this row, in a vector of the same type. */
    public boolean endsWith(ValueWriter others, int row) {
        int last = rows - 1;
        boolean isNull = (nulls[last >> 3] & (1 << (last & 7))) != 0;
        if (isNull || others.isNull(row)) {
            return isNull == others.isNull(row);
        }
        int width = layout.width();
        return switch (layout.form()) {
            case BITS -> Parts.bit(values, last) == Parts.bit(others.values(), row);
            case BYTES ->
                Arrays.equals(
                        text,
                        values.getInt(Integer.BYTES * last),
                        length,
                        others.bytes(),
                        others.offset(row),
                        others.offset(row + 1));
            default ->
                width == Long.BYTES
                        ? values.getLong(width * last) == others.integer(row)
                        : values.slice(width * last, width)
                                .equals(others.values().slice(width * row, width));
        };
    }

    /** For a column of doubles. */
    public void addDouble(double value) {
        reserveRow();
        values.putDouble(Double.BYTES * rows, value);
        end();
    }

    public void addNull() {
        reserveRow();
        markNull();
        end();
    }

    /** Throws {@link IllegalArgumentException} if the cell does not fit. */
    public void add(byte[] bytes, int from, int to) {
        reserveRow();
        boolean added =
                switch (way) {
                    case TEXT -> addText(bytes, from, to);
                    case INTEGER, DOUBLE -> addNumber(bytes, from, to);
                    case BOOLEAN -> addTruth(CellType.truth(bytes, from, to));
                    case DATE, TIMESTAMP -> addTime(bytes, from, to);
                    case OTHER -> false;
                };
        if (added || addSlowly(bytes, from, to)) {
            end();
        } else {
            addNull();
        }
    }

    /** As {@link #add} and {@link #addNull} for each of a column's cells. The commonest types have a loop of their own. */
    public void addAll(Cells source, int column) {
        while (capacity - rows < source.count / source.width) {
            grow();
        }
        int first =
                switch (way) {
                    case TEXT -> addTexts(source, column);
                    case INTEGER, DOUBLE -> addNumbers(source, column);
                    default -> column;
                };
        for (int cell = first; cell < source.count; cell += source.width) {
            if (source.isNull(cell)) {
                addNull();
            } else {
                add(source.textOf(cell), source.bounds[2 * cell], source.bounds[2 * cell + 1]);
            }
        }
    }

    private int addTexts(Cells source, int first) {
        int cell = first;
        for (; cell < source.count; cell += source.width) {
            if (source.isNull(cell)) {
                markNull();
            } else {
                addText(source.textOf(cell), source.bounds[2 * cell], source.bounds[2 * cell + 1]);
            }
            values.putInt(Integer.BYTES * ++rows, length);
        }
        return cell;
    }

    /** Stops at a cell that is not of the usual form. */
    private int addNumbers(Cells source, int first) {
        int cell = first;
        for (; cell < source.count; cell += source.width, rows++) {
            if (source.isNull(cell)) {
                markNull();
            } else if (!addNumber(source.textOf(cell), source.bounds[2 * cell], source.bounds[2 * cell + 1])) {
                break;
            }
        }
        return cell;
    }

    private void markNull() {
        anyNull = true;
        nulls[rows >> 3] = (byte) (nulls[rows >> 3] | 1 << (rows & 7));
    }

    private void reserveRow() {
        if (rows == capacity) {
            grow();
        }
    }

    private void grow() {
        capacity = 2 * capacity + 1;
        nulls = Arrays.copyOf(nulls, capacity / 8 + 1);
        values = Parts.allocate(Math.multiplyExact(2, values.capacity())).put(0, values, 0, values.capacity());
    }

    private void end() {
        rows++;
        if (hasOffsets) {
            values.putInt(Integer.BYTES * rows, length);
        }
    }

    private boolean addText(byte[] bytes, int from, int to) {
        if (to - from > text.length - length) {
            text = Arrays.copyOf(text, Math.max(2 * text.length, length + to - from));
        }
        Words.append(bytes, from, text, length, to - from);
        length += to - from;
        return true;
    }

    private boolean addNumber(byte[] bytes, int from, int to) {
        boolean negative = from < to && bytes[from] == '-';
        int start = negative ? from + 1 : from;
        if (start == to || to - start > (way == Way.INTEGER ? 18 : NumberShape.SAFE_DIGITS)) {
            return false;
        }
        int point = to;
        long digits = 0;
        for (int at = start; at < to; at += Long.BYTES) {
            long word = Words.getPadded(bytes, at);
            int count = Math.min(Long.BYTES, to - at);
            int leading = Words.leadingDigits(word);
            if (leading < count) {
                if (point < to || bytes[at + leading] != cells.mark || way != Way.DOUBLE) {
                    return false;
                }
                point = at + leading;
                // The digits after the mark move up to those before it.
                long before = (1L << (Byte.SIZE * leading)) - 1;
                word = (word & before) | ((word >>> Byte.SIZE) & ~before);
                if (point + 1 == to || Words.leadingDigits(word) < --count) {
                    return false;
                }
            }
            digits = digits * TENS[count] + Words.parseDigits(word, count);
        }
        if (way == Way.INTEGER) {
            values.putLong(Long.BYTES * rows, negative ? -digits : digits);
        } else {
            // Both are exact as doubles, so their quotient is the nearest one.
            double value = (double) digits / TENS[Math.max(0, to - point - 1)];
            values.putDouble(Double.BYTES * rows, negative ? -value : value);
        }
        return true;
    }

    private boolean addTruth(int truth) {
        values.put(rows >> 3, (byte) (values.get(rows >> 3) | Math.max(truth, 0) << (rows & 7)));
        return truth >= 0;
    }

    private boolean addTime(byte[] bytes, int from, int to) {
        boolean dayFirst = cells.order == CellType.Order.DAY_FIRST;
        if (!parser.read(bytes, from, to) || parser.mark == 0 || !parser.exists(dayFirst) || parser.nanoDigits > 6) {
            return false;
        }
        if (way == Way.DATE) {
            values.putInt(Integer.BYTES * rows, (int) parser.epochDay(dayFirst));
        } else {
            long seconds = 86_400 * parser.epochDay(dayFirst)
                    - (parser.offset == DateTimeParser.NO_OFFSET ? 0 : parser.offset);
            values.putLong(Long.BYTES * rows, 1_000_000 * seconds + parser.nanoOfDay() / 1000);
        }
        return true;
    }

    /** False for a null. */
    private boolean addSlowly(byte[] bytes, int from, int to) {
        Object value = cells.valueOf(new String(bytes, from, to - from, StandardCharsets.UTF_8));
        if (value == null) {
            return false;
        }
        if (layout.form() == Layout.Form.BYTES) {
            return addText(bytes, from, to);
        }
        if (value instanceof Boolean truth) {
            return addTruth(truth ? 1 : 0);
        }
        List<ByteBuffer> parts = new ArrayList<>();
        ObjectWriter.write(Collections.singletonList(value), cells.type, parts);
        values.put(layout.width() * rows, parts.get(1), 0, layout.width());
        return true;
    }

    private ByteBuffer validity(int bytes) {
        byte[] bits = new byte[bytes];
        for (int at = 0; at < bytes; at++) {
            bits[at] = (byte) (~nulls[at] & (0xFF >> Math.max(0, 8 * at + 8 - rows)));
        }
        return ByteBuffer.wrap(bits);
    }

    /** Fills the vector, and starts afresh. */
    public void moveTo(FieldVector target) {
        int bitmap = (rows + 7) / 8;
        int size =
                switch (layout.form()) {
                    case BITS -> bitmap;
                    case BYTES -> Integer.BYTES * (rows + 1);
                    default -> layout.width() * rows;
                };
        List<ByteBuffer> parts = List.of(
                anyNull ? validity(bitmap) : Parts.EMPTY,
                values.slice(0, size).order(ByteOrder.LITTLE_ENDIAN),
                ByteBuffer.wrap(text, 0, length));
        VectorReader.read(parts.iterator(), cells.type, rows, Integer.MAX_VALUE, target);
        Arrays.fill(nulls, (byte) 0);
        Arrays.fill(values.array(), values.arrayOffset(), values.arrayOffset() + size, (byte) 0);
        length = rows = 0;
        anyNull = false;
    }
}

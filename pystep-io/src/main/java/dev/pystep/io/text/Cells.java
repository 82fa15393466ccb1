package dev.pystep.io.text;

/**
 * Where the cells of some neighbouring records are in their text. Working through these a column at a time decides once for hundreds of
 * cells what would otherwise be decided for each.
 */
public final class Cells {
    public static final byte QUOTED = 1;

    /** The cell had doubled quotes, so its content is in {@link #unescaped}. */
    public static final byte ESCAPED = 2;

    /** Few enough for their text to stay in the processor's cache. */
    private static final int MOST_CELLS = 4096;

    final int width;

    /** For each cell where it starts and where it ends, row after row. A null is empty, and has no marks. */
    final int[] bounds;

    final byte[] marks;
    byte[] text = {};
    private byte[] unescaped = {};

    /** The cells of all rows so far. */
    int count;

    public Cells(int width) {
        this.width = width;
        marks = new byte[Math.max(1, MOST_CELLS / width) * width];
        bounds = new int[2 * marks.length];
    }

    /** Copies the places of one row's cells. All rows must be in the same text. */
    public void add(byte[] rowText, byte[] rowUnescaped, int[] rowBounds, byte[] rowMarks) {
        text = rowText;
        unescaped = rowUnescaped;
        System.arraycopy(rowBounds, 0, bounds, 2 * count, 2 * width);
        System.arraycopy(rowMarks, 0, marks, count, width);
        count += width;
    }

    public void addNulls() {
        count += width;
        for (int column = 0; column < width; column++) {
            setNull(column);
        }
    }

    /** Makes a cell of the last row null. */
    public void setNull(int column) {
        int cell = count - width + column;
        marks[cell] = 0;
        bounds[2 * cell + 1] = bounds[2 * cell];
    }

    public boolean isFull() {
        return count == marks.length;
    }

    public void clear() {
        count = 0;
    }

    boolean isNull(int cell) {
        return bounds[2 * cell] == bounds[2 * cell + 1] && marks[cell] == 0;
    }

    byte[] textOf(int cell) {
        return (marks[cell] & ESCAPED) == 0 ? text : unescaped;
    }
}

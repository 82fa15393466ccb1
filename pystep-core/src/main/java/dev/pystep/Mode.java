package dev.pystep;

import java.util.Locale;

/** What the script's {@code process} function gives for a row. */
public enum Mode {
    /** One value, which is stored in a column. */
    CELL,
    /** One row, which replaces the input row. */
    ROW,
    /** Any number of rows, which replace the input row. */
    ROWS;

    /** The name that pipeline files use. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

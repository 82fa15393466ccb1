package dev.pystep;

import java.util.Locale;

/** How a script is run, and what its {@code process} function gives. */
public enum Mode {
    /** One value, which is stored in a column. */
    CELL,
    /** One row, which replaces the input row. */
    ROW,
    /** Any number of rows, which replace the input row. */
    ROWS,
    /** Any number of rows, for all the rows with one key. */
    PARTITION,
    /** No function: the script is a snippet that runs once a row, with the fields as variables. */
    VARIABLES,
    /** No function: the script is a snippet that runs once, with whole tables as variables. */
    TABLE;

    /** The name that pipeline files use. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

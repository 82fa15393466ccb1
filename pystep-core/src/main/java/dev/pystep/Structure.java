package dev.pystep;

import java.util.Locale;

/** The form in which a script gets rows. */
public enum Structure {
    /** One row as a dict. */
    DICT,
    /** One row as a pandas Series. */
    SERIES,
    PANDAS,
    POLARS,
    /** A pyarrow Table. */
    ARROW,
    /** A list of dicts. */
    DICTS,
    /** A reader of pandas frames, for a partition that may not fit in memory. */
    CHUNKS,
    /** A two-dimensional array, for a whole table. */
    NUMPY;

    /** The name that pipeline files use. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

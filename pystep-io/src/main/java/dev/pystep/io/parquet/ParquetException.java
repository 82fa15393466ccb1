package dev.pystep.io.parquet;

import java.io.IOException;

/** Something that a file or a value must not have. The message is a clause that the caller puts after the name of the file or field. */
final class ParquetException extends IOException {
    private static final long serialVersionUID = 1;

    ParquetException(String why) {
        super(why);
    }

    static ParquetException damaged(String how) {
        return new ParquetException("it is damaged: " + how);
    }

    static void check(boolean intact, String how) throws ParquetException {
        if (!intact) {
            throw damaged(how);
        }
    }
}

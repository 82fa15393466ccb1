package dev.pystep.io.sql;

import dev.pystep.PystepException;
import dev.pystep.PystepException.Code;
import dev.pystep.spi.util.Spelling;
import java.util.Collection;
import java.util.Map;
import java.util.regex.Pattern;

/** A step that is one query in DuckDB's dialect. {@code $name} in it is a param, and never becomes part of its text. */
public record Sql(String step, String text, Map<String, Object> params) {
    /** Refuses anything but one statement, and a param that is unknown or misspelled. */
    public static Sql of(String step, SqlText text, Map<String, Object> params) {
        if (text.isBlank()) {
            throw PystepException.invalid("step '" + step + "' has no query");
        }
        if (text.hasSeveralStatements()) {
            throw PystepException.invalid("step '" + step + "' has several statements: make each query a step");
        }
        text.checkParams(params.keySet());
        return new Sql(step, text.withoutEnd(), params);
    }

    /** Whether the query may read the input or step of this name. */
    public boolean mentions(String name) {
        return Pattern.compile("(?iu)(?<![\\w$])" + Pattern.quote(name) + "(?!\\w)")
                .matcher(text)
                .find();
    }

    /** For a query that would read a file itself, with the engine's guesses at its types and from the wrong folder. */
    public PystepException refusalOfFile(String file, Exception cause) {
        return new PystepException(
                Code.INVALID,
                "Step '" + step + "' reads " + file
                        + " in its SQL. Name the file in `inputs` and select from that name,"
                        + " so that pystep reads it exactly",
                cause);
    }

    /** For a query that reads a table which is none of the known ones. */
    public PystepException refusalOfTable(String table, Collection<String> known, Exception cause) {
        return new PystepException(
                Code.INVALID,
                "Step '" + step + "' reads the table '" + table
                        + "', but nothing in `inputs` and no earlier step gives fields under that name"
                        + Spelling.advice(table, known),
                cause);
    }
}

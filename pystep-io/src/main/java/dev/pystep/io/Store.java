package dev.pystep.io;

import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** Named tables that outlast a run: in DuckDB, or behind JDBC. Any thread may use it. */
public interface Store {
    enum IfExists {
        FAIL,
        APPEND,
        REPLACE
    }

    /**
     * A table, or else a query.
     *
     * @param table its name, perhaps after that of its schema; empty for a query
     */
    record Relation(List<String> table, @Nullable String query) {
        public String label() {
            return query != null ? "the query" : "table " + String.join(".", table);
        }
    }

    /** At most so many rows, as they are now, in a file of the scratch. */
    Source read(Relation relation, long most, Scratch scratch) throws IOException;

    long count(Relation relation, Queries queries);

    /** In one transaction. */
    void write(ArrowReader rows, List<String> table, IfExists ifExists) throws IOException;

    void drop(List<String> table);

    List<String> names();
}

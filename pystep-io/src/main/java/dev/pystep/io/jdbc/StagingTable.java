package dev.pystep.io.jdbc;

import dev.pystep.io.sql.SqlDialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * Takes a new table's rows under a temporary name, in a database where creating a table commits. The table that it
 * replaces is only renamed at first, and is dropped once the new one has its name.
 */
final class StagingTable {
    private enum State {
        STAGED,
        /** The old table has given up its name, and the new one has not got it. */
        VACATED,
        SWAPPED,
        DONE
    }

    private final TableName target;
    private final TableName name;
    /** The name under which the old table waits to be dropped; null if there is no old table. */
    private final @Nullable TableName backup;

    private State state = State.STAGED;

    /** The columns are their definitions, in parentheses. */
    StagingTable(TableName target, boolean targetExists, String columns) throws SQLException {
        if (targetExists && target.isView()) {
            throw new SQLException("it is a view, which `replace` does not replace. Name a table");
        }
        this.target = target;
        name = target.temporarySibling();
        backup = targetExists ? target.temporarySibling() : null;
        execute("create table " + name.quoted() + columns);
    }

    TableName name() {
        return name;
    }

    /** Gives this table the target's name. Its rows must be committed. */
    void swap() throws SQLException {
        if (backup == null) {
            rename(name, target);
        } else if (target.login().dialect() == SqlDialect.MYSQL) {
            // This is atomic, so no reader finds the table missing.
            execute("rename table " + target.quoted() + " to " + backup.quoted() + ", " + name.quoted() + " to "
                    + target.quoted());
        } else {
            rename(target, backup);
            state = State.VACATED;
            rename(name, target);
        }
        state = State.SWAPPED;
    }

    /** Drops the old table, after which there is no way back. */
    void finish() throws SQLException {
        if (backup != null) {
            execute("drop table " + backup.quoted());
        }
        state = State.DONE;
    }

    /** Gives the old table its name back, unless the replacement is finished. */
    void undoSwap() throws SQLException {
        try {
            if (state == State.SWAPPED) {
                rename(target, name);
                state = State.VACATED;
            }
            if (state == State.VACATED && backup != null) {
                rename(backup, target);
            }
        } catch (SQLException e) {
            throw new SQLException(
                    backup == null ? "The new table " + target + " stays" : "The old " + target + " is now " + backup,
                    e);
        }
        state = state == State.DONE ? state : State.STAGED;
    }

    /** Drops this table if it never took the target's place. Its transaction must have ended. */
    void abandon() throws SQLException {
        if (state == State.STAGED) {
            execute("drop table " + name.quoted());
        }
    }

    private void rename(TableName from, TableName to) throws SQLException {
        execute("alter table " + from.quoted() + " rename to " + to.quotedAsNewName());
    }

    /** On a connection of its own, whose commit takes no other table's rows with it. */
    private void execute(String sql) throws SQLException {
        try (Connection own = target.login().connect(false);
                Statement statement = own.createStatement()) {
            statement.execute(sql);
            own.commit();
        }
    }
}

package dev.pystep.io;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/** The statements of one piece of work that may take long, so that another thread can end them. */
public final class Queries {
    private final Set<Statement> statements = Collections.newSetFromMap(new WeakHashMap<>());
    private volatile boolean cancelled;

    public synchronized <S extends Statement> S watch(S statement) throws SQLException {
        requireGoingOn();
        statements.add(statement);
        return statement;
    }

    boolean isCancelled() {
        return cancelled;
    }

    /** For between two rows, where a driver may not heed a cancel. */
    public void requireGoingOn() throws SQLException {
        if (cancelled) {
            throw new SQLException("it was cancelled");
        }
    }

    /** Ends those that run, and refuses any more. */
    public synchronized void cancel() {
        cancelled = true;
        for (Statement statement : statements) {
            try {
                statement.cancel();
            } catch (SQLException e) {
                // It has ended.
            }
        }
    }
}

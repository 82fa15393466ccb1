package dev.pystep.internal.compiler.runtime;

import dev.pystep.FieldTypes;
import dev.pystep.spi.types.ValueType;
import java.time.LocalDate;
import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/**
 * For a field whose type is to be inferred: notes which classes it has met. While all values are of one class, it also keeps them in
 * that class's usual type. If that is the type that is inferred, the batch need not run again.
 */
public final class Probe implements Sink {
    private static final int NULL = 1;
    private static final int ABSENT = 2;

    private int seen;
    private int ofRow;
    private int capacity;
    private boolean keeps = true;

    /** Null before the first value that is not null. */
    private @Nullable ColumnSink kept;

    private int keptClass;

    /** Ends a row, and says whether it has brought a new class. */
    boolean isNews(boolean counts) {
        int before = seen;
        seen |= counts ? ofRow : 0;
        ofRow = 0;
        return seen != before;
    }

    void stopKeeping() {
        keeps = false;
        kept = null;
    }

    public boolean hasKeptAll() {
        return keeps;
    }

    /** Null if all the values are. */
    public @Nullable ColumnSink kept() {
        return kept;
    }

    @Override
    public void reserve(int results) {
        capacity = results;
        if (kept != null) {
            kept.reserve(results);
        }
    }

    @Override
    public long textBytes(int results) {
        return kept == null ? 0 : kept.textBytes(results);
    }

    @Override
    public void putNull(int at) {
        putNothing(at, NULL);
    }

    @Override
    public void putAbsent(int at) {
        putNothing(at, ABSENT);
    }

    private void putNothing(int at, int valueClass) {
        ofRow |= valueClass;
        if (kept != null) {
            kept.putNull(at);
        }
    }

    /** Notes a value's class, and gives the column that is to keep the value, if there is one. */
    private @Nullable ColumnSink columnFor(int at, int valueClass, String type) {
        ofRow |= valueClass;
        if (keeps && valueClass != keptClass) {
            meet(at, valueClass, type);
        }
        return kept;
    }

    private void meet(int at, int valueClass, String type) {
        if (kept != null) {
            stopKeeping();
            return;
        }
        keptClass = valueClass;
        kept = new ColumnSink(ValueType.of(FieldTypes.field("kept", type)));
        kept.reserve(capacity);
        for (int earlier = 0; earlier < at; earlier++) {
            kept.putNull(earlier);
        }
    }

    @Override
    public void put(int at, boolean value) {
        ColumnSink column = columnFor(at, 4, "boolean");
        if (column != null) {
            column.put(at, value);
        }
    }

    @Override
    public void put(int at, long value) {
        ColumnSink column = columnFor(at, 8, "integer");
        if (column != null) {
            column.put(at, value);
        }
    }

    @Override
    public void put(int at, double value) {
        ColumnSink column = columnFor(at, 16, "double");
        if (column != null) {
            column.put(at, value);
        }
    }

    @Override
    public void put(int at, String value) {
        ColumnSink column = columnFor(at, 32, "string");
        if (column != null) {
            column.put(at, value);
        }
    }

    @Override
    public void put(int at, LocalDate value) {
        ColumnSink column = columnFor(at, 64, "date");
        if (column != null) {
            column.put(at, value);
        }
    }

    @Override
    public void put(int at, LocalDateTime value) {
        ColumnSink column = columnFor(at, 128, "timestamp");
        if (column != null) {
            column.put(at, value);
        }
    }
}

package dev.pystep.internal.compiler.runtime;

import java.time.LocalDate;
import java.time.LocalDateTime;

/** For a field whose type is to be inferred: keeps no value, and only notes which classes it has met. */
public final class Probe implements Sink {
    private int seen;
    private int ofRow;

    /** Ends a row, and says whether it has brought a new class. */
    boolean isNews(boolean counts) {
        int before = seen;
        seen |= counts ? ofRow : 0;
        ofRow = 0;
        return seen != before;
    }

    @Override
    public void reserve(int results) {}

    @Override
    public long textBytes(int results) {
        return 0;
    }

    @Override
    public void putNull(int at) {
        ofRow |= 1;
    }

    @Override
    public void putAbsent(int at) {
        ofRow |= 2;
    }

    @Override
    public void put(int at, boolean value) {
        ofRow |= 4;
    }

    @Override
    public void put(int at, long value) {
        ofRow |= 8;
    }

    @Override
    public void put(int at, double value) {
        ofRow |= 16;
    }

    @Override
    public void put(int at, String value) {
        ofRow |= 32;
    }

    @Override
    public void put(int at, LocalDate value) {
        ofRow |= 64;
    }

    @Override
    public void put(int at, LocalDateTime value) {
        ofRow |= 128;
    }
}

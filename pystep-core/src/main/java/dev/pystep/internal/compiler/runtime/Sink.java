package dev.pystep.internal.compiler.runtime;

import java.time.LocalDate;
import java.time.LocalDateTime;

/** Takes the values of one output field, each at its result's place. That place may be filled again after a fallback. */
public interface Sink {
    void reserve(int results);

    /** Of the first so many results. */
    long textBytes(int results);

    void putNull(int at);

    /** The result lacks the key. */
    void putAbsent(int at);

    void put(int at, boolean value);

    void put(int at, long value);

    void put(int at, double value);

    void put(int at, String value);

    void put(int at, LocalDate value);

    void put(int at, LocalDateTime value);
}

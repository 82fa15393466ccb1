package dev.pystep.spi.types;

/** The rows of the type table. The worker has a converter for each, under its name in lower case. */
public enum Kind {
    BOOLEAN,
    SIGNED,
    UNSIGNED,
    FLOAT,
    DECIMAL,
    STRING,
    /** A decimal of any size and scale, stored as its digits. */
    NUMERIC,
    JSON,
    BINARY,
    UUID,
    DATE,
    TIME,
    DURATION,
    TIMESTAMP,
    INSTANT,
    LIST,
    STRUCT,
    MAP,
    /** Any other Arrow type: its values pass through, but a script cannot read them. */
    OPAQUE
}

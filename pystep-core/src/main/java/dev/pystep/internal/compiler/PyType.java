package dev.pystep.internal.compiler;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.spi.types.ValueType;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The Python classes that compiled code has values of. A value may be of several, and then carries a tag. */
enum PyType {
    UNBOUND(Void.class, "nothing"),
    NONE(Void.class, "None"),
    BOOL(boolean.class, "bool"),
    INT(long.class, "int"),
    FLOAT(double.class, "float"),
    STR(String.class, "str"),
    DATE(LocalDate.class, "date"),
    TIMESTAMP(LocalDateTime.class, "datetime"),
    /** Of text. It never changes once it is made. */
    LIST(List.class, "list");

    final Class<?> java;
    final String python;

    PyType(Class<?> java, String python) {
        this.java = java;
        this.python = python;
    }

    static PyType of(Class<?> java) {
        return Arrays.stream(values())
                .filter(type -> type.java == java && type != UNBOUND)
                .findFirst()
                .orElseThrow();
    }

    /** Null if compiled code cannot read a field of this type. */
    static @Nullable PyType of(ValueType type) {
        return switch (type.kind()) {
            case BOOLEAN -> BOOL;
            case SIGNED -> INT;
            case FLOAT -> FLOAT;
            case STRING -> STR;
            case DATE -> type.layout().width() == 4 ? DATE : null;
            case TIMESTAMP -> TIMESTAMP;
            default -> null;
        };
    }

    static PyType of(JsonNode constant) {
        return valueOf(constant.get(0).asText());
    }

    static @Nullable Object valueOf(JsonNode constant) {
        JsonNode value = constant.get(1);
        return switch (of(constant)) {
            case BOOL -> value.asBoolean();
            case INT -> value.asLong();
            case FLOAT ->
                Double.valueOf(value.asText().replace("inf", "Infinity").replace("nan", "NaN"));
            case STR -> value.asText();
            case DATE -> LocalDate.parse(value.asText());
            case TIMESTAMP -> LocalDateTime.parse(value.asText());
            default -> null;
        };
    }
}

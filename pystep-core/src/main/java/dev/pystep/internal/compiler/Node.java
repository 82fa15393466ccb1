package dev.pystep.internal.compiler;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A part of a script, as the worker's front end has simplified it.
 *
 * @param value a constant, or the name of a variable, label, field, operation or table
 */
record Node(Form form, int line, JsonNode value, List<Node> children) {
    enum Form {
        CONST,
        /** A field of the input's row. */
        FIELD,
        /** What a variable holds before it is set. */
        UNBOUND,
        /** A variable's value; the row falls back if it has none. */
        GET,
        /** A variable's value, or that it has none. */
        PEEK,
        /** Whether a variable has a value. */
        BOUND,
        SET,
        /** An entry of {@link Operations}. */
        CALL,
        /** Whether a constant table has a key. */
        HAS,
        LOOK_UP,
        /** Its children in turn, with the value of the last. */
        BLOCK,
        IF,
        /** Its child without end, until that leaves a scope. */
        LOOP,
        SCOPE,
        LEAVE,
        /** A result, with a child for each of the program's fields. */
        EMIT,
        /** Leaves the row to CPython. */
        FALL_BACK
    }

    static Node of(JsonNode json) {
        List<Node> children = new ArrayList<>();
        for (int i = 3; i < json.size(); i++) {
            children.add(of(json.get(i)));
        }
        return new Node(
                Form.valueOf(json.get(0).asText().toUpperCase(Locale.ROOT)),
                json.get(1).asInt(),
                json.get(2),
                children);
    }

    int number() {
        return value.asInt();
    }
}

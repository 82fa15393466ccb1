package dev.pystep.internal.compiler;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.spi.types.ValueType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the types that each node and variable may have, for one input. A variable has those of all that is put into it. */
final class Typing {
    private final Function<String, ValueType> fields;
    private final List<Set<PyType>> tables = new ArrayList<>();
    private final Map<Integer, Set<PyType>> variables = new HashMap<>();
    private final IdentityHashMap<Node, Set<PyType>> nodes = new IdentityHashMap<>();
    private boolean changed;
    private @Nullable Refusal refusal;

    Typing(Node body, JsonNode tables, Function<String, ValueType> fields) {
        this.fields = fields;
        for (JsonNode table : tables) {
            Set<PyType> types = EnumSet.noneOf(PyType.class);
            table.forEach(entry -> types.add(PyType.of(entry.get(1))));
            this.tables.add(types);
        }
        do {
            changed = false;
            refusal = null;
            visit(body);
        } while (changed);
        if (refusal != null) {
            throw refusal;
        }
    }

    /** None for a statement, and for a value that no row ever gets. */
    Set<PyType> of(Node node) {
        return Objects.requireNonNull(nodes.get(node));
    }

    Set<PyType> ofVariable(int number) {
        return variables.computeIfAbsent(number, unused -> EnumSet.noneOf(PyType.class));
    }

    private Set<PyType> visit(Node node) {
        List<Set<PyType>> children = node.children().stream().map(this::visit).toList();
        Set<PyType> types = EnumSet.noneOf(PyType.class);
        switch (node.form()) {
            case CONST -> types.add(PyType.of(node.value()));
            case FIELD -> types.addAll(List.of(PyType.NONE, ofField(node)));
            case UNBOUND -> types.add(PyType.UNBOUND);
            case GET ->
                ofVariable(node.number()).stream()
                        .filter(type -> type != PyType.UNBOUND)
                        .forEach(types::add);
            case PEEK -> types.addAll(ofVariable(node.number()));
            case BOUND, HAS -> types.add(PyType.BOOL);
            case SET -> changed |= ofVariable(node.number()).addAll(children.get(0));
            case CALL -> call(node, children, types);
            case LOOK_UP -> types.addAll(tables.get(node.number()));
            case BLOCK -> types.addAll(children.isEmpty() ? Set.of() : children.get(children.size() - 1));
            case EMIT -> refuseIf(children.stream().anyMatch(each -> each.contains(PyType.LIST)), node, "gives a list");
            case IF, LOOP, SCOPE, LEAVE, FALL_BACK -> {}
        }
        nodes.put(node, types);
        return types;
    }

    private PyType ofField(Node node) {
        ValueType field = fields.apply(node.value().asText());
        PyType type = PyType.of(field);
        if (type == null) {
            throw new Refusal("it uses the field '" + node.value().asText() + "' of type " + field.name());
        }
        return type;
    }

    private void call(Node node, List<Set<PyType>> arguments, Set<PyType> types) {
        Operations.cases(node.value().asText(), arguments).values().forEach(operation -> types.add(operation.result()));
        if (types.isEmpty() && arguments.stream().noneMatch(Set::isEmpty)) {
            // None is a part of nearly every value, and seldom the point.
            String given = arguments.stream()
                    .limit(2)
                    .map(each -> each.stream()
                            .filter(type -> type != PyType.NONE || each.size() == 1)
                            .map(type -> type.python)
                            .collect(Collectors.joining(" or ")))
                    .collect(Collectors.joining(" and "));
            refuseIf(true, node, "uses `" + node.value().asText() + "`" + (given.isEmpty() ? "" : " with " + given));
        }
    }

    private void refuseIf(boolean wrong, Node node, String what) {
        if (wrong && refusal == null) {
            refusal = new Refusal("line " + node.line() + " " + what);
        }
    }
}

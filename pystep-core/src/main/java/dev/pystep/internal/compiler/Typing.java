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

/** Finds the sorts that each node and variable may have, for one input. A variable has those of all that is put into it. */
final class Typing {
    private final Function<String, ValueType> fields;
    private final List<Set<Sort>> tables = new ArrayList<>();
    private final Map<Integer, Set<Sort>> variables = new HashMap<>();
    private final IdentityHashMap<Node, Set<Sort>> nodes = new IdentityHashMap<>();
    private boolean changed;
    private @Nullable Refusal refusal;

    Typing(Node body, JsonNode tables, Function<String, ValueType> fields) {
        this.fields = fields;
        for (JsonNode table : tables) {
            Set<Sort> sorts = EnumSet.noneOf(Sort.class);
            table.forEach(entry -> sorts.add(Sort.of(entry.get(1))));
            this.tables.add(sorts);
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
    Set<Sort> of(Node node) {
        return Objects.requireNonNull(nodes.get(node));
    }

    Set<Sort> ofVariable(int number) {
        return variables.computeIfAbsent(number, unused -> EnumSet.noneOf(Sort.class));
    }

    private Set<Sort> visit(Node node) {
        List<Set<Sort>> children = node.children().stream().map(this::visit).toList();
        Set<Sort> sorts = EnumSet.noneOf(Sort.class);
        switch (node.form()) {
            case CONST -> sorts.add(Sort.of(node.value()));
            case FIELD -> sorts.addAll(List.of(Sort.NONE, ofField(node)));
            case UNBOUND -> sorts.add(Sort.UNBOUND);
            case GET ->
                ofVariable(node.number()).stream()
                        .filter(sort -> sort != Sort.UNBOUND)
                        .forEach(sorts::add);
            case PEEK -> sorts.addAll(ofVariable(node.number()));
            case BOUND, HAS -> sorts.add(Sort.BOOL);
            case SET -> changed |= ofVariable(node.number()).addAll(children.get(0));
            case CALL -> call(node, children, sorts);
            case LOOK_UP -> sorts.addAll(tables.get(node.number()));
            case BLOCK -> sorts.addAll(children.isEmpty() ? Set.of() : children.get(children.size() - 1));
            case EMIT -> refuseIf(children.stream().anyMatch(each -> each.contains(Sort.LIST)), node, "gives a list");
            case IF, LOOP, SCOPE, LEAVE, FALL_BACK -> {}
        }
        nodes.put(node, sorts);
        return sorts;
    }

    private Sort ofField(Node node) {
        ValueType type = fields.apply(node.value().asText());
        Sort sort = Sort.of(type);
        if (sort == null) {
            throw new Refusal("it uses the field '" + node.value().asText() + "' of type " + type.name());
        }
        return sort;
    }

    private void call(Node node, List<Set<Sort>> arguments, Set<Sort> sorts) {
        Operations.cases(node.value().asText(), arguments).values().forEach(operation -> sorts.add(operation.result()));
        if (sorts.isEmpty() && arguments.stream().noneMatch(Set::isEmpty)) {
            // None is a part of nearly every value, and seldom the point.
            String given = arguments.stream()
                    .limit(2)
                    .map(each -> each.stream()
                            .filter(sort -> sort != Sort.NONE || each.size() == 1)
                            .map(sort -> sort.python)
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

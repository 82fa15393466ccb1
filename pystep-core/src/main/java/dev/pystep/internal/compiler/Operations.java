package dev.pystep.internal.compiler;

import dev.pystep.internal.compiler.runtime.Characters;
import dev.pystep.internal.compiler.runtime.Dates;
import dev.pystep.internal.compiler.runtime.Formats;
import dev.pystep.internal.compiler.runtime.Numbers;
import dev.pystep.internal.compiler.runtime.Python;
import dev.pystep.internal.compiler.runtime.Strings;
import dev.pystep.internal.compiler.runtime.Values;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The table of what compiled code can do: each run-time method that has a {@link Python} name. */
final class Operations {
    private static final int NO_MATCH = 1000;
    private static final Map<String, List<Operation>> BY_NAME = Stream.of(
                    Values.class, Numbers.class, Strings.class, Formats.class, Dates.class, Characters.class)
            .flatMap(owner -> Arrays.stream(owner.getMethods()))
            .filter(method -> method.isAnnotationPresent(Python.class))
            .sorted(Comparator.comparing(Method::toString))
            .map(Operation::new)
            .collect(Collectors.groupingBy(
                    operation -> operation.method.getAnnotation(Python.class).value()));

    record Operation(Method method) {
        PyType result() {
            return PyType.of(method.getReturnType());
        }

        /** Less is closer. A bool serves as an int, and an int as a float where the method says so. */
        private int distance(List<PyType> arguments) {
            Class<?>[] parameters = method.getParameterTypes();
            int distance = parameters.length == arguments.size() ? 0 : NO_MATCH;
            for (int i = 0; distance < NO_MATCH && i < parameters.length; i++) {
                PyType given = arguments.get(i);
                boolean widens = parameters[i] == double.class
                        && (given == PyType.INT || given == PyType.BOOL)
                        && method.getAnnotation(Python.class).widens();
                distance += parameters[i] == given.java
                        ? 0
                        : parameters[i] == long.class && given == PyType.BOOL
                                ? 1
                                : widens ? 10 : parameters[i] == Object.class ? 30 : NO_MATCH;
            }
            return distance;
        }
    }

    private Operations() {}

    /** For each way in which the arguments' types can meet, the method for it, where there is one. */
    static Map<List<PyType>, Operation> cases(String name, List<Set<PyType>> arguments) {
        List<List<PyType>> ways = List.of(List.of());
        for (Set<PyType> types : arguments) {
            ways = ways.stream()
                    .flatMap(way -> types.stream()
                            .map(type ->
                                    Stream.concat(way.stream(), Stream.of(type)).toList()))
                    .limit(4096)
                    .toList();
        }
        Map<List<PyType>, Operation> cases = new LinkedHashMap<>();
        for (List<PyType> way : ways) {
            BY_NAME.getOrDefault(name, List.of()).stream()
                    .filter(each -> each.distance(way) < NO_MATCH)
                    .min(Comparator.comparingInt(each -> each.distance(way)))
                    .ifPresent(found -> cases.put(way, found));
        }
        return cases;
    }
}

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
        Sort result() {
            return Sort.of(method.getReturnType());
        }

        /** Less is closer. A bool serves as an int, and an int as a float where the method says so. */
        private int distance(List<Sort> arguments) {
            Class<?>[] parameters = method.getParameterTypes();
            int distance = parameters.length == arguments.size() ? 0 : NO_MATCH;
            for (int i = 0; distance < NO_MATCH && i < parameters.length; i++) {
                Sort given = arguments.get(i);
                boolean widens = parameters[i] == double.class
                        && (given == Sort.INT || given == Sort.BOOL)
                        && method.getAnnotation(Python.class).widens();
                distance += parameters[i] == given.java
                        ? 0
                        : parameters[i] == long.class && given == Sort.BOOL
                                ? 1
                                : widens ? 10 : parameters[i] == Object.class ? 30 : NO_MATCH;
            }
            return distance;
        }
    }

    private Operations() {}

    /** For each way in which the arguments' sorts can meet, the method for it, where there is one. */
    static Map<List<Sort>, Operation> cases(String name, List<Set<Sort>> arguments) {
        List<List<Sort>> ways = List.of(List.of());
        for (Set<Sort> sorts : arguments) {
            ways = ways.stream()
                    .flatMap(way -> sorts.stream()
                            .map(sort ->
                                    Stream.concat(way.stream(), Stream.of(sort)).toList()))
                    .limit(4096)
                    .toList();
        }
        Map<List<Sort>, Operation> cases = new LinkedHashMap<>();
        for (List<Sort> way : ways) {
            BY_NAME.getOrDefault(name, List.of()).stream()
                    .filter(each -> each.distance(way) < NO_MATCH)
                    .min(Comparator.comparingInt(each -> each.distance(way)))
                    .ifPresent(found -> cases.put(way, found));
        }
        return cases;
    }
}

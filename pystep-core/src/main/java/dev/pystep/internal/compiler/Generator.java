package dev.pystep.internal.compiler;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.internal.compiler.runtime.Fallback;
import dev.pystep.internal.compiler.runtime.Input;
import dev.pystep.internal.compiler.runtime.Kernel;
import dev.pystep.internal.compiler.runtime.Sink;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes a typed tree as the source of a {@link Kernel}. No text of the user's gets into it: names are numbers by now, and constants
 * reach the class as objects.
 */
@SuppressWarnings("EnumOrdinal") // A tag lasts no longer than its class.
final class Generator {
    private static final String FALL_BACK = "throw " + Fallback.class.getName() + ".INSTANCE;";

    /** Local variables: a tag of this name if there are several types, and a slot for each type that has values. */
    private record Value(String name, Set<PyType> types, boolean tagged) {
        String slot(PyType type) {
            return type.java == Void.class ? "(Void) null" : name + "_" + type;
        }

        String is(PyType type) {
            return tagged ? name + " == " + type.ordinal() : "always";
        }
    }

    private static final Value NOTHING = new Value("", Set.of(), false);

    /** What the class's {@code bind} is to be given. */
    final List<@Nullable Object> constants = new ArrayList<>();

    final List<String> inputs = new ArrayList<>();
    private final Typing typing;
    private final Map<Integer, Value> variables = new HashMap<>();
    private final StringBuilder members = new StringBuilder();
    private final StringBuilder binding = new StringBuilder();
    private final StringBuilder locals = new StringBuilder();
    private final StringBuilder code = new StringBuilder();
    private int names;

    Generator(Typing typing) {
        this.typing = typing;
    }

    String source(Node body, int outputs) {
        for (int i = 0; i < outputs; i++) {
            member(Sink.class, "out" + i, "sinks[" + i + "]");
        }
        value(body);
        return members + "protected void bind() {\n" + binding + "}\n"
                + "private void row(int row) {\nboolean always = true;\n" + locals + code + "}\n"
                // Here and not in the superclass, so that each script's loop is optimised for its own row.
                + "protected int rows(int row, int end) {\nfor (; row < end && begin(); row++) {\n"
                + "try { row(row); done(row); } catch (" + Fallback.class.getName()
                + " e) { fellBack(row); }\n}\nreturn row;\n}\n";
    }

    private String member(Class<?> type, String name, String value) {
        members.append("private " + type.getName() + " " + name + ";\n");
        binding.append(name + " = (" + type.getName() + ") " + value + ";\n");
        return name;
    }

    private Value declare(Set<PyType> types) {
        Value value = new Value("v" + names++, types, types.size() > 1);
        locals.append(value.tagged ? "int " + value.name + " = 0;\n" : "");
        for (PyType type : types) {
            String zero = type == PyType.BOOL ? "false" : type.java.isPrimitive() ? "0" : "null";
            locals.append(
                    type.java == Void.class ? "" : type.java.getName() + " " + value.slot(type) + " = " + zero + ";\n");
        }
        return value;
    }

    private Value variable(Node node) {
        return variables.computeIfAbsent(node.number(), number -> declare(typing.ofVariable(number)));
    }

    private void line(String text) {
        code.append(text).append('\n');
    }

    private static String assign(Value target, PyType type, String expression) {
        return (type.java == Void.class ? "" : target.slot(type) + " = " + expression + "; ")
                + (target.tagged ? target.name + " = " + type.ordinal() + ";" : "");
    }

    /** The first case whose test holds; with none, the row falls back. */
    private void choose(Map<String, String> cases) {
        cases.forEach((test, action) -> line("if (" + test + ") { " + action + " } else"));
        line("if (always) " + FALL_BACK);
    }

    private void byType(Value value, Function<PyType, String> action) {
        Map<String, String> cases = new LinkedHashMap<>();
        value.types.forEach(type -> cases.put(value.is(type), action.apply(type)));
        choose(cases);
    }

    private Value value(Node node) {
        switch (node.form()) {
            case IF -> {
                line("if (" + test(node.children().get(0)) + ") {");
                value(node.children().get(1));
                line("} else {");
                value(node.children().get(2));
                line("}");
            }
            case LOOP -> within("while (turn()) {", node);
            case SCOPE -> within("label" + node.number() + ": {", node);
            // Java would refuse whatever follows a bare jump.
            case LEAVE -> line("if (always) break label" + node.number() + ";");
            case FALL_BACK -> choose(Map.of());
            default -> {
                return value(node, node.children().stream().map(this::value).toList());
            }
        }
        return NOTHING;
    }

    private String test(Node node) {
        Value test = value(node);
        return test.types.isEmpty() ? "always" : test.slot(PyType.BOOL);
    }

    private void within(String opening, Node node) {
        line(opening);
        value(node.children().get(0));
        line("}");
    }

    private Value value(Node node, List<Value> children) {
        switch (node.form()) {
            case BLOCK -> {
                return children.isEmpty() ? NOTHING : children.get(children.size() - 1);
            }
            case PEEK -> {
                return variable(node);
            }
            case GET -> {
                Value variable = variable(node);
                line(
                        variable.types.contains(PyType.UNBOUND)
                                ? "if (" + variable.is(PyType.UNBOUND) + ") " + FALL_BACK
                                : "");
                return new Value(variable.name, typing.of(node), variable.tagged);
            }
            case SET -> copy(children.get(0), variable(node));
            case EMIT -> emit(children);
            default -> {
                return computed(node, children);
            }
        }
        return NOTHING;
    }

    private void copy(Value from, Value to) {
        for (PyType type : from.types) {
            line(type.java == Void.class ? "" : to.slot(type) + " = " + from.slot(type) + ";");
        }
        if (to.tagged && !from.types.isEmpty()) {
            line(to.name + " = "
                    + (from.tagged ? from.name : from.types.iterator().next().ordinal()) + ";");
        }
    }

    private void emit(List<Value> values) {
        line("{ int result = next(row);");
        for (int i = 0; i < values.size(); i++) {
            Value value = values.get(i);
            String sink = "out" + i;
            byType(
                    value,
                    type -> sink
                            + (type == PyType.NONE
                                    ? ".putNull(result);"
                                    : type == PyType.UNBOUND
                                            ? ".putAbsent(result);"
                                            : ".put(result, " + value.slot(type) + ");"));
        }
        line("}");
    }

    private Value computed(Node node, List<Value> children) {
        Value result = declare(typing.of(node));
        switch (node.form()) {
            case CONST -> line(assign(result, PyType.of(node.value()), constant(node.value())));
            case FIELD -> field(node.value().asText(), result);
            case BOUND ->
                line(assign(
                        result,
                        PyType.BOOL,
                        variable(node).types.contains(PyType.UNBOUND)
                                ? "!(" + variable(node).is(PyType.UNBOUND) + ")"
                                : "true"));
            case CALL -> call(node.value().asText(), children, result);
            case HAS ->
                byType(
                        children.get(0),
                        type -> assign(
                                result,
                                PyType.BOOL,
                                "tables[" + node.number() + "].has(" + boxed(children.get(0), type) + ")"));
            case LOOK_UP -> lookUp(node.number(), children.get(0), result);
            default -> {}
        }
        return result;
    }

    private String constant(JsonNode json) {
        Object value = PyType.valueOf(json);
        if (value instanceof Double number) {
            return "Double.longBitsToDouble(" + Double.doubleToRawLongBits(number) + "L)";
        }
        if (value == null || value instanceof Boolean || value instanceof Long) {
            return value + (value instanceof Long ? "L" : "");
        }
        constants.add(value);
        return member(value.getClass(), "constant" + constants.size(), "constants[" + (constants.size() - 1) + "]");
    }

    private void field(String name, Value result) {
        String input = member(Input.class, "in" + inputs.size(), "inputs[" + inputs.size() + "]");
        inputs.add(name);
        PyType type = result.types.stream()
                .filter(each -> each != PyType.NONE)
                .findFirst()
                .orElseThrow();
        line("if (" + input + ".isNull(row)) { " + assign(result, PyType.NONE, "") + " } else { "
                + assign(result, type, input + "." + type.python + "At(row)") + " }");
    }

    private void call(String name, List<Value> arguments, Value result) {
        Map<String, String> cases = new LinkedHashMap<>();
        Operations.cases(name, arguments.stream().map(Value::types).toList()).forEach((types, operation) -> {
            Method method = operation.method();
            StringJoiner test = new StringJoiner(" && ").setEmptyValue("always");
            StringJoiner given = new StringJoiner(", ", "(", ")");
            for (int i = 0; i < types.size(); i++) {
                if (arguments.get(i).types.size() > 1) {
                    test.add(arguments.get(i).is(types.get(i)));
                }
                given.add(argument(arguments.get(i), types.get(i), method.getParameterTypes()[i]));
            }
            String owner = Modifier.isStatic(method.getModifiers())
                    ? method.getDeclaringClass().getName()
                    : "characters";
            cases.put(test.toString(), assign(result, operation.result(), owner + "." + method.getName() + given));
        });
        choose(cases);
    }

    private static String argument(Value value, PyType type, Class<?> parameter) {
        if (parameter == Object.class) {
            return boxed(value, type);
        }
        return parameter == type.java
                ? value.slot(type)
                : "(" + parameter.getName() + ") (" + value.slot(type) + (type == PyType.BOOL ? " ? 1 : 0)" : ")");
    }

    private static String boxed(Value value, PyType type) {
        return "(Object) " + (type.java.isPrimitive() ? box(type) + ".valueOf" : "") + "(" + value.slot(type) + ")";
    }

    private static String box(PyType type) {
        return type == PyType.BOOL
                ? "Boolean"
                : type == PyType.INT ? "Long" : type == PyType.FLOAT ? "Double" : type.java.getName();
    }

    private void lookUp(int table, Value key, Value result) {
        line("{ Object found = null;");
        byType(key, type -> "found = tables[" + table + "].get(" + boxed(key, type) + ");");
        Map<String, String> cases = new LinkedHashMap<>();
        for (PyType type : result.types) {
            String unboxed = "((" + box(type) + ") found)"
                    + (type.java.isPrimitive() ? "." + type.java.getName() + "Value()" : "");
            cases.put(
                    type == PyType.NONE ? "found == null" : "found instanceof " + box(type),
                    assign(result, type, unboxed));
        }
        choose(cases);
        line("}");
    }
}

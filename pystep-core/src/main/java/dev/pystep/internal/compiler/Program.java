package dev.pystep.internal.compiler;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.internal.compiler.runtime.Characters;
import dev.pystep.internal.compiler.runtime.ConstantTable;
import dev.pystep.internal.compiler.runtime.Input;
import dev.pystep.internal.compiler.runtime.Kernel;
import dev.pystep.internal.compiler.runtime.Sink;
import dev.pystep.spi.types.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.commons.compiler.InternalCompilerException;
import org.codehaus.janino.ClassBodyEvaluator;
import org.jspecify.annotations.Nullable;

/** A script, compiled for one input. Any thread may use it. */
public final class Program {
    private static final int MOST_CLASSES = 32;
    /** By their source. A script that runs again finds its class, and what the JVM has made of that. */
    private static final Map<String, Class<? extends Kernel>> CLASSES = new LinkedHashMap<>();

    private final List<String> inputs;
    private final List<String> outputs = new ArrayList<>();
    private final boolean passesInput;
    private final @Nullable Object[] constants;
    private final ConstantTable[] tables;
    private final Characters characters;
    private final Class<? extends Kernel> kernel;

    /** From the worker's translation. Throws a {@link Refusal} if the script is not one that compiles. */
    public Program(JsonNode translation, Function<String, ValueType> fields) {
        if (translation.has("refusal")) {
            throw new Refusal(translation.path("refusal").asText());
        }
        translation.path("fields").forEach(name -> outputs.add(name.asText()));
        passesInput = translation.path("passes").asBoolean();
        Node body = Node.of(translation.path("body"));
        Generator generator = new Generator(new Typing(body, translation.path("tables"), fields));
        kernel = classOf(generator.source(body, outputs.size()));
        inputs = generator.inputs;
        constants = generator.constants.toArray();
        characters = new Characters(translation.path("characters"));
        tables = new ConstantTable[translation.path("tables").size()];
        for (int i = 0; i < tables.length; i++) {
            tables[i] = new ConstantTable();
            for (JsonNode entry : translation.path("tables").get(i)) {
                tables[i].put(PyType.valueOf(entry.get(0)), PyType.valueOf(entry.get(1)));
            }
        }
    }

    private static synchronized Class<? extends Kernel> classOf(String source) {
        if (CLASSES.size() == MOST_CLASSES && !CLASSES.containsKey(source)) {
            CLASSES.remove(CLASSES.keySet().iterator().next());
        }
        return CLASSES.computeIfAbsent(source, Program::compile);
    }

    private static Class<? extends Kernel> compile(String source) {
        ClassBodyEvaluator janino = new ClassBodyEvaluator();
        janino.setParentClassLoader(Kernel.class.getClassLoader());
        janino.setExtendedClass(Kernel.class);
        try {
            janino.cook(source);
            return janino.getClazz().asSubclass(Kernel.class);
        } catch (CompileException | InternalCompilerException e) {
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (String.valueOf(cause.getMessage()).contains("64 KB")) {
                    throw new Refusal("it is too long");
                }
            }
            // The script runs as well without.
            throw new Refusal("the compiler cannot follow it (" + e.getMessage() + ")");
        }
    }

    /** The fields that it reads, in the order that {@link #bind} takes them. */
    public List<String> inputs() {
        return inputs;
    }

    /** The fields that it fills, likewise. */
    public List<String> outputs() {
        return outputs;
    }

    /** Whether the input's other fields keep their values. Else any other field is null. */
    public boolean passesInput() {
        return passesInput;
    }

    public Kernel bind(List<Input> columns, List<? extends Sink> sinks, Kernel.Limits limits) {
        try {
            Kernel bound = kernel.getConstructor().newInstance();
            bound.start(
                    columns.toArray(Input[]::new), sinks.toArray(Sink[]::new), constants, tables, characters, limits);
            return bound;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}

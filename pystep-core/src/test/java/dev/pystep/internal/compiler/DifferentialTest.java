package dev.pystep.internal.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pystep.FieldTypes;
import dev.pystep.Interpreter;
import dev.pystep.internal.compiler.runtime.Input;
import dev.pystep.internal.compiler.runtime.Kernel;
import dev.pystep.internal.compiler.runtime.Sink;
import dev.pystep.spi.columns.ObjectWriter;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Random programs over awkward values: each row must have CPython's results, of the same classes, or else fall back, as it must
 * wherever CPython raises. {@code -Dpystep.programs=100000} makes a long run, and {@code -Dpystep.seed} sets the first.
 */
class DifferentialTest {
    private final List<String> differences = new ArrayList<>();
    private final Map<String, Long> tally = new TreeMap<>();

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void compiledRowsGiveWhatCPythonGives() throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                        Interpreter.choose(null, Path.of("")).executable().toString(),
                        "src/test/resources/programs.py",
                        System.getProperty("pystep.seed", "0"),
                        "1000000000")
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().put("PYTHONPATH", "src/main/python");
        Process generator = builder.start();
        try (BufferedReader lines = generator.inputReader(StandardCharsets.UTF_8)) {
            JsonNode first = Json.parse(lines.readLine());
            while (tally.getOrDefault("programs", 0L) < Long.getLong("pystep.programs", 1500)
                    && differences.size() < 20) {
                JsonNode each = Json.parse(lines.readLine());
                ((ObjectNode) each.path("translation")).set("characters", first.path("characters"));
                try {
                    compare(
                            each,
                            name -> ValueType.of(FieldTypes.field(
                                    name, first.path("fields").path(name).asText())));
                } catch (Refusal e) {
                    tally.merge("scripts refused", 1L, Long::sum);
                    assertThat(e).as("seed %s", each.path("seed")).hasMessageNotContaining("cannot follow");
                } catch (RuntimeException e) {
                    differences.add("seed " + each.path("seed") + ": " + e);
                }
            }
            generator.destroyForcibly().onExit().join();
        }
        System.out.println(tally);
        assertThat(differences).isEmpty();
        // Else the test could pass by falling back.
        assertThat(tally.get("rows compiled")).isGreaterThan(4 * tally.get("rows that fell back needlessly"));
        assertThat(tally.getOrDefault("scripts refused", 0L)).isLessThan(tally.get("programs") / 8);
    }

    private void compare(JsonNode each, Function<String, ValueType> types) {
        Program program = new Program(each.path("translation"), types);
        List<Input> inputs = new ArrayList<>();
        for (String name : program.inputs()) {
            List<ByteBuffer> parts = new ArrayList<>();
            ObjectWriter.write(values(each.path("columns").path(name)), types.apply(name), parts);
            inputs.add(new Input(types.apply(name), parts));
        }
        Map<Integer, Object> given = new HashMap<>();
        Sink sink = (Sink) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Sink.class}, (self, method, arguments) -> {
                    if (method.getName().startsWith("put")) {
                        given.put((Integer) arguments[0], arguments.length > 1 ? arguments[1] : null);
                    }
                    return 0L;
                });
        Kernel kernel = program.bind(
                inputs, List.of(sink), new Kernel.Limits(TimeUnit.MINUTES.toNanos(1), new AtomicBoolean()));
        int rows = kernel.run(0, each.path("results").size());
        for (int row = 0, result = 0; row < rows; row++) {
            List<Object> found = new ArrayList<>();
            for (; result < kernel.results() && kernel.sources()[result] == row; result++) {
                found.add(given.get(result));
            }
            JsonNode expected = each.path("results").get(row);
            boolean fellBack = kernel.fallbacks().get(row);
            tally.merge(
                    !fellBack
                            ? "rows compiled"
                            : expected.isNull() ? "rows that raise" : "rows that fell back needlessly",
                    1L,
                    Long::sum);
            if (!fellBack && (expected.isNull() || !found.equals(values(expected)))) {
                Map<String, Object> values = new TreeMap<>();
                for (String name : program.inputs()) {
                    values.put(
                            name, PyType.valueOf(each.path("columns").path(name).get(row)));
                }
                String source = each.path("source")
                        .asText()
                        .split("  if row.'p'. == ", -1)[1 + ((Long) values.get("p")).intValue()];
                differences.add("seed " + each.path("seed") + ": " + found + " for " + expected + " from " + values
                        + " in " + source);
                return;
            }
        }
        tally.merge("programs", each.path("programs").asLong(), Long::sum);
    }

    /** An int that Java cannot hold becomes what no result equals. */
    private static List<Object> values(JsonNode told) {
        List<Object> values = new ArrayList<>();
        told.forEach(value -> values.add(PyType.of(value) == PyType.LIST ? new Object() : PyType.valueOf(value)));
        return values;
    }
}

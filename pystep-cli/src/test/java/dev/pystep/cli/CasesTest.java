package dev.pystep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;

/**
 * Runs the cases in {@code src/test/resources/cases}. Each is a name with these keys:
 *
 * <ul>
 *   <li>{@code csv} or {@code jsonl}: the input, by default one row with {@code a} = 1; {@code options}: how to read it
 *   <li>{@code step}: a step, by default one that reads and returns every value; or {@code pipeline}: a whole file
 *   <li>{@code files}: further files; {@code args}: further arguments
 *   <li>{@code out}: standard output; {@code sees}: each row as Python's repr; {@code wrote}: files and their content
 *   <li>{@code exit}: the status, by default 0; {@code says}: words on standard error; {@code hides}: words not there
 * </ul>
 *
 * <p>Each case runs once on each route. System properties choose the route, so one pass ends before the next starts.
 */
class CasesTest {
    private static final List<String> KEYS = List.of(
            "csv",
            "jsonl",
            "options",
            "step",
            "pipeline",
            "files",
            "args",
            "out",
            "sees",
            "wrote",
            "exit",
            "says",
            "hides");

    @TempDir
    Path scratch;

    /** The route of a small input: one split, CPython, and a copy of each result. */
    @Nested
    class Small {
        @TestFactory
        @Execution(ExecutionMode.CONCURRENT)
        List<DynamicTest> cases() throws IOException {
            return all();
        }
    }

    /** The route of a large input: many splits, the compiler, and no copies once the first row has passed the trial. */
    @Nested
    class Large {
        private static final Map<String, String> PROPERTIES =
                Map.of("pystep.eager", "true", "pystep.split.bytes", "16");

        @BeforeAll
        static void chooseRoute() {
            PROPERTIES.forEach(System::setProperty);
        }

        @AfterAll
        static void restoreRoute() {
            PROPERTIES.keySet().forEach(System::clearProperty);
        }

        @TestFactory
        @Execution(ExecutionMode.CONCURRENT)
        List<DynamicTest> cases() throws IOException {
            return all();
        }

        @Test
        void oneRowReachesTheCompiler() throws IOException {
            Map<String, String> step =
                    Map.of("mode", "cell", "type", "integer", "script", "def process(row): return row['a'] + 1");
            check("compiled", Map.of("step", step, "out", "a,ret\n1,2\n", "says", List.of("1 rows ran compiled")));
        }
    }

    @Test
    void anUnknownKeyFailsItsCase() {
        assertThatThrownBy(() -> check("misspelt", Map.of("outt", ""))).hasMessageContaining("outt");
    }

    @SuppressWarnings("unchecked")
    private List<DynamicTest> all() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/cases"))) {
            for (Path file : files.sorted().toList()) {
                Object cases = new Load(LoadSettings.builder().build()).loadFromString(Files.readString(file));
                ((Map<String, Map<String, Object>>) cases)
                        .forEach((name, keys) -> tests.add(DynamicTest.dynamicTest(name, () -> check(name, keys))));
            }
        }
        return tests;
    }

    @SuppressWarnings("unchecked")
    private void check(String name, Map<String, Object> keys) throws IOException {
        assertThat(KEYS).as("the keys of the case '%s'", name).containsAll(keys.keySet());
        Path folder = Files.createTempDirectory(scratch, "case");
        Map<String, String> files = new HashMap<>((Map<String, String>) keys.getOrDefault("files", Map.of()));
        String input = keys.containsKey("jsonl") ? "in.jsonl" : "in.csv";
        files.put(input, (String) keys.getOrDefault("jsonl", keys.getOrDefault("csv", "a\n1\n")));
        files.put("p.yaml", keys.containsKey("pipeline") ? (String) keys.get("pipeline") : pipeline(input, keys));
        for (Map.Entry<String, String> file : files.entrySet()) {
            Files.writeString(folder.resolve(file.getKey()), file.getValue());
        }
        List<String> arguments =
                new ArrayList<>(List.of("run", folder.resolve("p.yaml").toString()));
        arguments.addAll((List<String>) keys.getOrDefault("args", List.of()));

        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Console console = new Console(new ByteArrayInputStream(new byte[0]), out, err, "");
        int status = Main.execute(console, arguments.toArray(String[]::new));

        String said = err.toString(UTF_8);
        assertThat(status).as("%s: %s", name, said).isEqualTo(keys.getOrDefault("exit", 0));
        assertThat(said).as(name).doesNotContain("\tat ", "pystep_worker", "reason of its own");
        ((List<String>) keys.getOrDefault("says", List.of()))
                .forEach(word -> assertThat(said).as(name).contains(word));
        ((List<String>) keys.getOrDefault("hides", List.of()))
                .forEach(word -> assertThat(said).as(name).doesNotContain(word));
        if (keys.containsKey("sees")) {
            assertThat(said.replace("datetime.", "").lines().filter(line -> line.startsWith("{")))
                    .as(name)
                    .containsExactlyElementsOf(
                            ((String) keys.get("sees")).lines().toList());
        }
        if (keys.containsKey("out") || status != 0) {
            assertThat(out.toString(UTF_8)).as(name).isEqualTo(keys.getOrDefault("out", ""));
        }
        files.putAll((Map<String, String>) keys.getOrDefault("wrote", Map.of()));
        assertThat(contents(folder)).as(name).isEqualTo(files);
    }

    @SuppressWarnings("unchecked")
    private static String pipeline(String input, Map<String, Object> keys) {
        Map<String, Object> source = new HashMap<>((Map<String, Object>) keys.getOrDefault("options", Map.of()));
        source.put("path", input);
        Object step =
                keys.getOrDefault("step", Map.of("workers", 1, "script", "def process(row): return print(row) or row"));
        return new Dump(DumpSettings.builder()
                        .setDefaultFlowStyle(FlowStyle.BLOCK)
                        .build())
                .dumpToString(Map.of("inputs", Map.of("data", source), "steps", List.of(step)));
    }

    private static Map<String, String> contents(Path folder) throws IOException {
        Map<String, String> contents = new HashMap<>();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                contents.put(folder.relativize(file).toString(), Files.readString(file));
            }
        }
        contents.keySet().removeIf(name -> name.contains("__pycache__"));
        return contents;
    }
}

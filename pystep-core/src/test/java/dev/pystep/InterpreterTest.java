package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InterpreterTest extends Rig {
    @TempDir
    Path folder;

    private Path program(String name) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\necho libfoo is missing >&2\nexit 127\n");
        assertThat(file.toFile().setExecutable(true)).isTrue();
        return file;
    }

    @Test
    void theStepComesFirstThenTheVariableThenThePath() throws IOException {
        Path plain = program("bin/python");
        Path named = program("bin/python3.99");
        Path virtual = program("venv/bin/python");
        String path = folder.resolve("bin").toString();
        Map<String, String> both = Map.of("PATH", path, "PYSTEP_PYTHON", "python3.99");
        assertThat(Interpreter.choose("venv", folder, both).executable()).isEqualTo(virtual);
        assertThat(Interpreter.choose(null, folder, both)).isEqualTo(new Interpreter(named, "PYSTEP_PYTHON"));
        assertThat(Interpreter.choose(null, folder, Map.of("PATH", path)).executable())
                .isEqualTo(plain);
        Path three = program("bin/python3");
        assertThat(Interpreter.choose(null, folder, Map.of("PATH", path)).executable())
                .isEqualTo(three);
    }

    @Test
    void oneThatIsNotThereIsNeverReplacedByAnother() {
        assertThatThrownBy(() -> Interpreter.choose("./nowhere", folder)).hasMessageContaining("./nowhere");
    }

    @Test
    void aBrokenOneIsExplained() throws IOException {
        PythonStep step = PythonStep.row("def process(row): return row")
                .python(program("python").toString())
                .build();
        assertThatThrownBy(() -> python.check(step)).hasMessageContainingAll("exit code 127", "libfoo is missing");
    }
}

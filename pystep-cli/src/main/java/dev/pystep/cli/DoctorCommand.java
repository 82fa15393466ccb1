package dev.pystep.cli;

import dev.pystep.Interpreter;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.RowFunction;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "doctor", description = "Says which Python is used and why, and what it has and lacks.")
final class DoctorCommand implements Callable<Integer> {
    private final Console console;

    @Option(
            names = "--python",
            paramLabel = "PYTHON",
            description = "Examines this one, as a step's `python` would name it.")
    private @Nullable String python;

    DoctorCommand(Console console) {
        this.console = console;
    }

    @Override
    public Integer call() throws IOException {
        PrintWriter out = console.textOut();
        out.println("pystep       " + Main.version() + " on Java " + Runtime.version());
        Interpreter interpreter = Interpreter.choose(python, Path.of(""));
        out.println("Python       " + interpreter.executable());
        out.println("Chosen by    " + (python == null ? interpreter.chosenBy() : "--python"));
        // A real step, so that an answer also proves that workers run.
        PythonStep step = PythonStep.cell("answer", script())
                .name("doctor")
                .python(interpreter.executable().toString())
                .build();
        try (PythonRuntime runtime = PythonRuntime.start();
                RowFunction function = runtime.open(step, new Schema(List.of()))) {
            out.println(function.call(Map.of()).get("answer"));
        }
        return Main.DONE;
    }

    private static String script() throws IOException {
        try (InputStream source = Objects.requireNonNull(DoctorCommand.class.getResourceAsStream("doctor.py"))) {
            return new String(source.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}

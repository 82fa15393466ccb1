package dev.pystep.cli;

import dev.pystep.FieldTypes;
import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.Run;
import dev.pystep.pipeline.Starter;
import dev.pystep.spi.util.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "new", description = "Prints a working starter script, with an input's real field names.")
final class NewCommand implements Runnable {
    private final Console console;
    private final Progress progress;

    @Parameters(paramLabel = "MODE", description = "${COMPLETION-CANDIDATES}")
    private Mode mode = Mode.ROW;

    @Option(names = "--as", paramLabel = "STRUCTURE", description = "The form in which the script gets rows.")
    private @Nullable Structure structure;

    @Option(
            names = {"-i", "--input"},
            paramLabel = "FILE",
            description = "The input whose fields to name.")
    private @Nullable String input;

    NewCommand(Console console, Progress progress) {
        this.console = console;
        this.progress = progress;
    }

    @Override
    public void run() {
        if (structure != null) {
            // Refuses one that does not go with the mode.
            PythonStep.builder(mode, "").as(structure);
        }
        List<Field> fields = input == null ? List.of(FieldTypes.field("name", "string")) : fieldsOfInput();
        if (fields.isEmpty()) {
            throw PystepException.invalid(input + " has no fields");
        }
        String listed = fields.stream()
                .map(field -> "#   " + Json.text(field.getName()) + ": " + FieldTypes.nameOf(field) + "\n")
                .collect(Collectors.joining());
        Starter starter = Starter.of(mode, structure, "input", fields.get(0).getName());
        console.textOut()
                .println("# pystep run THIS_FILE.py -i INPUT " + flagsOf(starter) + "\n# Fields:\n" + listed + "\n"
                        + starter.code().stripTrailing());
    }

    private String flagsOf(Starter starter) {
        StringBuilder flags = new StringBuilder("--mode " + mode + (structure == null ? "" : " --as " + structure));
        starter.keys().forEach((key, value) -> {
            String word = value instanceof Map<?, ?> pair
                    ? pair.entrySet().iterator().next().toString()
                    : value.toString();
            flags.append(" --")
                    .append(key)
                    .append(' ')
                    .append(word.matches("[\\w=]+") ? word : Json.text(word).replaceAll("[$`]", "\\\\$0"));
        });
        return flags + (mode == Mode.PARTITION ? " [--partition-by FIELD]" : "");
    }

    private List<Field> fieldsOfInput() {
        Pipeline pipeline = Pipeline.ofInput(
                new Pipeline.Arguments(Map.of(), input, Map.of(), null, null, Map.of(), Pipeline.Purpose.RUN),
                console.secrets);
        try (Run run = new Run(pipeline, progress)) {
            return run.inputFields(console.in).getFields();
        }
    }
}

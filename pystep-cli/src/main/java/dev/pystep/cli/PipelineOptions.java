package dev.pystep.cli;

import dev.pystep.pipeline.Pipeline;
import dev.pystep.pipeline.StepSettings;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The arguments of every command that takes a pipeline or a script. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PipelineOptions {
    @Parameters(paramLabel = "FILE", description = "A pipeline (.yaml), or a script (.py) to run as one step.")
    private Path file;

    @Option(
            names = {"-i", "--input"},
            paramLabel = "FILE",
            description = "Gives or replaces the only input; - is standard input.")
    private @Nullable String input;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Gives or replaces the last output; - is standard output.")
    private @Nullable String output;

    @Option(
            names = "--format",
            paramLabel = "NAME",
            description = "Of the standard streams: csv (default), tsv, jsonl, json, parquet, arrow or xlsx.")
    private @Nullable String format;

    @Option(
            names = {"-p", "--param"},
            paramLabel = "NAME=VALUE",
            description = "Sets a param.")
    private Map<String, String> params = new LinkedHashMap<>();

    @Option(
            names = "--read",
            paramLabel = "KEY=VALUE",
            description = "An option for reading the only input, such as skip=2.")
    private Map<String, String> inputOptions = new LinkedHashMap<>();

    private final Map<String, OptionSpec> stepKeys = new LinkedHashMap<>();

    /** Each of these flags sets the step key of its name. */
    @Spec(Spec.Target.MIXEE)
    void addStepFlags(CommandSpec command) {
        for (var option : StepSettings.OPTIONS) {
            if (option.hasFlag()) {
                OptionSpec flag = flagOf(option).order(10 + stepKeys.size()).build();
                command.addOption(flag);
                stepKeys.put(option.key(), flag);
            }
        }
    }

    private static OptionSpec.Builder flagOf(dev.pystep.spi.Option<?> option) {
        Class<?> type =
                switch (option.type()) {
                    case LIST -> List.class;
                    case PAIRS -> Map.class;
                    // A switch that is on by default needs a value, or it could not be turned off.
                    case BOOLEAN -> option.defaultValue().equals("true") ? String.class : Boolean.class;
                    default -> String.class;
                };
        StringBuilder help =
                new StringBuilder("With a script: ").append(option.help().replace("%", "%%"));
        if (option.choices().size() > 1) {
            help.append(" One of ")
                    .append(String.join(", ", option.choiceValues()))
                    .append('.');
        }
        if (!option.defaultValue().isEmpty()) {
            help.append(" Default: ").append(option.defaultValue()).append('.');
        }
        return OptionSpec.builder("--" + option.key().replace('_', '-'))
                .paramLabel(option.valueName())
                .type(type)
                .description(help.toString());
    }

    /** For a command that reads no input, a script needs none. */
    Pipeline readWithoutInput(Console console) {
        input = input == null && file.toString().endsWith(".py") ? "-" : input;
        return read(console);
    }

    Pipeline read(Console console) {
        return read(console, Pipeline.Purpose.RUN);
    }

    Pipeline read(Console console, Pipeline.Purpose purpose) {
        Map<String, Object> keys = new LinkedHashMap<>();
        stepKeys.forEach((key, flag) -> {
            Object value = flag.getValue();
            if (value != null) {
                keys.put(key, value);
            }
        });
        return Pipeline.read(
                file,
                new Pipeline.Arguments(params, input, inputOptions, output, format, keys, purpose),
                console.secrets);
    }

    Path file() {
        return file;
    }
}

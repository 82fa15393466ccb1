package dev.pystep.cli;

import dev.pystep.pipeline.Pipeline;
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
        add(command, "mode", "MODE", String.class, "cell, row (default), rows, partition, variables or table.");
        add(command, "as", "STRUCTURE", String.class, "dict, series, pandas, polars, arrow, dicts or chunks.");
        add(command, "partition_by", "NAME", List.class, "A field of the partition key.");
        add(command, "order_by", "KEY", List.class, "Orders each partition, as in 'ts desc'.");
        add(command, "argument", "NAME", String.class, "Hands process this field in place of the row.");
        add(command, "result", "VARIABLE", String.class, "The variable that holds a snippet's rows.");
        add(command, "bind", "VARIABLE=NAME", Map.class, "Gives a field another variable.");
        add(command, "column", "NAME", String.class, "Where mode cell stores its value (default: ret).");
        add(command, "type", "TYPE", String.class, "That column's type (default: inferred).");
        add(command, "adds", "NAME=TYPE", Map.class, "Declares a field to follow the input's.");
        add(command, "returns", "NAME=TYPE", Map.class, "Declares a field of the output, which has only these.");
        add(command, "drop", "NAME", List.class, "Leaves a field out of the output.");
        add(command, "cast", "NAME=TYPE", Map.class, "Converts what the script sees of a field; * is all.");
        add(command, "decimals", "KIND", String.class, "decimal (default) or float.");
        add(command, "timezone", "ZONE", String.class, "The zone in which the script sees instants.");
        add(command, "error_output", "FILE", String.class, "Takes the rows that fail, and the run goes on.");
        add(command, "error_column", "NAME", String.class, "Keeps rows that fail, with their error in this field.");
        add(command, "max_errors", "N", String.class, "The most rows that may fail: a number, or a share as in 5%%.");
        add(command, "isolate_errors", "", Boolean.class, "Finds the rows at fault in a batch that fails.");
        add(command, "retries", "N", String.class, "Repeats a call that fails.");
        add(command, "timeout", "SECONDS", String.class, "Fails a call that takes longer.");
        add(command, "concurrency", "N", String.class, "The rows that an async def runs at once (default: 16).");
        add(command, "workers", "N", String.class, "auto (default), or a number of Python processes.");
        add(command, "batch_size", "N", String.class, "The most rows that a worker gets at once.");
        add(command, "compile", "BOOLEAN", String.class, "false keeps even a simple script in CPython.");
        add(command, "packages", "REQUIREMENT", List.class, "A package for a cached environment.");
        add(command, "libraries", "DIR", List.class, "A folder of modules to import.");
        add(command, "python", "PYTHON", String.class, "An interpreter's name or path, or a virtual environment.");
    }

    private void add(CommandSpec command, String key, String label, Class<?> type, String description) {
        OptionSpec flag = OptionSpec.builder("--" + key.replace('_', '-'))
                .paramLabel(label)
                .type(type)
                .order(10 + stepKeys.size())
                .description("With a script: " + description)
                .build();
        command.addOption(flag);
        stepKeys.put(key, flag);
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

package dev.pystep.spi;

import static dev.pystep.Mode.CELL;
import static dev.pystep.Mode.PARTITION;
import static dev.pystep.Mode.ROW;
import static dev.pystep.Mode.ROWS;
import static dev.pystep.Mode.TABLE;
import static dev.pystep.Mode.VARIABLES;

import dev.pystep.Mode;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The settings of a Python step that every host has, in the order in which forms and help show them. */
public final class StepOptions {
    public static final String SCRIPT_GROUP = "Script";
    public static final String TYPES_GROUP = "Variables and types";
    public static final String BATCHES_GROUP = "Partitions and batches";
    public static final String RESOURCES_GROUP = "Resources, dates and times";
    public static final String FIELDS_GROUP = "Fields";
    public static final String ROWS_GROUP = "Rows";
    public static final String FAILURES_GROUP = "Failed rows";

    private static final Mode[] WITH_ROWS = {CELL, ROW, ROWS, PARTITION, VARIABLES};
    private static final Mode[] NOT_CELL = {ROW, ROWS, PARTITION, VARIABLES, TABLE};
    private static final List<Option<PythonStep.Builder>> DECLARED = new ArrayList<>();

    // The formatter would give each call a line of its own, and the table would no longer read as one.
    // spotless:off
    public static final Option<PythonStep.Builder> MODE = add(SCRIPT_GROUP,
            Option.of("mode", Option.Type.CHOICE, "Mode", "How the script is called.").flag("MODE").byDefault("row")
                    .choice("cell", "cell: one value a row").choice("row", "row: one row a row")
                    .choice("rows", "rows: any rows a row").choice("partition", "partition: a group at once")
                    .choice("variables", "variables: a snippet a row").choice("table", "table: a snippet, once"),
            null);
    public static final Option<PythonStep.Builder> AS = add(SCRIPT_GROUP,
            Option.of("as", Option.Type.CHOICE, "The function gets", "The form in which process gets its rows.")
                    .flag("STRUCTURE").modes(CELL, ROW, ROWS, PARTITION)
                    .choice("dict", "a dict", CELL, ROW, ROWS).choice("series", "a pandas Series", CELL, ROW, ROWS)
                    .choice("pandas", "pandas frames").choice("polars", "polars frames").choice("arrow", "Arrow tables")
                    .choice("dicts", "a list of dicts", PARTITION).choice("chunks", "pandas chunks", PARTITION),
            (step, value) -> step.as(value.constant(Structure.class)));
    public static final Option<PythonStep.Builder> SCRIPT_FIELD = add(SCRIPT_GROUP,
            Option.of("script_field", Option.Type.TEXT, "Field with the script", "The field with each row's module.")
                    .takes("FIELD").modes(CELL),
            (step, value) -> step.scriptField(value.text()));
    public static final Option<PythonStep.Builder> SCRIPT_FILE_FIELD = add(SCRIPT_GROUP,
            Option.of("script_file_field", Option.Type.TEXT, "Field with the script's path", "The field with the path of each row's module.")
                    .takes("FIELD").modes(CELL),
            (step, value) -> step.scriptFileField(value.text()));
    public static final Option<PythonStep.Builder> SETUP = add(SCRIPT_GROUP,
            Option.of("setup", Option.Type.CODE, "Setup", "Runs before each partition.").modes(VARIABLES),
            (step, value) -> step.setup(value.text()));
    public static final Option<PythonStep.Builder> FINISH = add(SCRIPT_GROUP,
            Option.of("finish", Option.Type.CODE, "Finish", "Runs after each partition.").modes(VARIABLES),
            (step, value) -> step.finish(value.text()));
    public static final Option<PythonStep.Builder> PYTHON = add(SCRIPT_GROUP,
            Option.of("python", Option.Type.TEXT, "Interpreter", "An interpreter's name or path, or a virtual environment.")
                    .flag("PYTHON").hint("python3"),
            null);
    public static final Option<PythonStep.Builder> PACKAGES = add(SCRIPT_GROUP,
            Option.of("packages", Option.Type.LIST, "Packages", "Requirements for a cached environment.")
                    .flag("REQUIREMENT").hint("scikit-learn>=1.5"),
            (step, value) -> value.list().forEach(each -> step.packages(each.text())));
    public static final Option<PythonStep.Builder> LIBRARIES = add(SCRIPT_GROUP,
            Option.of("libraries", Option.Type.LIST, "Folders to import from", "Folders of modules to import.").flag("FOLDER"),
            null);
    public static final Option<PythonStep.Builder> COMPILE = add(SCRIPT_GROUP,
            Option.of("compile", Option.Type.BOOLEAN, "Compile a simple script", "Whether a simple script may run inside the JVM.")
                    .flag("BOOLEAN").byDefault("true"),
            (step, value) -> step.compile(value.bool()));

    public static final Option<PythonStep.Builder> ARGUMENT = add(TYPES_GROUP,
            Option.of("argument", Option.Type.TEXT, "Pass one field in place of the row", "Hands process this field in place of the row.")
                    .flag("FIELD").hint("the whole row").modes(CELL),
            (step, value) -> step.argument(value.text()));
    public static final Option<PythonStep.Builder> BIND = add(TYPES_GROUP,
            Option.of("bind", Option.Type.PAIRS, "Other variables for fields, in and out", "Gives a field another variable.")
                    .flag("VARIABLE=FIELD").modes(VARIABLES, TABLE),
            (step, value) -> eachPair(value, step::bind));
    public static final Option<PythonStep.Builder> CAST = add(TYPES_GROUP,
            Option.of("cast", Option.Type.PAIRS, "Convert what the script sees", "Converts what the script sees of a field; * is all others.")
                    .flag("FIELD=TYPE"),
            (step, value) -> eachPair(value, step::cast));
    public static final Option<PythonStep.Builder> DECIMALS = add(TYPES_GROUP,
            Option.of("decimals", Option.Type.CHOICE, "Decimals arrive as", "How the script sees decimals.")
                    .flag("KIND").byDefault("decimal").choice("decimal", "Decimal").choice("float", "float"),
            (step, value) -> when(value.choice("decimal", "float").equals("float"), step::decimalsAsFloat));

    public static final Option<PythonStep.Builder> PARTITION_BY = add(BATCHES_GROUP,
            Option.of("partition_by", Option.Type.LIST, "Partition by", "The fields of the partition key.")
                    .flag("FIELD").modes(PARTITION, VARIABLES),
            (step, value) -> value.list().forEach(field -> step.partitionBy(field.text())));
    public static final Option<PythonStep.Builder> BATCH_SIZE = add(BATCHES_GROUP,
            Option.of("batch_size", Option.Type.INTEGER, "Rows in a batch", "The most rows that a worker gets at once.")
                    .flag("N").hint("automatic").range(1, Integer.MAX_VALUE),
            (step, value) -> step.batchSize(value.integer()));
    public static final Option<PythonStep.Builder> WORKERS = add(BATCHES_GROUP,
            Option.of("workers", Option.Type.INTEGER, "Workers", "The number of Python processes.")
                    .flag("N").byDefault("auto").choice("auto", "auto").range(1, 1024),
            (step, value) -> when(!value.text().equals("auto"), () -> step.workers(value.integer())));
    public static final Option<PythonStep.Builder> CONCURRENCY = add(BATCHES_GROUP,
            Option.of("concurrency", Option.Type.INTEGER, "Rows at once in an async def", "The rows that an async def runs at once.")
                    .flag("N").byDefault("16").range(1, 10_000).modes(CELL, ROW, ROWS),
            (step, value) -> step.concurrency(value.integer()));

    public static final Option<PythonStep.Builder> RESOURCES = add(RESOURCES_GROUP,
            Option.of("resources", Option.Type.LIST_OR_PAIRS, "Resources", "Files or URLs, as a list or by name.").takes("NAME=FILE"),
            null);
    public static final Option<PythonStep.Builder> TIMEZONE = add(RESOURCES_GROUP,
            Option.of("timezone", Option.Type.TEXT, "Time zone", "The zone in which the script sees instants.")
                    .flag("ZONE").hint("the column's, else UTC"),
            (step, value) -> step.timezone(value.text()));
    public static final Option<PythonStep.Builder> DATETIMES = add(RESOURCES_GROUP,
            Option.of("datetimes", Option.Type.CHOICE, "Instants arrive", "How the script sees instants.").byDefault("zoneinfo")
                    .choice("zoneinfo", "aware, with zoneinfo").choice("pytz", "aware, with pytz")
                    .choice("offset", "aware, with a fixed offset").choice("naive", "naive").choice("naive-utc", "naive, at UTC"),
            (step, value) -> step.datetimes(value.text()));

    public static final Option<PythonStep.Builder> COLUMN = add(FIELDS_GROUP,
            Option.of("column", Option.Type.TEXT, "Column", "Where mode cell stores its value.").flag("NAME").byDefault("ret").modes(CELL),
            (step, value) -> step.column(value.text()));
    public static final Option<PythonStep.Builder> TYPE = add(FIELDS_GROUP,
            Option.of("type", Option.Type.TEXT, "Type", "The type of mode cell's column. Without one it is inferred.")
                    .flag("TYPE").hint("inferred").modes(CELL),
            (step, value) -> step.type(value.text()));
    public static final Option<PythonStep.Builder> ADDS = add(FIELDS_GROUP,
            Option.of("adds", Option.Type.PAIRS, "Fields and types", "Declares fields that follow the input's.")
                    .flag("FIELD=TYPE").modes(NOT_CELL),
            (step, value) -> eachPair(value, step::adds));
    public static final Option<PythonStep.Builder> RETURNS = add(FIELDS_GROUP,
            Option.of("returns", Option.Type.PAIRS, "Fields and types", "Declares the fields of the output, which has only these.")
                    .flag("FIELD=TYPE").modes(NOT_CELL),
            (step, value) -> eachPair(value, step::returns));
    public static final Option<PythonStep.Builder> DROP = add(FIELDS_GROUP,
            Option.of("drop", Option.Type.LIST, "Leave out", "Fields to leave out of the output.").flag("FIELD"),
            (step, value) -> value.list().forEach(field -> step.drop(field.text())));

    public static final Option<PythonStep.Builder> RESULT = add(ROWS_GROUP,
            Option.of("result", Option.Type.TEXT, "The variable with the rows", "The variable that holds a snippet's rows.")
                    .flag("VARIABLE").hint("none: a variable a field").modes(VARIABLES, TABLE),
            (step, value) -> step.result(value.text()));
    public static final Option<PythonStep.Builder> PRINTED = add(ROWS_GROUP,
            Option.of("printed", Option.Type.CHOICE, "What it prints is", "Makes rows of what process prints.")
                    .hint("a log").choice("rows", "rows").modes(ROWS, PARTITION),
            null);
    public static final Option<PythonStep.Builder> DELIMITER = add(ROWS_GROUP,
            Option.of("delimiter", Option.Type.TEXT, "Delimiter of printed rows", "Separates the cells of printed rows.")
                    .byDefault("\\t").modes(ROWS, PARTITION),
            null);
    public static final Option<PythonStep.Builder> QUOTECHAR = add(ROWS_GROUP,
            Option.of("quotechar", Option.Type.TEXT, "Quote of printed rows", "Encloses cells of printed rows.")
                    .hint("none").modes(ROWS, PARTITION),
            null);
    public static final Option<PythonStep.Builder> ACTIVE = add(ROWS_GROUP,
            Option.of("active", Option.Type.BOOLEAN, "Only generateRow() gives rows", "Makes a snippet give a row for each generateRow(), and no other.")
                    .modes(VARIABLES),
            (step, value) -> when(value.bool(), step::active));
    public static final Option<PythonStep.Builder> POSITIONAL = add(ROWS_GROUP,
            Option.of("positional", Option.Type.BOOLEAN, "Match results by position", "Matches results to the declared fields by position.")
                    .modes(ROW, ROWS, PARTITION, TABLE),
            (step, value) -> when(value.bool(), step::positional));

    public static final Option<PythonStep.Builder> ERROR_OUTPUT = add(FAILURES_GROUP,
            Option.of("error_output", Option.Type.OUTPUT, "File for failed rows", "Takes the rows that fail, and the run goes on.")
                    .flag("FILE").modes(WITH_ROWS),
            (step, value) -> step.errorOutput());
    public static final Option<PythonStep.Builder> ERROR_COLUMN = add(FAILURES_GROUP,
            Option.of("error_column", Option.Type.TEXT, "Column for the error", "Keeps rows that fail, with their error in this field.")
                    .flag("NAME").modes(WITH_ROWS),
            (step, value) -> step.errorColumn(value.text()));
    public static final Option<PythonStep.Builder> MAX_ERRORS = add(FAILURES_GROUP,
            Option.of("max_errors", Option.Type.LIMIT, "At most", "The most rows that may fail: a number, or a share such as 5%.")
                    .flag("N").hint("a number, or 5%").modes(WITH_ROWS),
            StepOptions::limitErrors);
    public static final Option<PythonStep.Builder> RETRIES = add(FAILURES_GROUP,
            Option.of("retries", Option.Type.INTEGER, "Retries", "Repeats a call that fails.").flag("N").byDefault("0").range(0, 1000),
            (step, value) -> step.retries(value.integer()));
    public static final Option<PythonStep.Builder> TIMEOUT = add(FAILURES_GROUP,
            Option.of("timeout", Option.Type.SECONDS, "Timeout in seconds", "Fails a call that takes longer.").flag("SECONDS").hint("none"),
            (step, value) -> step.timeout(Duration.ofNanos(Math.round(1e9 * value.seconds()))));
    public static final Option<PythonStep.Builder> ISOLATE_ERRORS = add(FAILURES_GROUP,
            Option.of("isolate_errors", Option.Type.BOOLEAN, "Find the rows at fault in a batch", "Finds the rows at fault in a batch that fails.")
                    .flag("").modes(CELL, ROW, ROWS),
            (step, value) -> when(value.bool(), step::isolateErrors));

    /** A setting of one whole table, and not of the step. */
    public static final Option<PythonStep.Builder> TABLE_AS =
            Option.of("as", Option.Type.CHOICE, "Structure", "The form in which the script gets the table.").byDefault("pandas")
                    .choice("pandas", "a pandas frame").choice("numpy", "a NumPy array").choice("dicts", "a list of dicts")
                    .choice("polars", "a polars frame").choice("arrow", "an Arrow table").build();
    // spotless:on

    public static final List<Option<PythonStep.Builder>> ALL = Collections.unmodifiableList(DECLARED);

    private StepOptions() {}

    private static Option<PythonStep.Builder> add(
            String group, Option.Builder declaration, @Nullable BiConsumer<PythonStep.Builder, OptionValue> action) {
        Option<PythonStep.Builder> option = declaration.group(group).build(action);
        DECLARED.add(option);
        return option;
    }

    /** The mode of the step that has these settings. */
    public static Mode mode(OptionValue settings) {
        return settings.get(MODE.key()).map(value -> value.constant(Mode.class)).orElse(ROW);
    }

    /** A builder with all of these settings but {@link #PYTHON}, {@link #LIBRARIES} and {@link #RESOURCES}, which the host resolves. */
    public static PythonStep.Builder builder(OptionValue settings, String script) {
        PythonStep.Builder builder = PythonStep.builder(mode(settings), script);
        applyPrinted(settings, builder);
        Option.apply(ALL, settings, builder);
        return builder;
    }

    /** Three options make one call of the builder. */
    private static void applyPrinted(OptionValue settings, PythonStep.Builder builder) {
        OptionValue printed = settings.entries().get(PRINTED.key());
        OptionValue delimiter = settings.entries().get(DELIMITER.key());
        OptionValue quote = settings.entries().get(QUOTECHAR.key());
        if (printed == null) {
            OptionValue alone = delimiter != null ? delimiter : quote;
            if (alone != null) {
                throw alone.wrong("`" + alone.key() + "` goes with `printed: rows`");
            }
            return;
        }
        if (quote != null && quote.text().length() != 1) {
            throw quote.wrong("`quotechar` must be one character");
        }
        printed.choice("rows");
        String separator = (delimiter == null ? DELIMITER.defaultValue() : delimiter.text()).replace("\\t", "\t");
        printed.blame(() -> builder.printedRows(
                separator, quote == null ? null : quote.text().charAt(0)));
    }

    private static void limitErrors(PythonStep.Builder step, OptionValue limit) {
        if (limit.isCount()) {
            step.maxErrors(limit.integer());
        } else {
            step.maxErrorPercent(limit.percentage());
        }
    }

    private static void when(boolean condition, Runnable action) {
        if (condition) {
            action.run();
        }
    }

    private static void eachPair(OptionValue pairs, BiFunction<String, String, PythonStep.Builder> declare) {
        if (pairs.entries().isEmpty()) {
            throw pairs.wrong("`" + pairs.key() + "` needs at least one field");
        }
        pairs.entries().forEach((name, value) -> value.blame(() -> declare.apply(name, value.text())));
    }
}

package dev.pystep;

import dev.pystep.internal.engine.ErrorPolicy;
import dev.pystep.internal.engine.StepSpec;
import dev.pystep.spi.Option;
import dev.pystep.spi.StepOptions;
import dev.pystep.spi.types.TypeParser;
import dev.pystep.spi.util.Json;
import dev.pystep.spi.util.Spelling;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Python script and how to run it over rows. A step is immutable, and may run many times. Unless {@code type},
 * {@code adds} or {@code returns} declares the output's fields, they are inferred from all results.
 */
public final class PythonStep {
    private final StepSpec spec;

    private PythonStep(StepSpec spec) {
        this.spec = spec;
    }

    /** A step whose {@code process} gives one value, for this column. */
    public static Builder cell(String column, String script) {
        return builder(Mode.CELL, script).column(column);
    }

    /** A step whose {@code process} gives one row. */
    public static Builder row(String script) {
        return builder(Mode.ROW, script);
    }

    /** A step whose {@code process} gives any number of rows. */
    public static Builder rows(String script) {
        return builder(Mode.ROWS, script);
    }

    public static Builder builder(Mode mode, String script) {
        return new Builder(mode, script);
    }

    public String name() {
        return spec.name();
    }

    public Mode mode() {
        return spec.mode();
    }

    /** Where a {@code cell} step stores its value. */
    public String column() {
        return spec.column();
    }

    /** The fields by which the input must be sorted. */
    public List<String> partitionBy() {
        return spec.partitionBy();
    }

    /** The field that holds a failed row's error, if such rows stay in the output. */
    public Optional<String> errorColumn() {
        return Optional.ofNullable(spec.errors().column());
    }

    /** The same step, but one that hands any number of failed rows to {@link StepListener#failed}, unless they stay in its output. */
    public PythonStep toleratingFailures() {
        ErrorPolicy old = spec.errors();
        return new PythonStep(spec.with(new ErrorPolicy(
                old.column() == null,
                old.column(),
                -1,
                BigDecimal.valueOf(100),
                old.isolates(),
                old.retries(),
                old.timeout())));
    }

    StepSpec spec() {
        return spec;
    }

    /** Each method throws an {@code INVALID} {@link PystepException} at once if its setting cannot work. */
    public static final class Builder {
        private final Mode mode;
        private final String script;
        private final Map<String, String> adds = new LinkedHashMap<>();
        private final Map<String, String> returns = new LinkedHashMap<>();
        private final Map<String, String> casts = new LinkedHashMap<>();
        private final Map<String, Object> params = new LinkedHashMap<>();
        private final List<String> packages = new ArrayList<>();
        private final List<String> libraries = new ArrayList<>();
        private final List<String> drop = new ArrayList<>();
        private final List<String> partitionBy = new ArrayList<>();
        private final Map<String, String> bind = new LinkedHashMap<>();
        private final Map<String, Table> tables = new LinkedHashMap<>();
        private final Map<String, Object> globals = new LinkedHashMap<>();
        private final Map<String, Object> options = new LinkedHashMap<>();
        private Structure structure;
        private String name = "python";
        private String column = StepOptions.COLUMN.defaultValue();
        private Path folder = Path.of("");
        private @Nullable Path scriptFile;
        private @Nullable String type;
        private @Nullable String timezone;
        private @Nullable String python;
        private boolean decimalsAsFloat;
        private int workers = StepSpec.AUTO;
        private int batchSize = StepSpec.AUTO;
        private boolean divertsErrors;
        private @Nullable String errorColumn;
        private long maxErrors = -1;
        private @Nullable BigDecimal maxErrorPercent;
        private boolean isolatesErrors;
        private int retries;
        private Duration timeout = Duration.ZERO;

        private Builder(Mode mode, String script) {
            this.mode = mode;
            this.script = script;
            structure = mode == Mode.PARTITION || mode == Mode.TABLE ? Structure.PANDAS : Structure.DICT;
        }

        /** What messages call the step. */
        public Builder name(String name) {
            this.name = name;
            return this;
        }

        /** The file that the script came from: tracebacks name it, and modules beside it can be imported. */
        public Builder scriptFile(Path file) {
            scriptFile = file.toAbsolutePath();
            return this;
        }

        /** Where a {@code cell} step stores its value; {@code ret} by default. */
        public Builder column(String column) {
            only(StepOptions.COLUMN);
            require(!column.isEmpty(), "`column` needs a name");
            this.column = column;
            return this;
        }

        /** The type of a {@code cell} step's column. */
        public Builder type(String type) {
            require(
                    StepOptions.TYPE.modes().contains(mode),
                    "`type` applies to mode cell only: use `adds` or `returns`");
            this.type = checked(type);
            return this;
        }

        /** Declares a field that follows the input's fields, or retypes the one of its name. */
        public Builder adds(String field, String type) {
            return declare(adds, StepOptions.ADDS, field, type);
        }

        /** Declares a field of the output, which then has only the fields declared here. */
        public Builder returns(String field, String type) {
            return declare(returns, StepOptions.RETURNS, field, type);
        }

        private Builder declare(Map<String, String> fields, Option<?> option, String field, String type) {
            String key = option.key();
            require(
                    option.modes().contains(mode),
                    "`" + key + "` does not apply to mode cell: use `column` and `type`");
            require(!fields.containsKey(field), "`" + key + "` names the field '" + field + "' twice");
            fields.put(field, checked(type));
            require(adds.isEmpty() || returns.isEmpty(), "A step takes `adds` or `returns`, not both");
            return this;
        }

        /** Leaves fields out of the output. */
        public Builder drop(String... fields) {
            Collections.addAll(drop, fields);
            return this;
        }

        /** Converts what the script sees of a field, or of all others if the field is {@code *}. */
        public Builder cast(String field, String type) {
            casts.put(field, checked(type));
            return this;
        }

        /** Hands decimals to the script as floats. */
        public Builder decimalsAsFloat() {
            decimalsAsFloat = true;
            return this;
        }

        /** The zone in which the script sees a {@code timestamptz}, and in which its naive results are read. */
        public Builder timezone(String zone) {
            try {
                ZoneId id = ZoneId.of(zone);
                // Python knows "UTC+02:00" only as its offset.
                timezone = ZoneId.getAvailableZoneIds().contains(zone)
                        ? zone
                        : id.normalized().getId();
            } catch (DateTimeException e) {
                throw PystepException.invalid(
                        "Unknown time zone '" + zone + "': give a name such as Europe/Paris, or an offset");
            }
            return this;
        }

        /** An entry of the script's {@code params}: null, a boolean, a number, text, or lists and maps of those. */
        public Builder param(String name, @Nullable Object value) {
            params.put(name, Json.copyOfPlain(value));
            return this;
        }

        /**
         * More than one is your word that rows are independent. By default a step uses every core if that can be
         * proved, and else one.
         */
        public Builder workers(int workers) {
            this.workers = inRange(StepOptions.WORKERS, workers);
            return this;
        }

        /** Whether a simple script may run inside the JVM, as it does by default. That never changes an answer. */
        public Builder compile(boolean compile) {
            return option(StepOptions.COMPILE, compile);
        }

        /** The most rows that a worker gets at once. It affects the results only if the script is handed batches. */
        public Builder batchSize(int rows) {
            batchSize = inRange(StepOptions.BATCH_SIZE, rows);
            return this;
        }

        /** The interpreter: see {@link Interpreter#choose}. */
        public Builder python(String python) {
            this.python = python;
            return this;
        }

        /** Runs the script in a cached environment with these requirements, as pip writes them, beside those of its PEP 723 metadata. */
        public Builder packages(String... requirements) {
            for (String requirement : requirements) {
                require(
                        !requirement.isBlank() && !requirement.strip().startsWith("-"),
                        "`packages` takes requirements such as pandas>=2, and no options");
                packages.add(requirement.strip());
            }
            return this;
        }

        /** Folders or zip files from which the script may import. */
        public Builder libraries(Path... folders) {
            Arrays.stream(folders)
                    .forEach(each -> libraries.add(each.toAbsolutePath().toString()));
            return this;
        }

        /** The script's working directory, at which a relative {@link #python} starts too. */
        public Builder folder(Path folder) {
            this.folder = folder;
            return this;
        }

        /** The form in which {@code process} gets its rows; by default a dict, and in mode partition a pandas frame. */
        public Builder as(Structure structure) {
            only(StepOptions.AS);
            List<String> possible = StepOptions.AS.choices().stream()
                    .filter(choice -> choice.modes().contains(mode))
                    .map(Option.Choice::value)
                    .toList();
            require(possible.contains(structure.toString()), "In mode " + mode + ", `as` must be one of " + possible);
            this.structure = structure;
            return this;
        }

        /** The fields whose values make a partition. The input must arrive in their ascending order, nulls first. */
        public Builder partitionBy(String... fields) {
            only(StepOptions.PARTITION_BY);
            Collections.addAll(partitionBy, fields);
            return this;
        }

        /** Hands {@code process} this field's value in place of the row. */
        public Builder argument(String field) {
            return option(StepOptions.ARGUMENT, field);
        }

        /** Takes each row's module from this field; the step's own script must be empty. */
        public Builder scriptField(String field) {
            return option(StepOptions.SCRIPT_FIELD, field);
        }

        /** Takes the path of each row's module from this field; the step's own script must be empty. */
        public Builder scriptFileField(String field) {
            return option(StepOptions.SCRIPT_FILE_FIELD, field);
        }

        /** Takes {@code process} from what the Python client has pickled, which only workers open. The step's own script must be empty. */
        public Builder pickled(byte[] function) {
            only("pickled", StepOptions.AS.modes());
            options.put("pickled", Base64.getEncoder().encodeToString(function));
            return this;
        }

        /** How the script sees a {@code timestamptz}: zoneinfo (the default), pytz, offset, naive or naive-utc. */
        public Builder datetimes(String encoding) {
            List<String> known = StepOptions.DATETIMES.choiceValues();
            require(
                    known.contains(encoding),
                    "`datetimes` cannot be '" + encoding + "'" + Spelling.advice(encoding, known));
            return option(StepOptions.DATETIMES, encoding);
        }

        /** Makes output rows of the lines that {@code process} prints. The step needs {@link #returns}. */
        public Builder printedRows(String delimiter, @Nullable Character quote) {
            require(!delimiter.isEmpty(), "`delimiter` must not be empty");
            option(StepOptions.PRINTED, true);
            options.put("delimiter", delimiter);
            options.put("quotechar", quote);
            return this;
        }

        /** Matches results to the declared fields by position also if they have other labels. */
        public Builder positional() {
            return option(StepOptions.POSITIONAL, true);
        }

        /** Code that runs before each partition, in a fresh namespace. */
        public Builder setup(String code) {
            return option(StepOptions.SETUP, code);
        }

        /** Code that runs after each partition. */
        public Builder finish(String code) {
            return option(StepOptions.FINISH, code);
        }

        /** Makes a snippet give a row for each call of {@code generateRow()}, and no other. */
        public Builder active() {
            return option(StepOptions.ACTIVE, true);
        }

        /** The variable that holds a snippet's results, as a frame or a list of dicts. */
        public Builder result(String variable) {
            return option(StepOptions.RESULT, variable);
        }

        /** Where a snippet has nothing declared, makes an output of every variable that it sets: to find out its fields. */
        public Builder inferVariables() {
            boolean undeclared = adds.isEmpty() && returns.isEmpty() && !options.containsKey("result");
            if (mode == Mode.VARIABLES && undeclared) {
                options.put("infer_variables", true);
            }
            return this;
        }

        /** Gives a field another variable, or another column of the {@link #result}, on the way in and out. */
        public Builder bind(String variable, String field) {
            only(StepOptions.BIND);
            bind.put(variable, field);
            return this;
        }

        /** The script's {@code resources}, as a list of paths. */
        public Builder resources(List<Path> files) {
            List<String> paths =
                    files.stream().map(file -> file.toAbsolutePath().toString()).toList();
            return withResources(paths, paths);
        }

        /** The script's {@code resources}, as a dict of paths. */
        public Builder resources(Map<String, Path> files) {
            Map<String, String> paths = new LinkedHashMap<>();
            files.forEach((key, file) -> paths.put(key, file.toAbsolutePath().toString()));
            return withResources(paths, List.copyOf(paths.values()));
        }

        private Builder withResources(Object resources, List<String> paths) {
            globals.put("resources", resources);
            if (mode == Mode.VARIABLES) {
                globals.put("resourceFilesArray", paths);
                globals.put("resourceJepFile", paths);
            }
            return this;
        }

        /** How the script gets the table that a run is given under this name; by default as a whole pandas frame. */
        public Builder table(String variable, Table table) {
            tables.put(variable, table);
            return this;
        }

        /** Hands each failed row to {@link StepListener#failed}, and goes on with the others. */
        public Builder errorOutput() {
            only(StepOptions.ERROR_OUTPUT);
            divertsErrors = true;
            return this;
        }

        /** Keeps each failed row in the output, with its new fields null and its error in this one. */
        public Builder errorColumn(String column) {
            only(StepOptions.ERROR_COLUMN);
            require(!column.isEmpty(), "`error_column` needs a name");
            errorColumn = column;
            return this;
        }

        /** Ends the run at the first failed row past this number. */
        public Builder maxErrors(long rows) {
            require(rows >= 0, "`max_errors` must be 0 or more");
            maxErrors = rows;
            return this;
        }

        /** Fails the run at its end if more than this share of its rows, from 0 to 100, have failed. */
        public Builder maxErrorPercent(double percent) {
            require(percent >= 0 && percent <= 100, "`max_errors` must be from 0% to 100%");
            maxErrorPercent = BigDecimal.valueOf(percent);
            return this;
        }

        /** Runs a batch that fails again in halves, until the rows at fault are found. */
        public Builder isolateErrors() {
            isolatesErrors = true;
            return this;
        }

        /** Repeats a call that fails up to so many times, after pauses that double from 0.1 s. */
        public Builder retries(int retries) {
            this.retries = inRange(StepOptions.RETRIES, retries);
            return this;
        }

        /** Fails a call that takes longer. */
        public Builder timeout(Duration timeout) {
            require(
                    timeout.compareTo(Duration.ofMillis(1)) >= 0 && timeout.toDays() < 10_000,
                    "`timeout` must be from 0.001 seconds to 10,000 days");
            this.timeout = timeout;
            return this;
        }

        /** How many rows an {@code async def process} runs at once in each worker; 16 by default. */
        public Builder concurrency(int rows) {
            return option(StepOptions.CONCURRENCY, inRange(StepOptions.CONCURRENCY, rows));
        }

        /** Sets an option that the builder only hands on to the engine and the worker. */
        private Builder option(Option<?> option, Object value) {
            only(option);
            options.put(option.key(), value);
            return this;
        }

        private void only(Option<?> option) {
            only(option.key(), option.modes());
        }

        private void only(String key, List<Mode> modes) {
            if (!modes.contains(mode)) {
                String names = modes.stream().map(Mode::toString).collect(Collectors.joining(", "));
                throw PystepException.invalid(
                        "`" + key + "` applies to mode " + names + " only, and this step's mode is " + mode);
            }
        }

        private static int inRange(Option<?> option, int value) {
            if (value < option.min() || value > option.max()) {
                String words = option.choiceValues().stream()
                        .map(word -> word + ", or ")
                        .collect(Collectors.joining());
                String range = option.max() == Integer.MAX_VALUE
                        ? option.min() + " or more"
                        : "from " + option.min() + " to " + option.max();
                throw PystepException.invalid("`" + option.key() + "` must be " + words + range);
            }
            return value;
        }

        private Map<String, Object> workerOptions() {
            Map<String, Object> all = new LinkedHashMap<>(options);
            all.putIfAbsent("datetimes", StepOptions.DATETIMES.defaultValue());
            all.put("bind", new LinkedHashMap<>(bind));
            all.put("params", new LinkedHashMap<>(params));
            all.put("packages", List.copyOf(packages));
            all.put("libraries", List.copyOf(libraries));
            all.put("resources", new LinkedHashMap<>(globals));
            return all;
        }

        private void checkCombination() {
            boolean declares = !adds.isEmpty() || !returns.isEmpty();
            boolean hasResult = options.containsKey("result");
            long sources = Stream.of("script_field", "script_file_field")
                    .filter(options::containsKey)
                    .count();
            require(
                    mode != Mode.VARIABLES || declares || hasResult || options.containsKey("infer_variables"),
                    "Mode variables needs `adds`, `returns` or `result`");
            require(mode != Mode.TABLE || !returns.isEmpty() || hasResult, "Mode table needs `result` or `returns`");
            require(!hasResult || !options.containsKey("active"), "A step takes `result` or `active`, not both");
            require(
                    !options.containsKey("printed") || !returns.isEmpty(),
                    "`printed` needs `returns`, for the cells' types");
            require(
                    structure == Structure.DICT || (sources == 0 && !options.containsKey("argument")),
                    "`argument`, `script_field` and `script_file_field` cannot go with `as: " + structure + "`");
            sources += options.containsKey("pickled") ? 1 : 0;
            require(sources == 0 || (sources == 1 && script.isEmpty()), "A step takes its script from one place only");
        }

        private ErrorPolicy errorPolicy() {
            boolean inBatches =
                    mode.compareTo(Mode.ROWS) <= 0 && structure != Structure.DICT && structure != Structure.SERIES;
            require(!divertsErrors || errorColumn == null, "A step takes `error_output` or `error_column`, not both");
            require(
                    divertsErrors || errorColumn != null || (maxErrors < 0 && maxErrorPercent == null),
                    "`max_errors` needs `error_output` or `error_column`, for the failed rows to go to");
            require(
                    !isolatesErrors || inBatches,
                    "`isolate_errors` applies to batches only: mode cell, row or rows with `as` pandas, polars or arrow");
            require(
                    !options.containsKey("concurrency") || !(inBatches || options.containsKey("printed")),
                    "`concurrency` applies to single rows only, and not to batches or `printed`");
            return new ErrorPolicy(
                    divertsErrors, errorColumn, maxErrors, maxErrorPercent, isolatesErrors, retries, timeout);
        }

        public PythonStep build() {
            checkCombination();
            Map<String, String> declared = type != null ? Map.of(column, type) : adds.isEmpty() ? returns : adds;
            return new PythonStep(new StepSpec(
                    name,
                    mode,
                    script,
                    Objects.toString(scriptFile, null),
                    column,
                    new LinkedHashMap<>(declared),
                    returns.isEmpty(),
                    List.copyOf(drop),
                    Map.copyOf(casts),
                    decimalsAsFloat,
                    timezone,
                    workers,
                    batchSize,
                    python,
                    folder.toAbsolutePath().toString(),
                    structure,
                    List.copyOf(partitionBy),
                    Map.copyOf(tables),
                    errorPolicy(),
                    workerOptions()));
        }

        private static String checked(String type) {
            TypeParser.parse("", type, "UTC");
            return type;
        }

        private static void require(boolean condition, String otherwise) {
            if (!condition) {
                throw PystepException.invalid(otherwise);
            }
        }
    }
}

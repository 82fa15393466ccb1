package dev.pystep;

import dev.pystep.internal.engine.StepSpec;
import dev.pystep.internal.types.TypeParser;
import dev.pystep.internal.worker.Json;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
        private final List<String> drop = new ArrayList<>();
        private String name = "python";
        private String column = "ret";
        private Path folder = Path.of("");
        private @Nullable Path scriptFile;
        private @Nullable String type;
        private @Nullable String timezone;
        private @Nullable String python;
        private boolean decimalsAsFloat;
        private int workers = StepSpec.AUTO;
        private int batchSize = StepSpec.AUTO;

        private Builder(Mode mode, String script) {
            this.mode = mode;
            this.script = script;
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
            require(mode == Mode.CELL, "`column` applies to mode cell only, and this step's mode is " + mode);
            require(!column.isEmpty(), "`column` needs a name");
            this.column = column;
            return this;
        }

        /** The type of a {@code cell} step's column. */
        public Builder type(String type) {
            require(mode == Mode.CELL, "`type` applies to mode cell only: use `adds` or `returns`");
            this.type = checked(type);
            return this;
        }

        /** Declares a field that follows the input's fields, or retypes the one of its name. */
        public Builder adds(String field, String type) {
            return declare(adds, "adds", field, type);
        }

        /** Declares a field of the output, which then has only the fields declared here. */
        public Builder returns(String field, String type) {
            return declare(returns, "returns", field, type);
        }

        private Builder declare(Map<String, String> fields, String key, String field, String type) {
            require(mode != Mode.CELL, "`" + key + "` does not apply to mode cell: use `column` and `type`");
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
            require(workers >= 1 && workers <= 1024, "`workers` must be auto, or from 1 to 1024");
            this.workers = workers;
            return this;
        }

        /** The most rows that a worker gets at once. It never affects the results. */
        public Builder batchSize(int rows) {
            require(rows >= 1, "`batch_size` must be 1 or more");
            batchSize = rows;
            return this;
        }

        /** The interpreter: see {@link Interpreter#choose}. */
        public Builder python(String python) {
            this.python = python;
            return this;
        }

        /** The script's working directory, at which a relative {@link #python} starts too. */
        public Builder folder(Path folder) {
            this.folder = folder;
            return this;
        }

        public PythonStep build() {
            Map<String, String> declared = type != null ? Map.of(column, type) : adds.isEmpty() ? returns : adds;
            return new PythonStep(new StepSpec(
                    name,
                    mode,
                    script,
                    scriptFile,
                    column,
                    new LinkedHashMap<>(declared),
                    returns.isEmpty(),
                    List.copyOf(drop),
                    Map.copyOf(casts),
                    decimalsAsFloat,
                    timezone,
                    new LinkedHashMap<>(params),
                    workers,
                    batchSize,
                    python,
                    folder.toAbsolutePath()));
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

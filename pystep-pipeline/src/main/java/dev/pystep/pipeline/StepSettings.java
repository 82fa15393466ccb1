package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import dev.pystep.Table;
import dev.pystep.io.MaxErrors;
import dev.pystep.io.SortKey;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The keys of a Python step, and what each one does to its builder. */
final class StepSettings {
    private static final Map<String, BiConsumer<PythonStep.Builder, Setting>> KEYS = new LinkedHashMap<>();
    /** The keys that say what the step is and where it stands, which {@link PipelineReader} reads. */
    private static final List<String> FRAME = List.of(
            "name",
            "from",
            "output",
            "mode",
            "script",
            "script_file",
            "python",
            "resources",
            "libraries",
            "tables",
            "order_by",
            "delimiter",
            "quotechar",
            "printed",
            "todo",
            "sql");

    static {
        KEYS.put("column", (step, value) -> step.column(value.text()));
        KEYS.put("type", (step, value) -> step.type(value.text()));
        KEYS.put("adds", (step, value) -> eachField(value, step::adds));
        KEYS.put("returns", (step, value) -> eachField(value, step::returns));
        KEYS.put("cast", (step, value) -> eachField(value, step::cast));
        KEYS.put("drop", (step, value) -> value.list().forEach(field -> step.drop(field.text())));
        KEYS.put("timezone", (step, value) -> step.timezone(value.text()));
        KEYS.put("batch_size", (step, value) -> step.batchSize(value.integer()));
        KEYS.put("as", (step, value) -> step.as(named(value, Structure.values())));
        KEYS.put("partition_by", (step, value) -> value.list().forEach(field -> step.partitionBy(field.text())));
        KEYS.put("argument", (step, value) -> step.argument(value.text()));
        KEYS.put("script_field", (step, value) -> step.scriptField(value.text()));
        KEYS.put("script_file_field", (step, value) -> step.scriptFileField(value.text()));
        KEYS.put("datetimes", (step, value) -> step.datetimes(value.text()));
        KEYS.put("setup", (step, value) -> step.setup(value.text()));
        KEYS.put("finish", (step, value) -> step.finish(value.text()));
        KEYS.put("result", (step, value) -> step.result(value.text()));
        KEYS.put("bind", (step, value) -> eachField(value, step::bind));
        KEYS.put("active", (step, value) -> when(value.bool(), step::active));
        KEYS.put("positional", (step, value) -> when(value.bool(), step::positional));
        KEYS.put(
                "decimals",
                (step, value) -> when(value.choice("decimal", "float").equals("float"), step::decimalsAsFloat));
        KEYS.put("error_output", (step, value) -> step.errorOutput());
        KEYS.put("error_column", (step, value) -> step.errorColumn(value.text()));
        KEYS.put("max_errors", (step, value) -> limitErrors(step, maxErrors(value)));
        KEYS.put("isolate_errors", (step, value) -> when(value.bool(), step::isolateErrors));
        KEYS.put("retries", (step, value) -> step.retries(value.integer()));
        KEYS.put(
                "timeout",
                (step, value) ->
                        step.timeout(Duration.ofNanos(Math.round(1e9 * number(value, "", "a number of seconds")))));
        KEYS.put("concurrency", (step, value) -> step.concurrency(value.integer()));
        KEYS.put("packages", (step, value) -> value.list().forEach(each -> step.packages(each.text())));
        KEYS.put("compile", (step, value) -> step.compile(value.bool()));
        KEYS.put("workers", (step, value) -> when(!value.text().equals("auto"), () -> step.workers(value.integer())));
    }

    private StepSettings() {}

    static List<String> keys() {
        return Stream.concat(FRAME.stream(), KEYS.keySet().stream()).toList();
    }

    static List<String> loneKeys() {
        Stream<String> frame = Stream.of("name", "mode", "script", "order_by", "printed", "delimiter", "quotechar");
        return Stream.concat(frame, KEYS.keySet().stream().filter(key -> !key.equals("error_output")))
                .toList();
    }

    static void checkKeys(Setting step) {
        step.allowOnly(keys());
        step.entries().forEach((key, value) -> {
            if (step.get("sql").isPresent() && !List.of("sql", "name", "output").contains(key)) {
                throw value.wrong("`" + key + "` does not apply to a `sql` step");
            }
        });
    }

    static PythonStep.Builder builder(Setting step, String script) {
        Mode mode = step.get("mode").map(value -> named(value, Mode.values())).orElse(Mode.ROW);
        PythonStep.Builder builder = PythonStep.builder(mode, script);
        readPrinted(step, builder);
        KEYS.forEach((key, apply) -> step.get(key)
                .ifPresent(value -> value.blame(() -> {
                    apply.accept(builder, value);
                    return builder;
                })));
        return builder;
    }

    /** Of a step or of an input. */
    static MaxErrors maxErrors(Setting value) {
        if (value.text().matches("\\d+")) {
            return new MaxErrors(BigDecimal.valueOf(value.integer()), false);
        }
        double percent = number(value, " ?%", "a number of rows, or a share such as 5%");
        if (percent > 100) {
            throw value.wrong("`max_errors` must be from 0% to 100%");
        }
        return new MaxErrors(BigDecimal.valueOf(percent), true);
    }

    private static void limitErrors(PythonStep.Builder step, MaxErrors limit) {
        if (limit.isPercentage()) {
            step.maxErrorPercent(limit.amount().doubleValue());
        } else {
            step.maxErrors(limit.amount().longValue());
        }
    }

    private static double number(Setting value, String unit, String what) {
        if (!value.text().matches("(\\d+\\.?\\d*|\\.\\d+)" + unit)) {
            throw value.wrong("`" + value.key() + "` needs " + what + ", not '" + value.text() + "'");
        }
        return Double.parseDouble(value.text().replace("%", ""));
    }

    private static void readPrinted(Setting step, PythonStep.Builder builder) {
        Setting printed = step.get("printed").orElse(null);
        Setting quote = step.get("quotechar").orElse(null);
        if (printed == null) {
            step.get("delimiter").or(() -> step.get("quotechar")).ifPresent(alone -> {
                throw alone.wrong("`" + alone.key() + "` goes with `printed: rows`");
            });
            return;
        }
        if (quote != null && quote.text().length() != 1) {
            throw quote.wrong("`quotechar` must be one character");
        }
        printed.choice("rows");
        String delimiter = step.get("delimiter").map(Setting::text).orElse("\t").replace("\\t", "\t");
        printed.blame(() -> builder.printedRows(
                delimiter, quote == null ? null : quote.text().charAt(0)));
    }

    /** An entry of `tables`: a source's name, or its keys. */
    static Table table(Setting table) {
        if (!table.isMap()) {
            return Table.of(Structure.PANDAS);
        }
        table.allowOnly(List.of("from", "as", "fields", "bind"));
        Map<String, String> bind = new LinkedHashMap<>();
        table.forEach("bind", field -> bind.put(field.key(), field.text()));
        return table.blame(() -> new Table(
                table.get("as").map(value -> named(value, Structure.values())).orElse(Structure.PANDAS),
                table.get("fields").stream()
                        .flatMap(fields -> fields.list().stream())
                        .map(Setting::text)
                        .toList(),
                bind));
    }

    /** The partition keys, and then `order_by`. */
    static List<SortKey> order(Setting step, PythonStep python) {
        List<SortKey> keys = new ArrayList<>(
                python.partitionBy().stream().map(SortKey::ascending).toList());
        step.get("order_by").ifPresent(order -> {
            if (python.mode() != Mode.PARTITION && python.mode() != Mode.VARIABLES) {
                throw order.wrong("`order_by` applies to mode partition, variables only: sort in a `sql` step");
            }
            order.list().forEach(key -> keys.add(SortKey.parse(key.text())));
        });
        return keys;
    }

    private static <T> T named(Setting value, T[] choices) {
        List<String> names = Arrays.stream(choices).map(Object::toString).toList();
        return choices[names.indexOf(value.choice(names.toArray(String[]::new)))];
    }

    private static void when(boolean condition, Runnable action) {
        if (condition) {
            action.run();
        }
    }

    private static void eachField(Setting fields, BiFunction<String, String, PythonStep.Builder> declare) {
        if (fields.entries().isEmpty()) {
            throw fields.wrong("`" + fields.key() + "` needs at least one field");
        }
        fields.entries().forEach((name, type) -> type.blame(() -> declare.apply(name, type.text())));
    }
}

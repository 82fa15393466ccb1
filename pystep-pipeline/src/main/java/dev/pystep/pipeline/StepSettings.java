package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import dev.pystep.Table;
import dev.pystep.io.SortKey;
import dev.pystep.spi.Option;
import dev.pystep.spi.StepOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The keys of a step in a pipeline: those of {@link StepOptions}, and those that say where the step stands. */
public final class StepSettings {
    // spotless:off
    private static final Option<?> ORDER_BY =
            Option.of("order_by", Option.Type.LIST, "Order by", "Orders each partition, as in 'ts desc nulls last'.").flag("KEY")
                    .hint("day desc nulls last").group(StepOptions.BATCHES_GROUP).modes(Mode.PARTITION, Mode.VARIABLES).build();

    /** {@link PipelineReader} applies these, since they name other parts of the pipeline, or files. */
    private static final List<Option<?>> OWN = List.of(
            Option.of("name", Option.Type.TEXT, "Name", "By default step1, step2 and so on.").build(),
            Option.of("from", Option.Type.LIST, "Rows come from", "The inputs or earlier steps to read.").build(),
            Option.of("output", Option.Type.OUTPUT, "Write the rows to", "Where its rows go.").hint("out/result.csv").build(),
            Option.of("todo", Option.Type.LIST, "To do", "What is left to do. The pipeline does not run while it has one.").build(),
            Option.of("sql", Option.Type.CODE, "Query", "A query in DuckDB's dialect, in place of a script.").build(),
            Option.of("script", Option.Type.CODE, "Python code", "The Python source.").build(),
            Option.of("script_file", Option.Type.TEXT, "File or URL", "The script's path or URL.").build(),
            Option.of("tables", Option.Type.TABLES, "Whole tables", "Whole tables, by their variables.").build(),
            ORDER_BY);

    /** The keys of an entry of {@code tables}. */
    public static final List<Option<?>> TABLE_OPTIONS = List.of(
            Option.of("from", Option.Type.TEXT, "Source", "Its source; by default the one of its name.").build(),
            StepOptions.TABLE_AS,
            Option.of("fields", Option.Type.LIST, "Only these fields", "The fields that the script gets.").takes("FIELD").build(),
            Option.of("bind", Option.Type.PAIRS, "Other names for fields", "Gives a field another column.").takes("COLUMN=FIELD").build());
    // spotless:on

    public static final List<Option<?>> OPTIONS =
            Stream.concat(StepOptions.ALL.stream(), OWN.stream()).toList();

    private StepSettings() {}

    /** The keys of a step outside a pipeline, which may name no file and no other input. */
    static List<String> loneKeys() {
        List<String> keys = new ArrayList<>(List.of("name", "script", ORDER_BY.key()));
        keys.addAll(Option.keys(StepOptions.ALL));
        keys.removeAll(Option.keys(
                List.of(StepOptions.PYTHON, StepOptions.LIBRARIES, StepOptions.RESOURCES, StepOptions.ERROR_OUTPUT)));
        return keys;
    }

    static void checkKeys(Setting step) {
        step.allowOnly(Option.keys(OPTIONS));
        step.entries().forEach((key, value) -> {
            if (step.get("sql").isPresent() && !List.of("sql", "name", "output").contains(key)) {
                throw value.wrong("`" + key + "` does not apply to a `sql` step");
            }
        });
    }

    /** Reads one of a step's whole tables, which is a source's name or a map of {@link #TABLE_OPTIONS}. */
    static Table table(Setting table) {
        if (!table.isMap()) {
            return Table.of(Structure.PANDAS);
        }
        table.allowOnly(Option.keys(TABLE_OPTIONS));
        Map<String, String> bind = new LinkedHashMap<>();
        table.forEach("bind", field -> bind.put(field.key(), field.text()));
        return table.blame(() -> new Table(
                table.get("as").map(value -> value.constant(Structure.class)).orElse(Structure.PANDAS),
                table.get("fields").stream()
                        .flatMap(fields -> fields.list().stream())
                        .map(Setting::text)
                        .toList(),
                bind));
    }

    /** The partition keys, and then those of {@code order_by}. */
    static List<SortKey> order(Setting step, PythonStep python) {
        List<SortKey> keys = new ArrayList<>(
                python.partitionBy().stream().map(SortKey::ascending).toList());
        step.get(ORDER_BY.key()).ifPresent(order -> {
            if (!ORDER_BY.modes().contains(python.mode())) {
                throw order.wrong("`order_by` applies to mode partition, variables only: sort in a `sql` step");
            }
            order.list().forEach(key -> keys.add(SortKey.parse(key.text())));
        });
        return keys;
    }
}

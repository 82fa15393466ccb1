package dev.pystep.pipeline;

import dev.pystep.Mode;
import dev.pystep.PythonRuntime;
import dev.pystep.io.Sources;
import dev.pystep.io.sql.Sql;
import dev.pystep.pipeline.Pipeline.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Finds the mistakes in {@code sql} steps before any script is called. It follows the fields from the inputs through
 * the steps, as far as they are declared, and has an engine bind each query to them.
 *
 * @param <T> the engine's kind of table
 */
public abstract class SqlCheck<T> {
    protected abstract Schema fieldsOf(T table, String name) throws IOException;

    protected abstract T emptyTable(Schema fields, String step);

    /**
     * Refuses a wrong query, and reads no row.
     *
     * @param tables the inputs and earlier steps, with null for one whose fields are not known
     * @return a table with the query's fields; null if they are not known
     */
    protected abstract @Nullable T bind(Sql sql, Map<String, @Nullable T> tables) throws IOException;

    /** An input that is not among the opened ones has unknown fields. */
    public final void check(Pipeline pipeline, Map<String, T> opened, PythonRuntime python) throws IOException {
        Map<String, @Nullable T> tables = new LinkedHashMap<>();
        pipeline.inputs().keySet().forEach(name -> tables.put(name, opened.get(name)));
        List<Step> steps = pipeline.steps();
        int end = steps.size();
        while (end > 0 && steps.get(end - 1).sql() == null) {
            end--;
        }
        for (Step step : steps.subList(0, end)) {
            if (step.sql() != null) {
                tables.put(step.name(), bind(step.sql(), tables));
            } else {
                tables.put(
                        step.name(),
                        python.declaredFields(Objects.requireNonNull(step.python()), inputOf(step, tables))
                                .map(fields -> emptyTable(fields, step.name()))
                                .orElse(null));
            }
        }
    }

    /** Null if the fields are not known, or if the step's sources do not give it one set of fields. */
    private @Nullable Schema inputOf(Step step, Map<String, @Nullable T> tables) throws IOException {
        boolean takesTables = Objects.requireNonNull(step.python()).mode() == Mode.TABLE;
        List<Schema> each = new ArrayList<>();
        for (String name : takesTables ? step.sources() : step.from()) {
            T table = tables.get(name);
            if (table == null) {
                return null;
            }
            each.add(fieldsOf(table, name));
        }
        long kinds = takesTables
                ? each.size()
                : each.stream().map(Sources::signature).distinct().count();
        return kinds == 1 && !each.get(0).getFields().isEmpty() ? each.get(0) : null;
    }
}

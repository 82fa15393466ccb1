package dev.pystep.pipeline;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pystep.StepStats;

/** The figures of an input or a step, as reports have them. */
public final class Figures {
    private Figures() {}

    public static ObjectNode of(InputStats stats, Secrets secrets) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("name", secrets.mask(stats.name()))
                .put("rows", stats.rows())
                .put("lines_skipped", stats.linesSkipped())
                .put("lines_malformed", stats.linesMalformed());
    }

    public static ObjectNode of(StepStats stats, Secrets secrets) {
        ObjectNode figures = JsonNodeFactory.instance
                .objectNode()
                .put("name", secrets.mask(stats.step()))
                .put("rows_in", stats.rowsIn())
                .put("rows_out", stats.rowsOut())
                .put("rows_failed", stats.rowsFailed())
                .put("workers", stats.workers())
                .put("compiled_rows", stats.compiledRows())
                .put("seconds", stats.elapsed().toMillis() / 1000.0);
        stats.notes().stream().map(secrets::mask).forEach(figures.putArray("notes")::add);
        return figures;
    }
}

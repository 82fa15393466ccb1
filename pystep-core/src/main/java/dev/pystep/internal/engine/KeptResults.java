package dev.pystep.internal.engine;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.internal.compiler.runtime.ColumnSink;
import dev.pystep.internal.compiler.runtime.Kernel;
import dev.pystep.internal.compiler.runtime.Probe;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.util.Json;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * What a compiled script gave for a batch before the types were inferred. It waits on disk as further parts of the batch's draft.
 *
 * @param sources each result's row
 * @param fields in the order of the program's outputs
 */
@SuppressWarnings("ArrayRecordComponent")
record KeptResults(int[] sources, List<Values> fields) {
    /** For a field that has only nulls, the type is the empty string and there are no parts. */
    record Values(String type, List<ByteBuffer> parts) {}

    /** No parts at all, unless the probes have kept every result. */
    static List<ByteBuffer> partsOf(Kernel kernel, List<Probe> probes) {
        List<ByteBuffer> parts = new ArrayList<>();
        if (kernel.hasKeptAll() && probes.stream().allMatch(Probe::hasKeptAll)) {
            List<Object> layout = new ArrayList<>();
            for (Probe probe : probes) {
                ColumnSink column = probe.kept();
                List<ByteBuffer> own = column == null ? List.of() : column.parts(kernel.results());
                layout.add(List.of(column == null ? "" : column.type().name(), own.size()));
                parts.addAll(own);
            }
            parts.addAll(0, List.of(Json.part(layout), Parts.of(kernel.sources(), kernel.results())));
        }
        return parts;
    }

    static KeptResults of(List<ByteBuffer> parts) {
        List<Values> fields = new ArrayList<>();
        int at = 2;
        for (JsonNode field : Json.parse(parts.get(0))) {
            List<ByteBuffer> own = parts.subList(at, at += field.get(1).asInt()).stream()
                    .map(part -> part.duplicate().order(ByteOrder.LITTLE_ENDIAN))
                    .toList();
            fields.add(new Values(field.get(0).asText(), own));
        }
        return new KeptResults(Parts.integersOf(parts.get(1)), fields);
    }
}

package dev.pystep.server;

import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.text.ValueTexts;
import dev.pystep.pipeline.Declaration;
import dev.pystep.pipeline.Secrets;
import dev.pystep.spi.columns.JavaValues;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Rows to be looked at. Each value is text, so that no client rounds it, and a null is null.
 *
 * @param total the rows that there are, of which these may be only some
 */
record Grid(List<Map<String, String>> fields, List<List<@Nullable String>> rows, long total) {
    private static final int MOST_CHARACTERS = 2_000;
    private static final int MOST_FIGURE_CHARACTERS = 2_000_000;

    static List<Map<String, String>> fieldsOf(Schema schema) {
        return Declaration.typesOf(schema).entrySet().stream()
                .map(field -> Map.of("name", field.getKey(), "type", field.getValue()))
                .toList();
    }

    /** At most so many rows, after so many. */
    static Grid of(Source source, long skipped, int most, Scratch scratch, Secrets secrets) throws IOException {
        List<List<@Nullable String>> rows = new ArrayList<>();
        try (ArrowReader reader = Sources.reader(Sources.first(source, skipped + most), scratch)) {
            VectorSchemaRoot batch = reader.getVectorSchemaRoot();
            for (long first = 0; reader.loadNextBatch(); first += batch.getRowCount()) {
                if (first + batch.getRowCount() > skipped) {
                    List<ValueType> types = batch.getSchema().getFields().stream()
                            .filter(field -> !Fields.isRowNumber(field))
                            .map(ValueType::of)
                            .toList();
                    List<List<Object>> columns = IntStream.range(0, types.size())
                            .mapToObj(at -> valuesOf(batch.getVector(at), types.get(at)))
                            .toList();
                    for (int row = (int) Math.max(0, skipped - first); row < batch.getRowCount(); row++) {
                        List<@Nullable String> cells = new ArrayList<>();
                        for (int at = 0; at < types.size(); at++) {
                            Object value = columns.get(at).get(row);
                            cells.add(value == null ? null : shortened(secrets.mask(text(value, types.get(at)))));
                        }
                        rows.add(cells);
                    }
                }
            }
            return new Grid(fieldsOf(batch.getSchema()), rows, source.rows());
        }
    }

    private static List<Object> valuesOf(FieldVector vector, ValueType type) {
        return type.kind() == Kind.OPAQUE
                ? IntStream.range(0, vector.getValueCount())
                        .mapToObj(vector::getObject)
                        .toList()
                : JavaValues.of(vector, type);
    }

    private static String text(Object value, ValueType type) {
        if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes);
        }
        if (value instanceof Double number && !Double.isFinite(number)) {
            return number.toString();
        }
        try {
            return type.kind() == Kind.OPAQUE ? value.toString() : ValueTexts.of(value, type);
        } catch (IllegalArgumentException notJson) {
            return value.toString();
        }
    }

    private static String shortened(String text) {
        int most = text.endsWith("</svg>\n") || text.endsWith("</svg>") ? MOST_FIGURE_CHARACTERS : MOST_CHARACTERS;
        return text.length() <= most
                ? text
                : String.format(
                        Locale.ROOT,
                        "%s… (%,d characters, checksum %08x)",
                        text.substring(0, text.offsetByCodePoints(0, text.codePointCount(0, most) - 1)),
                        text.length(),
                        text.hashCode());
    }
}

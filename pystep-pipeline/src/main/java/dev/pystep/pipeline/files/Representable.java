package dev.pystep.pipeline.files;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.pystep.internal.types.Kind;
import dev.pystep.internal.types.ValueType;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FloatingPointVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** What a format cannot hold exactly, and what DuckDB would therefore change in silence on the way out. */
final class Representable {
    private Representable() {}

    /** Why no value of this type can be written. */
    static Optional<String> typeProblem(ValueType type, Format format) {
        if (type.kind() == Kind.OPAQUE
                && !(type.field().getType() instanceof ArrowType.Null)
                && (format == Format.XLSX || format == Format.TABLE)) {
            return Optional.of("is of type " + type.name() + ". `drop` it, or write Parquet or Arrow");
        }
        if (type.kind() == Kind.DECIMAL && type.decimal().getPrecision() > 38) {
            return Optional.of("is a decimal of more than 38 digits. Write Arrow");
        }
        if (type.kind() == Kind.BINARY && format != Format.PARQUET && format != Format.TABLE) {
            return Optional.of("holds bytes. Encode them as text in the script, `drop` the field, or write Parquet");
        }
        List<String> names =
                type.children().stream().map(child -> child.field().getName()).toList();
        Optional<String> conflict = type.kind() == Kind.STRUCT ? Names.conflict(names) : Optional.empty();
        return conflict.map(why -> "is a struct in which " + why)
                .or(() -> type.children().stream()
                        .flatMap(child -> typeProblem(child, format).stream())
                        .findFirst());
    }

    /** Why some value of this column cannot be written as text; {@code inJson} if that text is JSON. {@code firstRow} is 0 below the top level. */
    static Optional<String> valueProblem(FieldVector vector, ValueType type, boolean inJson, long firstRow)
            throws IOException {
        boolean suspect =
                switch (type.kind()) {
                    case FLOAT, JSON -> inJson;
                    case DURATION -> type.nanos() == 1;
                    default -> false;
                };
        for (int at = 0; suspect && at < vector.getValueCount(); at++) {
            Optional<String> problem = vector.isNull(at) ? Optional.empty() : valueProblem(vector, type.kind(), at);
            if (problem.isPresent()) {
                return Optional.of((firstRow == 0 ? "" : "in row " + (firstRow + at) + " ") + problem.get());
            }
        }
        for (int i = 0; i < type.children().size(); i++) {
            Optional<String> problem = valueProblem(
                    vector.getChildrenFromFields().get(i), type.children().get(i), true, 0);
            if (problem.isPresent()) {
                return problem;
            }
        }
        return Optional.empty();
    }

    private static Optional<String> valueProblem(FieldVector vector, Kind kind, int at) throws IOException {
        if (kind == Kind.DURATION) {
            boolean fits = vector.getDataBuffer().getLong(8L * at) % 1000 == 0;
            return fits ? Optional.empty() : Optional.of("holds a duration with nanoseconds. Write Parquet");
        }
        if (kind == Kind.FLOAT) {
            double value = ((FloatingPointVector) vector).getValueAsDouble(at);
            return Double.isFinite(value)
                    ? Optional.empty()
                    : Optional.of(
                            "holds " + value + ", which JSON cannot. Make it None in the script, or write Parquet");
        }
        try (JsonParser json = JsonInput.JSON.createParser(((VariableWidthFieldVector) vector).get(at))) {
            for (JsonToken token; (token = json.nextToken()) != null; ) {
                if (token == JsonToken.VALUE_NUMBER_FLOAT && !NumberShape.survivesDouble(json.getText())) {
                    return Optional.of("holds JSON with the number " + json.getText() + ", which would lose digits."
                            + " Declare it as a decimal, or write Parquet");
                }
            }
        }
        return Optional.empty();
    }
}

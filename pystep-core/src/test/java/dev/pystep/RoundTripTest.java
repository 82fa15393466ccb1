package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.spi.types.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random values of every type come out as they went in, by each road that they can take. */
class RoundTripTest extends Rig {
    private static final int ROWS = 60;
    /** Under new names nothing is "unchanged", so each value is converted in both directions. */
    private static final String RENAME = "def process(row): return {name + '_': value for name, value in row.items()}";

    private RandomData data;
    private Schema schema;
    private List<List<Object>> columns;

    static IntStream seeds() {
        return IntStream.range(0, 6);
    }

    private void draw(int seed) {
        data = new RandomData(seed);
        List<String> types = new ArrayList<>(RandomData.SCALARS);
        IntStream.range(0, 15).forEach(i -> types.add(data.nestedType(1 + i % 3)));
        schema = schema(IntStream.range(0, types.size())
                .mapToObj(i -> "f" + i + ": " + types.get(i))
                .toArray(String[]::new));
        columns = schema.getFields().stream()
                .map(field -> data.column(ValueType.of(field), ROWS))
                .toList();
    }

    private List<List<Object>> expected() {
        try (VectorSchemaRoot batch = batch(schema, columns)) {
            return rows(batch);
        }
    }

    private List<List<Object>> run(PythonStep.Builder step) {
        step.timezone("America/Los_Angeles").workers(1 + data.below(3)).batchSize(1 + data.below(ROWS));
        return run(step, batch(schema, columns));
    }

    private PythonStep.Builder renaming() {
        PythonStep.Builder step = PythonStep.row(RENAME);
        schema.getFields().forEach(field -> step.returns(field.getName() + "_", FieldTypes.nameOf(field)));
        return step;
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void converted(int seed) {
        draw(seed);
        assertThat(run(renaming())).isEqualTo(expected());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void copiedDeeplyWithInferredTypesAndLossyViews(int seed) {
        draw(seed);
        String script = "import copy\ndef process(row): return copy.deepcopy(row)";
        assertThat(run(PythonStep.row(script).decimalsAsFloat())).isEqualTo(expected());
        assertThat(run(PythonStep.row(script).cast("*", "string"))).isEqualTo(expected());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void takenFromTheRowBefore(int seed) {
        draw(seed);
        String script = """
                before = []
                def process(row):
                    before.append(row)
                    return before[-2:-1]
                """;
        PythonStep.Builder step = PythonStep.rows(script).batchSize(1 + data.below(ROWS));
        assertThat(run(step, batch(schema, columns))).isEqualTo(expected().subList(0, ROWS - 1));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void repeatedWithoutCrossingOver(int seed) {
        draw(seed);
        List<List<Object>> twice =
                expected().stream().flatMap(row -> List.of(row, row).stream()).toList();
        assertThat(run(PythonStep.rows("def process(row):\n    yield row\n    yield row")))
                .isEqualTo(twice);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void oneRowAtATime(int seed) {
        draw(seed);
        try (RowFunction function = python.open(renaming().build(), schema)) {
            for (int at = 0; at < ROWS; at++) {
                Map<String, Object> row = new LinkedHashMap<>();
                for (Field field : schema.getFields()) {
                    row.put(field.getName(), columns.get(row.size()).get(at));
                }
                assertThat(comparable(new ArrayList<>(function.call(row).values())))
                        .isEqualTo(comparable(new ArrayList<>(row.values())));
            }
        }
    }
}

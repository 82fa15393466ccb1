package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** State that the script's source does not show: NumPy's `cumsum` writes into its fourth argument. */
class StateTest extends Rig {
    private static final Schema NUMBERS = schema("n: integer");
    private static final int ROWS = 30_000;

    /** Counts the rows from this one on, and returns the very array that it goes on to change. */
    private static PythonStep.Builder countingFrom(int first) {
        String script = """
                import numpy
                count = numpy.zeros(1, int)
                def process(row):
                    return numpy.cumsum(count + (row["n"] >= params["first"]), 0, None, count)
                """;
        return PythonStep.cell("m", script).type("list<integer>").param("first", first);
    }

    private static List<Object> counts(int first) {
        return LongStream.range(0, ROWS)
                .<Object>mapToObj(n -> List.of(Math.max(0, n - first + 1)))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10})
    void aChangeInTheFirstRowsKeepsTheRunOnOneWorker(int first) {
        try (VectorSchemaRoot rows = numbers(0, ROWS);
                StepRun run = python.start(countingFrom(first).build(), NUMBERS, allocator)) {
            run.push(rows);
            run.finish();
            List<List<Object>> results = drain(run);
            assertThat(results).extracting(row -> row.get(1)).isEqualTo(counts(first));
            assertThat(run.stats().workers()).isEqualTo(1);
            assertThat(run.stats().notes())
                    .first()
                    .asString()
                    .startsWith("one worker, since its first rows changed `count`");
        }
    }

    @Test
    void aLaterChangeFailsTheRun() {
        assertThatThrownBy(() -> run(countingFrom(ROWS - 1), numbers(0, ROWS)))
                .isInstanceOf(PystepException.class)
                .hasMessageContainingAll("`count`", "`workers: 1`");
    }

    @Test
    void oneWorkerIsRightWheneverTheChangeComes() {
        assertThat(run(countingFrom(ROWS - 9).workers(1), numbers(0, ROWS)))
                .extracting(row -> row.get(1))
                .isEqualTo(counts(ROWS - 9));
    }

    @Test
    void aChangeFailsTheShareOfASplitStep() {
        SplitStep step = python.split(countingFrom(1).build(), NUMBERS, Map.of());
        try (VectorSchemaRoot rows = numbers(0, 2);
                SplitStep.Run run = python.start(step, allocator, Map.of())) {
            run.push(rows);
            run.endShare();
            assertThatThrownBy(() -> drain(run)).hasMessageContaining("`workers: 1`");
        }
    }
}

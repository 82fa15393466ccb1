package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;

class RowFunctionTest extends Rig {
    private static final Schema INPUT = schema("n: integer", "note: string");

    private RowFunction open(String expression) {
        String script = "import os\ndef process(row) -> int: return " + expression;
        return python.open(PythonStep.cell("m", script).build(), INPUT);
    }

    @Test
    void aFailedRowLeavesTheFunctionUsable() {
        try (RowFunction function = open("6 // row['n']")) {
            assertThatThrownBy(() -> function.call(Map.of("n", 0)))
                    .hasMessageContainingAll("row 1", "ZeroDivisionError");
            assertThat(function.call(Map.of("n", 2L, "note", "x"))).isEqualTo(Map.of("n", 2L, "note", "x", "m", 3L));
        }
    }

    @Test
    void aRowThatDoesNotFitIsRefused() {
        try (RowFunction function = open("row['n']")) {
            assertThatThrownBy(() -> function.call(Map.of("n", 1.5))).hasMessageContainingAll("'n'", "1.5");
            assertThatThrownBy(() -> function.call(Map.of("n", "1"))).hasMessageContaining("integer");
            assertThatThrownBy(() -> function.call(Map.of("not", "x"))).hasMessageContaining("Did you mean 'note'");
        }
    }

    @Test
    void aDeadWorkerFailsEveryLaterCall() {
        try (RowFunction function = open("row['n'] or os._exit(5)")) {
            assertThatThrownBy(() -> function.call(Map.of("n", 0))).hasMessageContaining("exit code 5");
            assertThatThrownBy(() -> function.call(Map.of("n", 1))).hasMessageContaining("exit code 5");
        }
    }

    @Test
    void modeRowsGivesAnyNumber() {
        PythonStep step = PythonStep.rows("def process(row): return ([k] for k in range(row['n']))")
                .returns("k", "int")
                .build();
        try (RowFunction function = python.open(step, INPUT)) {
            assertThat(function.callAll(Map.of("n", 0))).isEmpty();
            assertThat(function.callAll(Map.of("n", 2))).containsExactly(Map.of("k", 0L), Map.of("k", 1L));
        }
    }

    @Test
    void fieldsMustBeDeclared() {
        assertThatThrownBy(() -> python.open(
                        PythonStep.row("def process(row): return {**row, 'y': 1}")
                                .build(),
                        INPUT))
                .hasMessageContaining("`adds`");
    }

    @Test
    void aNewWorkerTakesTheNextCallIfNoStateWasLost() {
        String script = "import math\ndef process(row): return row['n'] or sum(range(10**12))";
        PythonStep step = PythonStep.cell("m", script)
                .type("integer")
                .timeout(Duration.ofSeconds(1))
                .build();
        try (RowFunction function = python.open(step, schema("n: integer"))) {
            assertThatThrownBy(() -> function.call(Map.of("n", 0)))
                    .hasMessageContaining("row 1, script line 2: Timeout");
            assertThat(function.call(Map.of("n", 5))).containsEntry("m", 5L);
        }
    }
}

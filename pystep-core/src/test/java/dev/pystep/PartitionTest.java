package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;

/** Partitions as a host pushes them. */
class PartitionTest extends Rig {
    private static final Schema KEYS = schema("k: string");
    private static final PythonStep COUNT = PythonStep.builder(
                    Mode.PARTITION, "def process(rows): return {'n': len(rows)}")
            .as(Structure.DICTS)
            .partitionBy("k")
            .returns("k", "string")
            .returns("n", "integer")
            .build();

    private void push(StepRun run, String... keys) {
        try (VectorSchemaRoot batch = batch(KEYS, List.of(Arrays.asList(keys)))) {
            run.push(batch);
        }
    }

    @Test
    void aFlushGivesThePartitionsThatHaveEnded() {
        try (StepRun run = python.start(COUNT, KEYS, allocator)) {
            push(run, null, "a", "a");
            run.flush();
            assertThat(drain(run)).containsExactly(Arrays.asList(null, 1L));
            push(run, "a", "é");
            run.finish();
            assertThat(drain(run)).containsExactly(List.of("a", 3L), List.of("é", 1L));
        }
    }

    @Test
    void aKeyOutOfOrderIsNeverASecondPartition() {
        try (StepRun run = python.start(COUNT, KEYS, allocator)) {
            push(run, "a", "b");
            assertThatThrownBy(() -> push(run, "a")).hasMessageContainingAll("row 3", "sort its input by [k]");
        }
    }

    @Test
    void oneRowNowIsAPartitionOfItsOwn() {
        try (RowFunction function = python.open(COUNT, KEYS)) {
            assertThat(function.call(Map.of("k", "a"))).isEqualTo(Map.of("k", "a", "n", 1L));
        }
    }
}

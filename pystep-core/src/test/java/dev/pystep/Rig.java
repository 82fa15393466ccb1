package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.spi.columns.JavaValues;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.ValueType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.Text;
import org.junit.jupiter.api.AfterEach;

/** A real runtime for each test. A leaked buffer or process fails the test. */
abstract class Rig {
    final List<String> printed = new CopyOnWriteArrayList<>();
    final BufferAllocator allocator = new RootAllocator();
    final PythonRuntime python = PythonRuntime.start(new StepListener() {
        @Override
        public void log(String step, String line) {
            printed.add(line);
        }
    });

    @AfterEach
    void nothingIsLeft() {
        assertThat(ProcessHandle.current().children()).isEmpty();
        python.close();
        allocator.close();
    }

    /** From "name: type" for each field. */
    static Schema schema(String... fields) {
        return new Schema(Arrays.stream(fields)
                .map(field -> field.split(": ", 2))
                .map(parts -> FieldTypes.field(parts[0], parts[1]))
                .toList());
    }

    VectorSchemaRoot batch(Schema schema, List<? extends List<?>> columns) {
        int rows = columns.get(0).size();
        return Vectors.build(schema, rows, allocator, (i, target) -> {
            ValueType type = ValueType.of(schema.getFields().get(i));
            JavaValues.fill(new ArrayList<>(columns.get(i)), type, target);
        });
    }

    /** The field {@code n}, counting from the first to before the last. */
    VectorSchemaRoot numbers(int from, int to) {
        return batch(
                schema("n: integer"), List.of(IntStream.range(from, to).boxed().toList()));
    }

    /** Pushes the batch, and gives the output's rows. */
    List<List<Object>> run(PythonStep.Builder step, VectorSchemaRoot batch) {
        try (batch;
                StepRun run = python.start(step.build(), batch.getSchema(), allocator)) {
            run.push(batch);
            run.finish();
            return drain(run);
        }
    }

    static List<List<Object>> drain(StepRun run) {
        List<List<Object>> rows = new ArrayList<>();
        for (VectorSchemaRoot batch; (batch = run.poll()) != null; batch.close()) {
            rows.addAll(rows(batch));
        }
        return rows;
    }

    /** As Arrow itself reads them. */
    static List<List<Object>> rows(VectorSchemaRoot batch) {
        return IntStream.range(0, batch.getRowCount())
                .mapToObj(row -> batch.getFieldVectors().stream()
                        .map((FieldVector vector) -> comparable(vector.getObject(row)))
                        .toList())
                .toList();
    }

    /** Bytes and Arrow's text in a form that has a useful equals. */
    static Object comparable(Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(Rig::comparable).toList();
        }
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> Arrays.asList(comparable(entry.getKey()), comparable(entry.getValue())))
                    .toList();
        }
        if (value instanceof Text text) {
            return text.toString();
        }
        return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
    }
}

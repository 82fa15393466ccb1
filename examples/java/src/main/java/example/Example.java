package example;

import dev.pystep.FieldTypes;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.RowFunction;
import dev.pystep.StepRun;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.Schema;

/** The three ways to run a step. Each prints the same price. */
public final class Example {
    private Example() {}

    public static void main(String[] arguments) throws IOException {
        PythonStep step = PythonStep.cell("gross", "def process(row): return row['price'] * params['factor']")
                .type("decimal(9,2)")
                .param("factor", 1.2)
                .build();
        Schema schema = new Schema(List.of(FieldTypes.field("price", "double")));

        try (BufferAllocator allocator = new RootAllocator();
                PythonRuntime python = PythonRuntime.start()) {
            try (ArrowReader in = prices(schema, allocator);
                    ArrowReader out = python.apply(step, in)) {
                while (out.loadNextBatch()) {
                    print(out.getVectorSchemaRoot());
                }
            }

            try (VectorSchemaRoot batch = onePrice(schema, allocator);
                    StepRun run = python.start(step, schema, allocator)) {
                run.push(batch);
                drain(run);
                run.finish();
                drain(run);
            }

            try (RowFunction function = python.open(step, schema)) {
                System.out.println(function.call(Map.of("price", 2.5)).get("gross"));
            }
        }
    }

    private static void drain(StepRun run) {
        for (VectorSchemaRoot results; (results = run.poll()) != null; ) {
            print(results);
            results.close();
        }
    }

    private static void print(VectorSchemaRoot results) {
        for (int row = 0; row < results.getRowCount(); row++) {
            System.out.println(results.getVector("gross").getObject(row));
        }
    }

    private static VectorSchemaRoot onePrice(Schema schema, BufferAllocator allocator) {
        VectorSchemaRoot batch = VectorSchemaRoot.create(schema, allocator);
        ((Float8Vector) batch.getVector("price")).setSafe(0, 2.5);
        batch.setRowCount(1);
        return batch;
    }

    private static ArrowReader prices(Schema schema, BufferAllocator allocator) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (VectorSchemaRoot batch = onePrice(schema, allocator);
                ArrowStreamWriter writer = new ArrowStreamWriter(batch, null, bytes)) {
            writer.writeBatch();
        }
        return new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), allocator);
    }
}

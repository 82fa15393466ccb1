package dev.pystep.benchmarks;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.StepListener;
import dev.pystep.StepRun;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowFileWriter;

/**
 * {@code FORM SCRIPT INPUT OUTPUT}: prints the seconds that a step takes from batches in memory to batches in memory,
 * the start of its workers included. A first, untimed run warms the JVM up. The form lists any of {@code guarded}, {@code cpython} and {@code java}.
 */
public final class InMemory {
    private InMemory() {}

    public static void main(String[] arguments) throws IOException {
        String script = Files.readString(Path.of(arguments[1]));
        Set<String> form = Set.of(arguments[0].split(",", -1));
        boolean isNet = !arguments[1].endsWith("clean.py");
        PythonStep.Builder builder = isNet
                ? PythonStep.cell("net", script).type("double")
                : PythonStep.row(script).adds("domain", "string").adds("tier", "string");
        PythonStep step = (form.contains("guarded") ? builder.errorOutput().timeout(Duration.ofSeconds(5)) : builder)
                .compile(!form.contains("cpython"))
                .build();
        StepListener listener = new StepListener() {
            @Override
            public void failed(String name, VectorSchemaRoot rows) {}
        };
        try (BufferAllocator allocator = new RootAllocator();
                PythonRuntime python = PythonRuntime.start(listener)) {
            UnaryOperator<List<VectorSchemaRoot>> work = form.contains("java")
                    ? input -> input.stream()
                            .map(batch -> isNet ? Loops.net(batch, allocator) : Loops.clean(batch, allocator))
                            .toList()
                    : input -> run(python, step, input, allocator);
            work.apply(load(Path.of(arguments[2]), allocator)).forEach(VectorSchemaRoot::close);
            List<VectorSchemaRoot> input = load(Path.of(arguments[2]), allocator);
            long start = System.nanoTime();
            List<VectorSchemaRoot> results = work.apply(input);
            System.out.println((System.nanoTime() - start) / 1e9);
            save(results, Path.of(arguments[3]), allocator);
        }
    }

    private static List<VectorSchemaRoot> run(
            PythonRuntime python, PythonStep step, List<VectorSchemaRoot> input, BufferAllocator allocator) {
        List<VectorSchemaRoot> results = new ArrayList<>();
        try (StepRun run = python.start(step, input.get(0).getSchema(), allocator)) {
            for (VectorSchemaRoot batch : input) {
                run.push(batch);
                drain(run, results);
            }
            run.finish();
            drain(run, results);
        }
        return results;
    }

    private static void drain(StepRun run, List<VectorSchemaRoot> results) {
        for (VectorSchemaRoot batch; (batch = run.poll()) != null; ) {
            results.add(batch);
        }
    }

    private static List<VectorSchemaRoot> load(Path file, BufferAllocator allocator) throws IOException {
        List<VectorSchemaRoot> batches = new ArrayList<>();
        try (ArrowFileReader reader = new ArrowFileReader(FileChannel.open(file), allocator)) {
            while (reader.loadNextBatch()) {
                VectorSchemaRoot batch =
                        VectorSchemaRoot.create(reader.getVectorSchemaRoot().getSchema(), allocator);
                Vectors.share(reader.getVectorSchemaRoot(), batch);
                batches.add(batch);
            }
        }
        return batches;
    }

    private static void save(List<VectorSchemaRoot> batches, Path file, BufferAllocator allocator) throws IOException {
        try (VectorSchemaRoot root = VectorSchemaRoot.create(batches.get(0).getSchema(), allocator);
                ArrowFileWriter writer =
                        new ArrowFileWriter(root, null, FileChannel.open(file, CREATE, TRUNCATE_EXISTING, WRITE))) {
            for (VectorSchemaRoot batch : batches) {
                try (batch) {
                    Vectors.share(batch, root);
                    writer.writeBatch();
                }
            }
        }
    }
}

package dev.pystep.io.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.FieldTypes;
import dev.pystep.io.Projection;
import dev.pystep.io.Rows;
import dev.pystep.io.Scan;
import dev.pystep.io.Sink;
import dev.pystep.io.Source;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.util.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Runs pyarrow as the judge of what is read and written, and moves tables to and from it as Arrow streams. */
abstract class ParquetTestBase {
    private static Process oracle;
    private static BufferedReader answers;

    @TempDir
    Path folder;

    final BufferAllocator allocator = new RootAllocator();

    @BeforeAll
    static void startOracle() throws IOException {
        try (InputStream script = ParquetTestBase.class.getResourceAsStream("oracle.py")) {
            String python = Objects.requireNonNullElse(System.getenv("PYSTEP_PYTHON"), "python3");
            oracle = new ProcessBuilder(python, "-c", new String(script.readAllBytes(), UTF_8))
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        }
        answers = oracle.inputReader(UTF_8);
    }

    @AfterAll
    static void stopOracle() {
        oracle.destroy();
    }

    /** Closing the allocator fails if a test has leaked a buffer. */
    @AfterEach
    void closeAllocator() {
        allocator.close();
    }

    /** Runs Python in the test's folder. Its variables last until the end of the test class. */
    void python(String code) throws IOException {
        Writer requests = oracle.outputWriter(UTF_8);
        requests.write(Json.text(List.of(folder.toString(), code)) + "\n");
        requests.flush();
        assertThat(Json.parse(answers.readLine()).asText()).isEmpty();
    }

    ParquetSource open(String... names) {
        return ParquetSource.open(
                names[0], Stream.of(names).map(folder::resolve).toList());
    }

    /** Reads all fields into {@code read.arrows}, and returns the size of the largest batch. */
    long read(Source source) throws IOException {
        long largest = 0;
        try (Scan scan = new Scan(source, Projection.all(source), allocator);
                VectorSchemaRoot root = VectorSchemaRoot.create(source.schema(), allocator);
                ArrowStreamWriter writer =
                        new ArrowStreamWriter(root, null, Files.newOutputStream(folder.resolve("read.arrows")))) {
            writer.start();
            for (VectorSchemaRoot batch; (batch = scan.next()) != null; batch.close()) {
                largest = Math.max(largest, Vectors.bytesOf(batch));
                Vectors.share(batch, root);
                writer.writeBatch();
            }
        }
        return largest;
    }

    ParquetSink sink(Rows rows, String compression) {
        return new ParquetSink(rows, folder.resolve("out.parquet"), compression);
    }

    /** Writes {@code in.arrows} to {@code out.parquet}. */
    void write(Function<Schema, Rows> rows, String compression, Set<String> unchanged) throws IOException {
        try (ArrowStreamReader reader =
                        new ArrowStreamReader(Files.newInputStream(folder.resolve("in.arrows")), allocator);
                Sink sink = sink(rows.apply(reader.getVectorSchemaRoot().getSchema()), compression)) {
            while (reader.loadNextBatch()) {
                sink.write(Vectors.shared(reader.getVectorSchemaRoot(), allocator));
            }
            sink.finish(unchanged);
        }
    }

    void write(String compression) throws IOException {
        write(schema -> Rows.of("out.parquet", schema), compression, Set.of());
    }

    static Set<String> names(Source source) {
        return source.schema().getFields().stream().map(Field::getName).collect(Collectors.toSet());
    }

    /**
     * Writes these rows of the source to {@code out.parquet} by their lineage, with a last field {@code row} that has their numbers. The
     * numbers also go to {@code rows.json}.
     */
    void select(ParquetSource source, long[] rows, int batchRows, String compression) throws IOException {
        Files.writeString(folder.resolve("rows.json"), Arrays.toString(rows));
        List<Field> fields = new ArrayList<>(source.schema().getFields());
        fields.add(FieldTypes.field("row", "integer"));
        Rows described = new Rows("out.parquet", new Schema(fields), List.of(source), names(source), true);
        try (Sink sink = sink(described, compression)) {
            for (int from = 0; from < rows.length; from += batchRows) {
                long[] numbers = Arrays.copyOfRange(rows, from, Math.min(rows.length, from + batchRows));
                List<FieldVector> vectors = new ArrayList<>();
                for (Field field : source.schema().getFields()) {
                    vectors.add(new NullVector(field.getName(), numbers.length));
                }
                vectors.add(vector(numbers));
                vectors.add(vector(numbers));
                sink.write(new VectorSchemaRoot(vectors));
            }
            sink.finish(names(source));
        }
    }

    void copy(ParquetSource source, String compression) throws IOException {
        select(source, LongStream.range(0, source.rows()).toArray(), 5000, compression);
    }

    private BigIntVector vector(long[] numbers) {
        BigIntVector vector = new BigIntVector("row", allocator);
        vector.allocateNew(numbers.length);
        for (int i = 0; i < numbers.length; i++) {
            vector.set(i, numbers[i]);
        }
        vector.setValueCount(numbers.length);
        return vector;
    }
}

package dev.pystep.spark;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The library on local[2]. tests/test_spark.py compares pipelines with the local engine, and has separate executors. */
class SparkStepsTest {
    private static final String NOTING = """
        import os, time
        def note(text):
            with open(params["log"], "a") as file:
                file.write(f"{text}\\n")
        """;
    private static SparkSession spark;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        spark = SparkSession.builder()
                .master("local[2,2]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.sql.shuffle.partitions", 5)
                .config("spark.sql.adaptive.enabled", false)
                .config("spark.sql.session.timeZone", "Asia/Tokyo")
                .getOrCreate();
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static Dataset<Row> numbers(int rows, int tasks) {
        return spark.range(0, rows, 1, tasks).toDF("n");
    }

    private PythonStep.Builder noting(String script) {
        return PythonStep.cell("y", NOTING + script)
                .type("integer")
                .workers(2)
                .param("log", folder.resolve("log").toString());
    }

    private List<String> noted() throws IOException {
        return Files.exists(folder.resolve("log")) ? Files.readAllLines(folder.resolve("log")) : List.of();
    }

    private static List<Long> longs(Dataset<Row> rows, String field) {
        return rows.select(field).as(Encoders.LONG()).collectAsList();
    }

    @Test
    void everyTypeComesBackAsItWentIn() {
        Dataset<Row> all = spark.sql("""
            select true b, 1Y i8, 2S i16, 3 i32, 9223372036854775807L i64, 0.1F f, double('nan') nan, -0.0D zero, null nothing,
              12345678901234567890.123456789012345678BD d, 'Zoë 😀' s, x'00ff' bytes, date'1500-03-01' day,
              timestamp'2024-03-31 01:30:00.000001Z' instant, timestamp_ntz'2024-03-31 02:30:00.999999' wall,
              interval '-1 02:03:04.000005' day to second span, array(array(1, null), null) list,
              map('k', named_struct('x', 1.50BD, 'y', cast(null as string))) dict""");
        Dataset<Row> input = all.union(all.selectExpr(Stream.of(all.schema().fields())
                .map(field -> "cast(null as " + field.dataType().sql() + ")")
                .toArray(String[]::new)));
        String script = "import copy\ndef process(row): return {**copy.deepcopy(row), 'seen': str(row['instant'])}";
        try (SparkResult result = SparkSteps.apply(
                input, PythonStep.row(script).adds("seen", "string").workers(2).build())) {
            assertThat(result.output().drop("seen").schema())
                    .isEqualTo(input.schema().asNullable());
            assertThat(result.output().drop("seen").collectAsList()).isEqualTo(input.collectAsList());
            assertThat(result.output().head().<String>getAs("seen")).isEqualTo("2024-03-31 01:30:00.000001+00:00");
        }
    }

    @Test
    void largeFieldsThatAStepLeavesAloneStayWithTheirRows() {
        Dataset<Row> input =
                numbers(100, 1).selectExpr("repeat(string(n), 500000) as `a.b`", "n", "n as gone", "-n as last");
        PythonStep step = PythonStep.row(
                        "def process(row):\n  row['n'] = str(row['n'])\n  row['new'] = 1\n  return row")
                .adds("n", "string")
                .adds("new", "integer")
                .drop("gone")
                .build();
        try (SparkResult result = SparkSteps.apply(input, step)) {
            assertThat(result.output().columns()).containsExactly("a.b", "n", "last", "new");
            assertThat(result.output()
                            .where("`a.b` = repeat(n, 500000) and int(n) = -last")
                            .count())
                    .isEqualTo(100);
            assertThat(result.failed().columns()).startsWith(input.columns());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void unreadFieldsFollowTheirRowsThroughFiltersRepeatsAndFailures(boolean inColumn) {
        Dataset<Row> input = numbers(30_000, 3).selectExpr("array(string(n)) as text", "n", "-n as gone");
        String script =
                "def process(row):\n  for i in range(row['n'] % 3):\n    yield {**row, 'y': 100 // (row['n'] % 1000)}";
        PythonStep.Builder step = PythonStep.rows(script).adds("y", "integer").drop("gone");
        List<Long> failing = LongStream.range(0, 30_000)
                .filter(n -> n % 1000 == 0 && n % 3 > 0)
                .boxed()
                .toList();
        List<Long> expected = LongStream.range(0, 30_000)
                .flatMap(n -> LongStream.range(0, failing.contains(n) ? (inColumn ? 1 : 0) : n % 3)
                        .map(i -> n))
                .boxed()
                .toList();
        try (SparkResult result =
                SparkSteps.apply(input, (inColumn ? step.errorColumn("why") : step.errorOutput()).build())) {
            assertThat(result.output().drop("why").columns()).containsExactly("text", "n", "y");
            assertThat(longs(result.output().where("bigint(text[0]) = n"), "n")).isEqualTo(expected);
            assertThat(result.failed().columns())
                    .containsExactly("text", "n", "gone", "error_row", "error_type", "error_message", "error_line");
            assertThat(longs(result.failed().where("bigint(text[0]) = n and gone = -n"), "n"))
                    .isEqualTo(inColumn ? List.of() : failing);
        }
    }

    /** Together the rows are larger than the heap. */
    @Test
    void aFilterThatDropsEveryRowKeepsNoneOfThem() {
        int rows = (int) (Runtime.getRuntime().maxMemory() >> 20) + 1;
        Dataset<Row> input = numbers(rows, 1).selectExpr("n", "repeat(rpad(string(n), 1024, 'x'), 1024) as megabyte");
        PythonStep step = PythonStep.rows("def process(row):\n  if row['n'] < 0: yield row")
                .adds("n", "integer")
                .build();
        try (SparkResult result = SparkSteps.apply(input, step)) {
            assertThat(result.output().count()).isZero();
            assertThat(result.stats().rowsIn()).isEqualTo(rows);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"parse_json('1')", "interval 1 month", "array('a' collate utf8_lcase)", "make_interval(1, 1, 1)"
            })
    void otherTypesAreRefusedByName(String value) {
        PythonStep step = PythonStep.cell("y", "def process(row): return 1")
                .type("integer")
                .build();
        assertThatThrownBy(() -> SparkSteps.apply(spark.sql("select " + value + " odd"), step))
                .hasMessageContaining("'odd' of Spark's type");
    }

    @Test
    void aStepThatCannotWorkIsRefusedOnTheDriver() {
        Map.of(
                        PythonStep.cell("y", "def process(row): return 1"), "set `type`",
                        PythonStep.cell("y", "def process(row): return 1").type("list<timestamp_ns>"),
                                "list<timestamp_ns>, which Spark cannot",
                        PythonStep.cell("y", "seen = []\ndef process(row): seen.append(1)")
                                        .type("integer"),
                                "`workers: 1`")
                .forEach((step, remedy) -> assertThatThrownBy(() -> SparkSteps.apply(numbers(1, 1), step.build()))
                        .isInstanceOf(PystepException.class)
                        .hasMessageContaining(remedy));
    }

    @Test
    void workersServeOneTaskAfterAnotherAndThenShutDown() throws IOException {
        String script =
                "def init(): note('init')\ndef shutdown(): note('shutdown')\ndef process(row): return os.getpid()";
        Set<Long> workers;
        try (SparkResult result =
                SparkSteps.apply(numbers(100, 20), noting(script).build())) {
            workers = new HashSet<>(longs(result.output(), "y"));
            assertThat(result.stats().rowsIn()).isEqualTo(100);
        }
        assertThat(workers)
                .hasSizeBetween(1, 2)
                .noneMatch(id -> ProcessHandle.of(id).isPresent());
        assertThat(noted()).filteredOn("init"::equals).hasSameSizeAs(workers);
        assertThat(noted()).filteredOn("shutdown"::equals).hasSameSizeAs(workers);
    }

    @Test
    void aStepWithStateStartsAfreshForEachAction() {
        String script = "total = 0\ndef process(row):\n  global total\n  total += row['n']\n  return total";
        try (SparkResult result = SparkSteps.apply(
                numbers(5, 3),
                PythonStep.cell("y", script).type("integer").workers(1).build())) {
            assertThat(longs(result.output(), "y")).containsExactly(0L, 1L, 3L, 6L, 10L);
            assertThat(longs(result.output(), "y")).containsExactly(0L, 1L, 3L, 6L, 10L);
        }
    }

    @Test
    void aWorkerTakesPartitionsInAnyOrderOfTasks() {
        PythonStep step = PythonStep.builder(
                        Mode.PARTITION, "def process(rows): return {'y': rows[0]['n'] * 100 + len(rows)}")
                .as(Structure.DICTS)
                .partitionBy("k")
                .returns("y", "integer")
                .build();
        try (SparkResult result =
                SparkSteps.apply(numbers(60, 4).withColumn("k", col("n").mod(20)), step, Map.of(), col("n").desc())) {
            assertThat(longs(result.output(), "y"))
                    .containsExactlyInAnyOrderElementsOf(
                            LongStream.range(40, 60).mapToObj(n -> n * 100 + 3).toList());
        }
    }

    @Test
    void aFailedRowReachesTheDriverInShort() {
        PythonStep step = PythonStep.cell("y", "def process(row):\n  return 1 // row['n']")
                .type("integer")
                .build();
        assertThatThrownBy(
                        () -> write(numbers(3, 1), step, folder.resolve("out").toString()))
                .hasMessageStartingWith("Step 'python', script line 2: ZeroDivisionError")
                .hasCauseInstanceOf(PystepException.class);
    }

    /** As the manual has it. */
    private static void write(Dataset<Row> orders, PythonStep step, String target) {
        try (SparkResult result = SparkSteps.apply(orders, step)) {
            result.output().write().parquet(target);
        }
    }

    @Test
    void failedRowsAreCountedOverAllTasks() {
        PythonStep.Builder step = PythonStep.cell("y", "def process(row): return 1 // (row['n'] // 10)")
                .type("integer")
                .errorOutput();
        try (SparkResult result = SparkSteps.apply(numbers(40, 8), step.build())) {
            assertThat(longs(result.failed(), "n")).hasSize(10);
            assertThat(longs(result.failed(), "error_row")).containsOnlyNulls();
        }
        assertThatThrownBy(() -> SparkSteps.apply(numbers(10, 2), step.build()))
                .hasMessageContaining("every row failed");
        assertThatThrownBy(
                        () -> SparkSteps.apply(numbers(40, 8), step.maxErrors(9).build()))
                .hasMessageContaining("10 rows failed, and `max_errors` is 9");
    }

    @Test
    void aRetriedTaskDoublesNoRow() throws IOException {
        String script =
                "def process(row):\n  if row['n'] == 19_000 and not os.path.exists(params['log']):\n    note('died')\n    os._exit(9)\n  return 1";
        try (SparkResult result =
                SparkSteps.apply(numbers(20_000, 1), noting(script).build())) {
            result.output().write().parquet(folder.resolve("out").toString());
            assertThat(result.stats().rowsOut()).isEqualTo(20_000);
        }
        assertThat(noted()).containsExactly("died");
        assertThat(longs(spark.read().parquet(folder.resolve("out").toString()), "n"))
                .isEqualTo(longs(numbers(20_000, 1), "n"));
    }

    @Test
    void lostRowsThatFailOtherwiseTheSecondTimeAreNotRead() throws IOException {
        Files.writeString(folder.resolve("log"), "1");
        String script = "def process(row): return 1 // (row['n'] - int(open(params['log']).read()))";
        try (SparkResult result =
                SparkSteps.apply(numbers(4, 1), noting(script).errorOutput().build())) {
            JavaSparkContext.fromSparkContext(spark.sparkContext())
                    .getPersistentRDDs()
                    .values()
                    .forEach(kept -> kept.unpersist(true));
            assertThat(longs(result.output(), "n")).containsExactly(0L, 2L, 3L);
            Files.writeString(folder.resolve("log"), "2");
            assertThatThrownBy(() -> longs(result.failed(), "n")).hasMessageContaining("other rows failed");
        }
    }

    @Test
    void aCancelledTaskEndsItsWorker() throws Exception {
        try (SparkResult result = SparkSteps.apply(
                numbers(1, 1),
                noting("def process(row):\n  note(os.getpid())\n  time.sleep(600)")
                        .build())) {
            CompletableFuture<Long> job = CompletableFuture.supplyAsync(result.output()::count);
            while (noted().isEmpty()) {
                Thread.sleep(50);
            }
            ProcessHandle worker =
                    ProcessHandle.of(Long.parseLong(noted().get(0))).orElseThrow();
            spark.sparkContext().cancelAllJobs();
            assertThat(worker.onExit()).succeedsWithin(60, TimeUnit.SECONDS);
            assertThat(job).failsWithin(60, TimeUnit.SECONDS);
        }
    }
}

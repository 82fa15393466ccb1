package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.pystep.PystepException.Code;
import dev.pystep.spi.util.TempFolder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Push, poll and flush; order; and how a run ends. */
class StepRunTest extends Rig {
    private static final Schema NUMBERS = schema("n: integer");

    private static PythonStep.Builder cell(String script) {
        return PythonStep.cell("m", script).type("integer");
    }

    private StepRun started(PythonStep.Builder step, int rows) {
        StepRun run = python.start(step.build(), NUMBERS, allocator);
        try (VectorSchemaRoot batch = numbers(0, rows)) {
            run.push(batch);
        }
        return run;
    }

    private PystepException failure(PythonStep.Builder step, int rows) {
        return catchThrowableOfType(PystepException.class, () -> run(step, numbers(0, rows)));
    }

    @Test
    void orderHoldsThoughLaterBatchesFinishFirst() {
        String script =
                "import time\ndef process(row):\n    time.sleep(row['n'] % 500 == 0 and 0.02)\n    return -row['n']";
        assertThat(run(cell(script).workers(3).batchSize(97), numbers(0, 5000)))
                .isEqualTo(LongStream.range(0, 5000)
                        .mapToObj(n -> List.<Object>of(n, -n))
                        .toList());
    }

    @Test
    void aFlushGivesAllResultsSoFarAndTheHostMayRefillItsBatch() {
        try (StepRun run = python.start(
                        cell("def process(row): return row['n'] * 2").build(), NUMBERS, allocator);
                VectorSchemaRoot batch = VectorSchemaRoot.create(NUMBERS, allocator)) {
            for (long n = 1; n <= 4; n++) {
                ((BigIntVector) batch.getVector(0)).setSafe(0, n);
                batch.setRowCount(1);
                run.push(batch);
                if (n % 2 == 0) {
                    run.flush();
                    assertThat(drain(run)).containsExactly(List.of(n - 1, 2 * n - 2), List.of(n, 2 * n));
                }
            }
        }
    }

    @Test
    void inferredFieldsAreKnownOnlyAtTheEnd() {
        try (StepRun run = started(PythonStep.cell("m", "def process(row): return row['n'] or 0.5"), 2)) {
            run.flush();
            assertThat(run.poll()).isNull();
            assertThat(run.schema()).isNull();
            run.finish();
            assertThat(drain(run)).containsExactly(List.of(0L, 0.5), List.of(1L, 1.0));
            assertThat(run.schema()).isEqualTo(schema("n: integer", "m: double"));
        }
    }

    @Test
    void manyResultsOfFewRowsArriveWholeAndInOrder() {
        String script = "def process(row): return [{'n': row['n'], 'k': k} for k in range(row['n'] // 300 * 9000)]";
        List<List<Object>> rows = run(PythonStep.rows(script), numbers(0, 310));
        assertThat(rows).hasSize(90_000);
        assertThat(rows.get(45_001)).containsExactly(305L, 1L);
    }

    @Test
    void aFewSlowRowsSpreadOverTheWorkers() {
        // No row ends until all four have begun.
        String script = """
                import os, time
                def process(row):
                    os.mkdir(f"{params['folder']}/{row['n']}")
                    while sum(map(str.isdigit, os.listdir(params['folder']))) < 4:
                        time.sleep(0.01)
                    return os.getpid()
                """;
        try (TempFolder folder = TempFolder.create()) {
            PythonStep.Builder step =
                    cell(script).workers(4).param("folder", folder.path().toString());
            assertThat(run(step, numbers(0, 4))).extracting(row -> row.get(1)).doesNotHaveDuplicates();
        }
    }

    @Test
    void autoUsesEveryCoreUnlessTheScriptHasState() {
        try (StepRun free = started(cell("def process(row): return 1"), 100_000);
                StepRun bound = started(cell("seen = set()\ndef process(row): seen.add(1)"), 100_000)) {
            for (StepRun run : List.of(free, bound)) {
                run.finish();
                assertThat(drain(run)).hasSize(100_000);
            }
            assertThat(free.stats().workers()).isEqualTo(Runtime.getRuntime().availableProcessors());
            assertThat(bound.stats().workers()).isOne();
            assertThat(bound.stats().notes()).first().asString().contains("line 2", "`seen`");
        }
    }

    @Test
    void theFirstFailedRowInInputOrderIsReported() {
        String script = """
                import time
                def process(row):
                    if row['n'] == 700:
                        time.sleep(0.3)
                        return 'late'
                    return 1 // (row['n'] < 705)
                """;
        ScriptFailure failure =
                failure(cell(script).workers(3).batchSize(10), 2000).failure().orElseThrow();
        assertThat(failure).extracting(ScriptFailure::row, ScriptFailure::type).containsExactly(701L, "BadResult");
    }

    @Test
    void noRowIsCalledAfterOneHasFailedAndShutdownStillRuns() {
        String script = """
                def init(): print('init')
                def process(row):
                    print(row['n'])
                    return 1 // (row['n'] - 1)
                def shutdown(): print('shutdown')
                """;
        assertThat(failure(cell(script).workers(1), 50).code()).isEqualTo(Code.SCRIPT);
        assertThat(printed).containsExactly("init", "0", "1", "shutdown");
    }

    @ParameterizedTest
    @CsvSource({
        "ctypes.string_at(0), SIGSEGV, 4",
        "os.abort(), SIGABRT, 4",
        "os._exit(0), exit code 0, 4",
        "'os.kill(os.getpid(), 15)', SIGTERM, 4",
        "'os.kill(os.getpid(), 9)', SIGKILL, 0",
        "os.fork() and os._exit(3) or time.sleep(600), exit code 3, 4"
    })
    void aDeadWorkerIsAnErrorWithItsRow(String death, String how, int line) {
        String script = "import ctypes, os, time\ndef process(row):\n    if row['n'] == 4321:\n        " + death;
        ScriptFailure failure =
                failure(cell(script).workers(2), 10_000).failure().orElseThrow();
        assertThat(failure)
                .extracting(ScriptFailure::type, ScriptFailure::row, ScriptFailure::line)
                .containsExactly("WorkerDied", 4322L, line);
        assertThat(failure.message()).contains(how);
    }

    @Test
    void aWorkerThatDiesWhileLoadingIsAnError() {
        assertThat(failure(cell("import os\nos._exit(7)\ndef process(row): pass"), 1))
                .hasMessageContaining("exit code 7");
    }

    @Test
    void anotherThreadCanCancelACallThatIsStuckInC() {
        String script = "import itertools\ndef process(row):\n    print('stuck')\n    return sum(itertools.count())";
        try (StepRun run = started(cell(script), 1)) {
            CompletableFuture<Void> canceller = CompletableFuture.runAsync(() -> {
                while (printed.isEmpty()) {
                    LockSupport.parkNanos(1_000_000);
                }
                run.cancel();
            });
            run.finish();
            assertThat(catchThrowableOfType(PystepException.class, run::poll).code())
                    .isEqualTo(Code.CANCELLED);
            canceller.join();
        }
    }

    @Test
    void closingEarlyFreesEverything() {
        try (StepRun run = started(cell("def process(row): return 1"), 100_000)) {
            run.flush();
            run.poll().close();
        }
        assertThat(allocator.getAllocatedMemory()).isZero();
    }

    @Test
    void aScriptsChildrenEndWithTheRun() {
        String script =
                "import subprocess\ndef process(row): return subprocess.Popen(['sleep', '600'], start_new_session=True, env={}).pid";
        long pid = (Long) run(cell(script), numbers(0, 1)).get(0).get(1);
        assertThat(ProcessHandle.of(pid)).isEmpty();
    }

    @Test
    void oneSlowRowDoesNotHoldUpTheOthers() {
        // The first row ends only when the last has begun.
        String script = """
    import os, time
    def process(row):
        if row['n'] == 99:
            os.mkdir(params['last'])
        while row['n'] == 0 and not os.path.exists(params['last']):
            time.sleep(0.01)
        return 1
    """;
        try (TempFolder folder = TempFolder.create()) {
            PythonStep.Builder step = cell(script).workers(2).batchSize(1).param("last", folder.path() + "/last");
            assertThat(run(step, numbers(0, 100))).hasSize(100);
        }
    }

    @Test
    void anErrorOutputNeedsAListenerThatTakesItsRows() {
        assertThat(failure(cell("def process(row): return 1").errorOutput(), 1))
                .hasMessageContaining("StepListener.failed");
    }

    @Test
    void timeSpentWaitingForTheHostIsNoPartOfACall() throws InterruptedException {
        String script = "def process(row):\n    for k in range(100_000):\n        yield {'k': k}";
        try (StepRun run =
                started(PythonStep.rows(script).returns("k", "integer").timeout(Duration.ofSeconds(2)), 1)) {
            Thread.sleep(3000);
            run.finish();
            assertThat(drain(run)).hasSize(100_000);
        }
    }

    @Test
    void aBatchWithOtherFieldsIsRefused() {
        try (StepRun run = started(cell("def process(row): return 1"), 1);
                VectorSchemaRoot other = batch(schema("n: double"), List.of(List.of(1.0)))) {
            assertThatThrownBy(() -> run.push(other)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void untouchedFieldsAreThoseThatAHostMayKeepBack() {
        Schema input = schema("a: integer", "b: integer", "c: integer", "d: integer");
        PythonStep narrow = PythonStep.row("def process(row): return {**row, 'b': row['a']}")
                .drop("c")
                .build();
        PythonStep wide = PythonStep.row("def process(row): return dict(row)").build();
        assertThat(python.untouchedFields(narrow, input)).containsExactly("d");
        assertThat(python.untouchedFields(wide, input)).isEmpty();
        python.close();
    }
}

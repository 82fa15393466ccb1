package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.PystepException.Code;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills, stalls and cancels workers at random points, in every mode that has rows. Each input row must be accounted for
 * once and in order, and nothing may be left. {@code -Dpystep.rounds=1000} makes a long run, and {@code -Dpystep.seed} sets the first.
 */
class FaultTest extends Rig {
    private static final Schema INPUT = schema("n: integer", "key: integer", "fault: integer");
    private static final int FLAKY = 8;
    private static final List<String> FORMS =
            List.of("cell", "row", "rows", "later", "variables", "column", "batch", "dicts", "chunks");

    @TempDir
    static Path temporary;

    private static String systemFolder;

    /** A folder of its own, so that other runs on the machine do not look like leaks. */
    @BeforeAll
    static void useOwnFolder() {
        systemFolder = System.setProperty("java.io.tmpdir", temporary.toString());
    }

    @AfterAll
    static void useSystemFolder() {
        System.setProperty("java.io.tmpdir", systemFolder);
    }

    private final Map<String, Integer> tally = new TreeMap<>();

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void everyRowIsAccountedForOnce() throws Exception {
        long first = Long.getLong("pystep.seed", 0);
        for (long seed = first; seed < first + Long.getLong("pystep.rounds", 27); seed++) {
            Round round = new Round(seed);
            try {
                round.run();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Seed " + seed + ", " + round.form + ": " + e.getMessage(), e);
            }
            count("rounds", 1);
        }
        System.out.println("No row was lost: " + tally);
        assertThat(tally).containsKeys("rows failed: WorkerDied", "rows failed: Timeout", "cancels");
    }

    private synchronized void count(String what, int more) {
        tally.merge(what, more, Integer::sum);
    }

    private final class Round {
        final Random random;
        final String form;
        final int retries;
        final boolean inColumn;
        final boolean isolates;
        final boolean kills;
        final boolean cancels;
        final List<Integer> keys = new ArrayList<>();
        final List<Integer> faults = new ArrayList<>();
        /** Of the rows with a result or an error, in the order of the output. */
        final List<Long> output = new ArrayList<>();

        final Map<Long, String> failed = new LinkedHashMap<>();
        final Map<Long, Integer> fillers = new HashMap<>();

        Round(long seed) {
            random = new Random(seed * 0x9E3779B97F4A7C15L);
            form = FORMS.get((int) (seed % FORMS.size()));
            retries = random.nextInt(4) == 0 ? 1 : 0;
            inColumn = random.nextInt(3) == 0;
            isolates = isBatch() && random.nextBoolean();
            kills = random.nextInt(3) == 0;
            cancels = random.nextInt(5) == 0;
            for (int n = 0, key = 0, rows = 20 + random.nextInt(form.equals("rows") ? 200 : 3000); n < rows; n++) {
                keys.add(key += random.nextInt(40) == 0 ? 1 : 0);
                faults.add(0);
            }
            // Each try of a call that stalls takes its time, and halving a batch makes many.
            int[] likely = isolates
                    ? new int[] {1, 1, 2, 2, 3, 4, 8, 9}
                    : new int[] {1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 8, 9};
            for (int left = random.nextInt(isolates ? 3 : 6); left > 0; left--) {
                faults.set(random.nextInt(faults.size()), likely[random.nextInt(likely.length)]);
            }
        }

        boolean isBatch() {
            return form.equals("column") || form.equals("batch");
        }

        boolean isPartition() {
            return form.equals("dicts") || form.equals("chunks");
        }

        PythonStep step() throws IOException {
            String module = Files.readString(Path.of("src/test/resources/faulty.py"));
            String script = module + "\nprocess = " + form;
            PythonStep.Builder step =
                    switch (form) {
                        case "cell", "later" -> PythonStep.cell("m", script);
                        case "row" -> PythonStep.row(script);
                        case "rows" -> PythonStep.rows(script);
                        case "variables" ->
                            PythonStep.builder(Mode.VARIABLES, "m = value(n, fault)")
                                    .setup(module);
                        case "column" ->
                            PythonStep.cell("m", script).as(Structure.ARROW).batchSize(50);
                        case "batch" ->
                            PythonStep.rows(script).as(Structure.ARROW).batchSize(50);
                        default ->
                            PythonStep.builder(Mode.PARTITION, script)
                                    .partitionBy("key")
                                    .as(form.equals("dicts") ? Structure.DICTS : Structure.CHUNKS)
                                    .batchSize(25);
                    };
            if (form.equals("variables") || random.nextBoolean()) {
                var unused = List.of("cell", "later", "column").contains(form)
                        ? step.type("integer")
                        : step.adds("m", "integer");
            }
            var unused = inColumn ? step.errorColumn("error") : step.errorOutput();
            return (isolates ? step.isolateErrors() : step)
                    .workers(2 + random.nextInt(2))
                    .retries(retries)
                    .timeout(Duration.ofMillis(400))
                    .maxErrorPercent(100)
                    .build();
        }

        void run() throws Exception {
            Set<String> filesBefore = temporaryFiles();
            StepListener listener = new StepListener() {
                @Override
                public void failed(String step, VectorSchemaRoot batch) {
                    for (List<Object> row : rows(batch)) {
                        long n = (Long) row.get(0);
                        assertThat(row.subList(1, 4))
                                .containsExactly((long) keys.get((int) n), (long) faults.get((int) n), n + 1);
                        assertThat(failed.put(n, (String) row.get(4))).isNull();
                    }
                }
            };
            boolean complete = true;
            try (PythonRuntime runtime = PythonRuntime.start(listener);
                    StepRun run = runtime.start(step(), INPUT, allocator)) {
                Thread trouble = trouble(run, new Random(random.nextLong()));
                try {
                    feed(run);
                    assertThat(run.stats().rowsFailed()).isEqualTo(failed.size());
                    assertThat(run.stats().rowsIn()).isEqualTo(faults.size());
                } catch (PystepException e) {
                    if (!cancels || e.code() != Code.CANCELLED) {
                        throw e;
                    }
                    count("cancels", 1);
                    complete = false;
                } finally {
                    trouble.interrupt();
                    trouble.join();
                }
            }
            check(complete);
            assertThat(ProcessHandle.current().descendants()).isEmpty();
            assertThat(ProcessHandle.allProcesses()
                            .filter(each -> each.info().commandLine().orElse("").endsWith("sleep 6001")))
                    .isEmpty();
            assertThat(allocator.getAllocatedMemory()).isZero();
            assertThat(temporaryFiles()).isEqualTo(filesBefore);
        }

        Thread trouble(StepRun run, Random dice) {
            Thread thread = new Thread(() -> {
                try {
                    for (int left = kills ? 1 + dice.nextInt(3) : 0; left > 0; left--) {
                        Thread.sleep(dice.nextInt(200));
                        List<ProcessHandle> workers = ProcessHandle.current()
                                .children()
                                .flatMap(ProcessHandle::children)
                                .toList();
                        if (!workers.isEmpty()) {
                            ProcessHandle worker = workers.get(dice.nextInt(workers.size()));
                            count(
                                    "kills from outside",
                                    (dice.nextBoolean() ? worker.destroyForcibly() : worker.destroy()) ? 1 : 0);
                        }
                    }
                    if (cancels) {
                        Thread.sleep(dice.nextInt(300));
                        run.cancel();
                    }
                } catch (InterruptedException e) {
                    // The run was over first.
                }
            });
            thread.start();
            return thread;
        }

        /** A flush cuts a partition, which then goes on in a further batch. */
        void feed(StepRun run) {
            for (int from = 0, to; from < faults.size(); from = to) {
                to = Math.min(faults.size(), from + 1 + random.nextInt(500));
                try (VectorSchemaRoot batch = batch(
                        INPUT,
                        List.of(
                                IntStream.range(from, to).boxed().toList(),
                                keys.subList(from, to),
                                faults.subList(from, to)))) {
                    run.push(batch);
                }
                if (random.nextInt(3) == 0) {
                    run.flush();
                }
                take(run);
            }
            run.finish();
            take(run);
        }

        void take(StepRun run) {
            for (VectorSchemaRoot next; (next = run.poll()) != null; ) {
                try (VectorSchemaRoot batch = next) {
                    for (int at = 0; at < batch.getRowCount(); at++) {
                        long n = (Long) batch.getVector("n").getObject(at);
                        Object m = batch.getVector("m") == null
                                ? null
                                : batch.getVector("m").getObject(at);
                        Object error = inColumn ? batch.getVector("error").getObject(at) : null;
                        assertThat(batch.getVector("fault").getObject(at)).isEqualTo((long) faults.get((int) n));
                        if (m == null && error == null) {
                            fillers.merge(n, 1, Integer::sum);
                            continue;
                        }
                        assertThat(m).isEqualTo(error == null ? -n : null);
                        output.add(n);
                        if (error != null) {
                            failed.put(n, error.toString().split(":", 2)[0]);
                        }
                    }
                }
            }
        }

        void check(boolean complete) {
            assertThat(output).isSorted();
            assertThat(List.copyOf(failed.keySet())).isSorted();
            List<Long> all = new ArrayList<>(output);
            all.addAll(inColumn ? Set.of() : failed.keySet());
            Collections.sort(all);
            assertThat(all)
                    .isEqualTo(LongStream.range(0, complete ? faults.size() : all.size())
                            .boxed()
                            .toList());
            for (long n : all) {
                int fault = faults.get((int) n);
                String type = failed.get(n);
                if (fault > 0 && fault < FLAKY) {
                    assertThat(type).as("row %d", n).isNotNull();
                } else if (type != null && !type.equals("Timeout") && !kills) {
                    // On a busy machine any call may take too long.
                    assertThat(hasCause((int) n))
                            .as("row %d failed with %s", n, type)
                            .isTrue();
                }
                boolean isLong = form.equals("rows") && n % 97 == 5 && type == null;
                assertThat(fillers.getOrDefault(n, 0)).as("row %d", n).isEqualTo(isLong ? 20_000 : 0);
            }
            count("rows", all.size());
            count("faults planted", (int)
                    faults.stream().filter(fault -> fault > 0).count());
            failed.values().forEach(type -> count("rows failed: " + type, 1));
        }

        /** Whether the row, or one of its call, has a fault. */
        boolean hasCause(int n) {
            return IntStream.range(0, faults.size())
                    .filter(other -> faults.get(other) > 0 && faults.get(other) <= FLAKY)
                    .anyMatch(other -> isPartition()
                            ? keys.get(other).equals(keys.get(n))
                            : Math.abs(other - n) < (isBatch() && !isolates ? 50 : 1));
        }
    }

    private static Set<String> temporaryFiles() {
        return Set.of(TempFolder.systemFolder().toFile().list((folder, name) -> name.startsWith("pystep")));
    }
}

package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.spi.FieldUse;
import dev.pystep.spi.HeldRows;
import dev.pystep.spi.columns.JavaValues;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Lineage;
import dev.pystep.spi.types.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Lineage fields and stand-ins, by which a host leaves the fields that a step does not read in their source. */
class LineageTest extends Rig {
    private static final Field SOURCE = Lineage.field("source", new ArrowType.Int(64, true));

    private record Outcome(List<Map<String, Object>> results, List<Map<String, Object>> failed, long compiled) {}

    private static List<Map<String, Object>> records(VectorSchemaRoot batch) {
        List<Map<String, Object>> records = new ArrayList<>();
        for (List<Object> values : rows(batch)) {
            Map<String, Object> record = new LinkedHashMap<>();
            batch.getSchema().getFields().forEach(field -> record.put(field.getName(), values.get(record.size())));
            records.add(record);
        }
        return records;
    }

    /** Runs over rows in which {@code n} counts from 0, {@code k} is n / 10, and the lineage is n + 1000. */
    private Outcome runNumbered(PythonStep.Builder step, int count) {
        Schema schema = new Schema(List.of(FieldTypes.field("n", "integer"), FieldTypes.field("k", "integer"), SOURCE));
        List<Map<String, Object>> failed = new ArrayList<>();
        List<Map<String, Object>> results = new ArrayList<>();
        try (PythonRuntime runtime = PythonRuntime.start(new StepListener() {
                    @Override
                    public void failed(String name, VectorSchemaRoot rows) {
                        failed.addAll(records(rows));
                    }
                });
                VectorSchemaRoot batch = batch(
                        schema,
                        List.of(
                                LongStream.range(0, count).boxed().toList(),
                                LongStream.range(0, count)
                                        .map(n -> n / 10)
                                        .boxed()
                                        .toList(),
                                LongStream.range(1000, 1000 + count).boxed().toList()));
                StepRun run = runtime.start(step.build(), schema, allocator)) {
            run.push(batch);
            run.finish();
            for (VectorSchemaRoot next; (next = run.poll()) != null; next.close()) {
                assertThat(next.getSchema().getFields()).last().isEqualTo(SOURCE);
                results.addAll(records(next));
            }
            return new Outcome(results, failed, run.stats().compiledRows());
        }
    }

    private static List<Long> sources(List<Map<String, Object>> records) {
        return records.stream().map(record -> (Long) record.get("source")).toList();
    }

    private static void assertEachHasItsSource(List<Map<String, Object>> records) {
        assertThat(sources(records))
                .isEqualTo(records.stream()
                        .map(record -> (Long) record.get("n") + 1000)
                        .toList());
    }

    static Stream<Arguments> rowSteps() {
        return Stream.of(Mode.CELL, Mode.ROW, Mode.ROWS, Mode.VARIABLES)
                .flatMap(mode -> Stream.of(true, false)
                        .flatMap(compiled -> Stream.of(true, false)
                                .filter(declared -> declared || mode != Mode.VARIABLES)
                                .flatMap(declared -> Stream.of(true, false)
                                        .map(inColumn -> Arguments.of(mode, compiled, declared, inColumn)))));
    }

    /** Every seventh row fails. In mode rows, a row has n % 3 results. */
    @ParameterizedTest(name = "{0}, compiled {1}, declared {2}, error column {3}")
    @MethodSource("rowSteps")
    void eachResultAndFailedRowHasTheLineageOfItsSource(
            Mode mode, boolean compiled, boolean declared, boolean inColumn) {
        String script =
                switch (mode) {
                    case CELL -> "def process(row): return 7 // (row['n'] % 7)";
                    case ROW -> "def process(row): return {**row, 'ret': 7 // (row['n'] % 7)}";
                    case ROWS ->
                        "def process(row):\n  x = 7 // (row['n'] % 7)\n  for i in range(row['n'] % 3):\n    yield {**row, 'ret': x}";
                    default -> "ret = 7 // (n % 7)";
                };
        PythonStep.Builder step =
                PythonStep.builder(mode, script).compile(compiled).maxErrorPercent(100);
        step = !declared ? step : mode == Mode.CELL ? step.type("integer") : step.adds("ret", "integer");
        int count = compiled ? 10_000 : 100;
        Outcome outcome = runNumbered(inColumn ? step.errorColumn("why") : step.errorOutput(), count);

        List<Long> expected = new ArrayList<>();
        for (long n = 0; n < count; n++) {
            long times = n % 7 == 0 ? (inColumn ? 1 : 0) : mode == Mode.ROWS ? n % 3 : 1;
            for (long i = 0; i < times; i++) {
                expected.add(n + 1000);
            }
        }
        assertThat(sources(outcome.results)).isEqualTo(expected);
        assertEachHasItsSource(outcome.results);
        assertThat(outcome.failed).hasSize(inColumn ? 0 : (count + 6) / 7);
        assertEachHasItsSource(outcome.failed);
        assertThat(outcome.compiled > 0).isEqualTo(compiled);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "PARTITION | PANDAS | return rows.assign(x=1) | 30",
                "PARTITION | PANDAS | return rows[rows.n % 2 == 1].iloc[::-1].assign(x=1) | 15",
                "PARTITION | PANDAS | return rows[rows.n % 2 == 1].reset_index(drop=True).assign(x=1) | 15",
                "PARTITION | PANDAS | return rows[rows.n % 2 == 1].reset_index(drop=True).iloc[::-1].assign(x=1) | 15",
                "PARTITION | PANDAS | return rows.sort_values('n', ascending=False).reset_index(drop=True).iloc[2:].assign(x=1) | 24",
                "PARTITION | DICTS | return [{**row, 'x': 1} for row in rows] | 30",
                "PARTITION | DICTS | return [{**row, 'x': 1} for row in rows[::-3] for _ in 'ab'] | 24",
                "PARTITION | CHUNKS | for chunk in rows: yield chunk[chunk.n % 2 == 1].assign(x=1) | 15",
                "ROWS | PANDAS | return rows[rows.n % 3 == 1].assign(x=1) | 10",
                "ROWS | ARROW | return rows.slice(1).append_column('x', rows['k'].slice(1)) | 22",
                "ROW | PANDAS | return rows.assign(x=1) | 30"
            })
    void theRowsOfAFrameKeepTheirLineage(Mode mode, Structure structure, String body, int results) {
        for (boolean declared : List.of(true, false)) {
            PythonStep.Builder step = PythonStep.builder(mode, "def process(rows):\n  " + body)
                    .as(structure)
                    .batchSize(4)
                    .workers(1);
            step = mode == Mode.PARTITION ? step.partitionBy("k") : step;
            Outcome outcome = runNumbered(declared ? step.adds("x", "integer") : step, 30);
            assertThat(outcome.results).hasSize(results);
            assertThat(outcome.results.get(0).keySet()).containsExactly("n", "k", "x", "source");
            assertEachHasItsSource(outcome.results);
        }
    }

    @ParameterizedTest
    @CsvSource({"PANDAS, true", "PANDAS, false", "DICTS, true", "DICTS, false"})
    void theRowsOfAFailedPartitionKeepTheirLineage(Structure structure, boolean inColumn) {
        String script = "calls = []\ndef process(rows):\n  calls.append(1)\n  assert len(calls) != 2\n  return rows";
        for (boolean declared : List.of(true, false)) {
            PythonStep.Builder step =
                    PythonStep.builder(Mode.PARTITION, script).as(structure).partitionBy("k");
            step = declared ? step.returns("n", "integer").returns("k", "integer") : step;
            Outcome outcome = runNumbered(inColumn ? step.errorColumn("why") : step.errorOutput(), 30);
            assertThat(outcome.results).hasSize(inColumn ? 30 : 20);
            assertThat(outcome.failed).hasSize(inColumn ? 0 : 10);
            assertEachHasItsSource(outcome.results);
            assertEachHasItsSource(outcome.failed);
        }
    }

    @Test
    void heldRowsAreReleasedThoughAFilterDropsThemAll() {
        PythonStep step = PythonStep.rows("def process(row):\n  if row['n'] < 0: yield row")
                .adds("n", "integer")
                .build();
        Schema schema = HeldRows.schemaFor(
                step, python.fieldUse(step), List.of("n", "other"), name -> FieldTypes.field(name, "integer"));
        HeldRows<Integer> held = new HeldRows<>(schema);
        int released = 0;
        try (StepRun run = python.start(step, schema, allocator)) {
            for (int from = 0; from < 200_000; from += 1000) {
                try (VectorSchemaRoot converted = numbers(from, from + 1000);
                        VectorSchemaRoot batch = held.add(
                                IntStream.range(from, from + 1000).boxed().toList(), converted, allocator)) {
                    run.push(batch);
                }
                assertThat(run.poll()).isNull();
                released += held.release(run).size();
            }
        }
        assertThat(released).isGreaterThan(100_000);
    }

    private static final List<String> FIELDS = List.of("a", "b", "c", "d", "e");

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static final List<String> VALUES = List.of(
            "row['@']",
            "row.get('@', 5)",
            "6 // row['@']",
            "int('@' in row)",
            "row['@'] + row['@']",
            "str(row['@'])",
            "1",
            "1",
            "len(row)",
            "row.setdefault('@', 3)",
            "row['missing']");
    private static final List<String> RESULTS = List.of(
            "row",
            "row",
            "{**row, '#': $}",
            "{**row, '#': $}",
            "{'#': $}",
            "{'#': $, '#': $}",
            "{'#': $, **row}",
            "[$]",
            "{}",
            "row if $ else None",
            "{'#': $} if $ else {'#': $}");

    /** Fills in a template: @ is an input field, # a field that may be new, $ a value, and ~ a result. */
    private static String expand(Random random, String template) {
        return template.chars()
                .mapToObj(sign -> switch (sign) {
                    case '@' -> pick(random, FIELDS);
                    case '#' -> random.nextBoolean() ? "x" : pick(random, FIELDS);
                    case '$' -> expand(random, pick(random, VALUES));
                    case '~' -> expand(random, pick(random, RESULTS));
                    default -> Character.toString(sign);
                })
                .collect(Collectors.joining());
    }

    private static PythonStep randomStep(Random random, StringBuilder description) {
        Mode mode = pick(random, List.of(Mode.CELL, Mode.ROW, Mode.ROW, Mode.ROWS, Mode.ROWS, Mode.VARIABLES));
        String head = "def process(row):\n" + (random.nextInt(3) == 0 ? "  row['#'] = $\n" : "");
        boolean active = mode == Mode.VARIABLES && random.nextBoolean();
        String script = expand(
                random,
                switch (mode) {
                    case CELL -> head + "  return $";
                    case ROW -> head + pick(random, List.of("  return ~", "  if $: return ~\n  return ~"));
                    case ROWS ->
                        head
                                + pick(
                                        random,
                                        List.of(
                                                "  return ~",
                                                "  if $: yield ~",
                                                "  yield ~\n  yield ~",
                                                "  return [~, ~]",
                                                "  return [~ for i in range(2)]"));
                    default ->
                        pick(random, List.of("# = 6 // @", "x = @\n@ = 1", "if @: x = 1"))
                                + (active ? "\nif @: generateRow()" : "");
                });
        PythonStep.Builder step = PythonStep.builder(mode, script).workers(1);
        description.append(mode).append('\n').append(script).append('\n');
        Map<String, Function<String, PythonStep.Builder>> settings = new LinkedHashMap<>();
        String type = pick(random, List.of("integer", "integer", "string"));
        int declares = random.nextInt(mode == Mode.VARIABLES ? 2 : 3);
        if (mode == Mode.CELL) {
            settings.put("column", step::column);
            settings.put("type " + type, field -> step.type(type));
        } else if (declares < 2) {
            Function<String, PythonStep.Builder> declare =
                    field -> declares == 0 ? step.adds(field, type) : step.returns(field, type);
            description.append(declares == 0 ? "adds x " : "returns x ").append(type);
            var unused = declare.apply("x");
            settings.put("declares", declare);
        }
        settings.put("drop", step::drop);
        settings.put(
                "cast",
                field -> step.cast(
                        random.nextBoolean() ? "*" : field, pick(random, List.of("string", "double", "date"))));
        settings.forEach((name, set) -> {
            if (random.nextInt(3) == 0) {
                String field = pick(random, FIELDS);
                description.append(", ").append(name).append(' ').append(field);
                var unused = set.apply(field);
            }
        });
        int errors = random.nextInt(3);
        description.append(", errors ").append(errors);
        if (errors > 0) {
            (errors == 1 ? step.errorOutput() : step.errorColumn("why")).maxErrorPercent(100);
        }
        return (active ? step.active() : step).build();
    }

    /** The results and the failed rows, with each stand-in replaced by its source row's value; or the message that ended the run. */
    private List<Object> outcome(
            PythonRuntime runtime,
            List<VectorSchemaRoot> failed,
            PythonStep step,
            Schema schema,
            List<List<Long>> rows) {
        HeldRows<List<Long>> held = new HeldRows<>(schema);
        Schema fields = held.converted();
        List<Object> outcome = new ArrayList<>();
        List<VectorSchemaRoot> batches = new ArrayList<>();
        try (StepRun run = runtime.start(step, schema, allocator);
                VectorSchemaRoot converted = Vectors.build(fields, rows.size(), allocator, (i, target) -> {
                    int at = FIELDS.indexOf(target.getName());
                    JavaValues.fill(
                            new ArrayList<>(
                                    rows.stream().map(row -> row.get(at)).toList()),
                            ValueType.of(fields.getFields().get(i)),
                            target);
                });
                VectorSchemaRoot batch = held.add(rows, converted, allocator)) {
            run.push(batch);
            run.finish();
            for (VectorSchemaRoot next; (next = run.poll()) != null; ) {
                batches.add(next);
            }
            for (VectorSchemaRoot each :
                    Stream.concat(batches.stream(), failed.stream()).toList()) {
                List<Map<String, Object>> records = records(each);
                List<List<Long>> sources = held.sourcesOf(each);
                for (Field field : each.getSchema().getFields()) {
                    for (int row = 0; row < records.size(); row++) {
                        if (Lineage.is(field)) {
                            records.get(row).remove(field.getName());
                        } else if (Lineage.isStandIn(field)) {
                            records.get(row)
                                    .put(field.getName(), sources.get(row).get(FIELDS.indexOf(field.getName())));
                        }
                    }
                }
                records.forEach(record -> outcome.add(record.toString()));
            }
            return outcome;
        } catch (PystepException e) {
            return List.of(e.getMessage());
        } finally {
            Stream.concat(batches.stream(), failed.stream()).forEach(VectorSchemaRoot::close);
            failed.clear();
        }
    }

    /** For a long run, set {@code -Dpystep.steps}. */
    @Test
    void standInsNeverChangeAResult() {
        List<VectorSchemaRoot> failed = new ArrayList<>();
        Function<String, Field> integer = name -> FieldTypes.field(name, "integer");
        Schema whole = new Schema(FIELDS.stream().map(integer).toList());
        List<String> differences = new ArrayList<>();
        int steps = Integer.getInteger("pystep.steps", 60);
        int withStandIns = 0;
        try (PythonRuntime runtime = PythonRuntime.start(new StepListener() {
            @Override
            public void failed(String name, VectorSchemaRoot rows) {
                failed.add(Vectors.shared(rows, allocator));
            }
        })) {
            for (int seed = 0; seed < steps; seed++) {
                // Every other step is compiled if it can be, though it has few rows.
                System.setProperty("pystep.eager", String.valueOf(seed % 2 == 1));
                Random random = new Random(seed * 7919L);
                StringBuilder description = new StringBuilder("seed " + seed + ": ");
                PythonStep step = randomStep(random, description);
                List<List<Long>> rows = Stream.generate(
                                () -> random.longs(FIELDS.size(), 0, 5).boxed().toList())
                        .limit(8)
                        .toList();
                FieldUse use = runtime.fieldUse(step);
                Schema narrow = HeldRows.schemaFor(step, use, FIELDS, integer);
                List<Object> got = outcome(runtime, failed, step, narrow, rows);
                if (!narrow.equals(whole)) {
                    withStandIns++;
                    List<Object> expected = outcome(runtime, failed, step, whole, rows);
                    if (!got.equals(expected)) {
                        differences.add(description + "\n" + expected + "\n" + got + "\n");
                    }
                }
            }
        } finally {
            System.clearProperty("pystep.eager");
        }
        assertThat(differences).isEmpty();
        assertThat(withStandIns).isGreaterThan(steps / 3);
    }
}

package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Whole steps give the same rows, types and failures with and without the compiler. */
class CompiledTest extends Rig {
    private static final int ROWS = 20_000;
    private static final String ODD = "a\"); */ \\u000a";
    private static final Schema INPUT = new Schema(Stream.concat(
                    schema("n: integer", "x: double", "s: string", "small: int8", "l: list<integer>")
                            .getFields()
                            .stream(),
                    Stream.of(FieldTypes.field(ODD, "integer")))
            .toList());

    private record Outcome(
            Schema schema, List<List<Object>> rows, List<List<Object>> failed, String failure, long in, long out) {}

    private StepStats stats;

    static Stream<Supplier<PythonStep.Builder>> steps() {
        String sometimes =
                "def process(row): return row['x'] * 100 // (row['n'] % 997) if row['n'] % 5 else row['n'] << 50";
        String edits =
                "def process(row):\n  row['s'] = row['s'].title()\n  if row['n'] % 3: row['third'] = row['small'] * 2\n  return row";
        String explodes =
                "def process(row):\n  for k in range(120_000 if row['n'] in (7000, 15_001) else row['n'] % 3):\n    yield {'n': row['n'], 'k': k}\n  assert row['n'] != 15_001";
        return Stream.of(
                () -> PythonStep.cell("y", sometimes),
                () -> PythonStep.cell("y", sometimes).type("double"),
                () -> PythonStep.cell("y", sometimes).type("string(9)"),
                () -> PythonStep.cell("x", "def process(x): return x if x else x + 1.005")
                        .argument("x")
                        .type("decimal(9,2)"),
                () -> PythonStep.cell("small", "def process(row): return row['small'] + 28")
                        .type("int8"),
                () -> PythonStep.cell("y", "def process(row): return row[params['key']] + len('\"); */')")
                        .param("key", ODD),
                () -> PythonStep.cell("y", "def process(row): return row['n'] if row['n'] < 19_000 else row['n'] / 2"),
                () -> PythonStep.cell("y", "def process(row): return None if row['n'] < 15_000 else str(row['n'])"),
                () -> PythonStep.row(edits),
                () -> PythonStep.row(edits).adds("third", "float32").drop("l"),
                () -> PythonStep.row(
                        "def half(r): return r['x'] / 2\ndef process(row): return {**row, 'half': half(row)}"),
                () -> PythonStep.row(
                        "def process(row):\n  out = {'b': row['s'][1]}\n  out['a'] = row['n'] > 5\n  return out"),
                () -> PythonStep.row("def process(row): return {'y': row['s'].upper()}")
                        .adds("y", "string")
                        .adds("z", "date"),
                () -> PythonStep.cell("y", "def process(row): return any(k * k > row['n'] for k in range(10**12))"),
                () -> PythonStep.rows(explodes),
                () -> PythonStep.rows(explodes).returns("k", "int32").returns("n", "integer"),
                () -> PythonStep.rows("def process(row): return row if row['x'] > 3 else None")
                        .drop("s")
                        .adds("n", "integer"),
                () -> PythonStep.rows("def process(row): return [{**row, 'w': w} for w in row['s'].split()]"),
                () -> PythonStep.builder(Mode.VARIABLES, "import math\nif n % 2: y = math.floor(x) * K\ns = s[:2]")
                        .setup("K = 3")
                        .adds("y", "integer")
                        .adds("s", "string"),
                () -> PythonStep.builder(Mode.VARIABLES, "for w in s.split(): generateRow()")
                        .active()
                        .returns("w", "string")
                        .returns("n", "integer"));
    }

    @ParameterizedTest
    @MethodSource("steps")
    void theAnswerIsTheSame(Supplier<PythonStep.Builder> step) {
        long compiled = 0;
        for (UnaryOperator<PythonStep.Builder> policy : List.<UnaryOperator<PythonStep.Builder>>of(
                each -> each, PythonStep.Builder::errorOutput, each -> each.errorColumn("error"))) {
            Outcome expected = outcome(policy.apply(step.get()).compile(false));
            assertThat(stats.compiledRows()).isZero();
            Outcome found = outcome(policy.apply(step.get()));
            assertThat(found.failure).isEqualTo(expected.failure);
            assertThat(found.schema).isEqualTo(expected.schema);
            assertThat(found.equals(expected))
                    .as("%s, with %s rows", stats, expected.rows.size())
                    .isTrue();
            compiled = Math.max(compiled, stats.compiledRows());
        }
        assertThat(compiled).as("%s", stats).isGreaterThan(ROWS / 2);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "def process(row): return print(1) if row['n'] < 0 else 1 | line 1 calls `print`",
                "def process(row): return row['x'] ** 0.5 | line 1 uses `**` with float and float",
                "def process(row): return row['l'] and 1 | the field 'l' of type list<integer>",
                "def process(row, seen=[]): seen.append(1) | line 1"
            })
    void theSummarySaysWhatKeptAScriptFromCompiling(String script, String why) {
        outcome(PythonStep.cell("y", script));
        assertThat(stats.compiledRows()).isZero();
        assertThat(stats.notes())
                .anySatisfy(note -> assertThat(note).startsWith("not compiled").contains(why));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "return row if row['n'] % 2 else None | true",
                "return row if row.setdefault('new', 1) else None | false",
                "return row if row['l'].append('text') is None else None | false",
                "return {**row, 'n': 0.5} | false"
            })
    void aScriptThatCanOnlyFilterNeedsNoInference(String body, boolean isKnown) {
        try (StepRun run =
                python.start(PythonStep.row("def process(row): " + body).build(), INPUT, allocator)) {
            assertThat(run.schema()).isEqualTo(isKnown ? INPUT : null);
        }
    }

    @Test
    void aKeyThatIsSetNowAndThenKeepsItsInputElsewhere() {
        String script = "def process(row):\n  out = {'z': 1}\n  if row['n'] % 9: out['s'] = 'q'\n  return out";
        PythonStep.Builder step = PythonStep.row(script).adds("z", "integer").drop("n", "x", "small", "l", ODD);
        assertThat(outcome(step).rows).isNotEmpty().isEqualTo(outcome(step.compile(false)).rows);
    }

    @Test
    void aFailedRowEndsTheRunThoughLaterOnesWouldLoopForEver() {
        String script = "def process(row):\n  n = 11_000 - row['n']\n  x = 1 / n\n  while n: n >>= 1\n  return x";
        assertThat(outcome(PythonStep.cell("y", script).type("double").workers(1)).failure)
                .contains("row 11001");
    }

    @Test
    void aRowThatLoopsForEverStillTimesOut() {
        String script = "def process(row):\n  while row['n'] == 12_345: pass\n  return 1";
        assertThat(outcome(PythonStep.cell("y", script).timeout(Duration.ofMillis(300))).failure)
                .contains("row 12346", "Timeout");
    }

    private Outcome outcome(PythonStep.Builder step) {
        Random random = new Random(1);
        List<String> texts = Arrays.asList(
                "ada lovelace", "zoë", "x y z", "straße", "ab", "cd e", "fg", "hi", "jk", "lm", "😀 ok", null);
        List<IntFunction<Object>> makers = List.of(
                n -> n,
                n -> n % 211 == 210 ? null : random.nextInt(80) / 8.0,
                n -> texts.get(n < 9000 ? n % 10 : random.nextInt(12)),
                n -> n % 101,
                n -> List.of(n),
                n -> -n);
        List<List<Object>> rows = new ArrayList<>();
        List<List<Object>> failed = new ArrayList<>();
        StepListener listener = new StepListener() {
            @Override
            public void failed(String name, VectorSchemaRoot batch) {
                failed.addAll(rows(batch));
            }
        };
        try (PythonRuntime runtime = PythonRuntime.start(listener);
                StepRun run = runtime.start(step.build(), INPUT, allocator);
                VectorSchemaRoot batch = batch(
                        INPUT,
                        makers.stream()
                                .map(maker ->
                                        IntStream.range(0, ROWS).mapToObj(maker).toList())
                                .toList())) {
            String failure = "";
            run.push(batch);
            run.finish();
            try {
                for (VectorSchemaRoot next; (next = run.poll()) != null; next.close()) {
                    rows.addAll(rows(next));
                }
            } catch (PystepException e) {
                failure = e.getMessage();
            }
            stats = run.stats();
            return new Outcome(run.schema(), rows, failed, failure, stats.rowsIn(), stats.rowsOut());
        }
    }
}

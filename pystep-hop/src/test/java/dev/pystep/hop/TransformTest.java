package dev.pystep.hop;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.injection.bean.BeanInjectionInfo;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.IValueMeta;
import org.apache.hop.core.row.value.ValueMetaString;
import org.apache.hop.core.variables.Variables;
import org.apache.hop.pipeline.PipelineHopMeta;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.SingleThreadedPipelineExecutor;
import org.apache.hop.pipeline.transform.TransformMeta;
import org.apache.hop.pipeline.transforms.dummy.DummyMeta;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransformTest {
    private static IRowMeta numbers() throws HopException {
        Hop.load("cell");
        return Hop.fields("n Integer", "thing Serializable");
    }

    private static void withoutErrorHop(PipelineMeta meta) {
        meta.findTransform("python").setTransformErrorMeta(null);
        meta.findPipelineHop(meta.findTransform("python"), meta.findTransform("failed"))
                .setEnabled(false);
        meta.removeTransform(meta.indexOfTransform(meta.findTransform("failed")));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void failedRowsTakeTheErrorHopAndOthersKeepTheirOrder(int copies) throws HopException {
        PipelineMeta meta = Hop.load("cell");
        meta.findTransform("python").setCopies(copies);
        Hop hop = new Hop(meta);
        IRowMeta fields = numbers();
        LongStream.range(0, 30_000).forEach(n -> hop.put("in", fields, n % 1000, Duration.ofSeconds(n)));
        hop.finish();
        List<List<Object>> expected = LongStream.range(0, 30_000)
                .filter(n -> n % 1000 > 0)
                .mapToObj(n -> List.<Object>of(n % 1000, Duration.ofSeconds(n), 100 / (n % 1000)))
                .toList();
        assertThat(
                        copies == 1
                                ? List.copyOf(hop.out)
                                : hop.out.stream()
                                        .sorted(Comparator.comparing(row -> (Duration) row.get(1)))
                                        .toList())
                .isEqualTo(expected);
        assertThat(hop.failed).hasSize(30).last().satisfies(row -> {
            assertThat(row).startsWith(0L, Duration.ofSeconds(29_000)).endsWith("ZeroDivisionError");
            assertThat(row.get(2)).asString().startsWith("Script line 2: ZeroDivisionError");
        });
        assertThat(hop.log()).contains("rows ran compiled");
    }

    /** Python cannot get a Serializable, so this works only if that field stays in Hop's row. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void unreadFieldsFollowTheirRowsThroughFiltersRepeatsAndFailures(boolean inColumn) throws HopException {
        String script =
                "def process(row):\n  for i in range(row['n'] % 3):\n    yield {**row, 'share': 100 // (row['n'] % 1000)}";
        PipelineMeta meta = Hop.inject(Hop.inject(Hop.load("cell"), "mode", "rows"), "script", script);
        if (inColumn) {
            withoutErrorHop(Hop.inject(meta, "error_column", "why"));
        }
        Hop hop = new Hop(meta);
        IRowMeta fields = Hop.fields("n Integer", "thing Serializable", "error_type String");
        List<List<Object>> expected = new ArrayList<>();
        List<List<Object>> failed = new ArrayList<>();
        for (long n = 0; n < 30_000; n++) {
            List<Object> row = List.of(n, Duration.ofSeconds(n), "own");
            hop.put("in", fields, row.toArray());
            if (n % 1000 == 0 && n % 3 > 0) {
                (inColumn ? expected : failed).add(row);
            } else {
                expected.addAll(Collections.nCopies((int) (n % 3), row));
            }
        }
        assertThat(hop.finish().pipeline.getErrors()).as(hop.log()).isZero();
        assertThat(hop.out.stream().map(row -> row.subList(0, 3)).toList()).isEqualTo(expected);
        assertThat(hop.failed.stream().map(row -> row.subList(0, 3)).toList()).isEqualTo(failed);
    }

    @Test
    void aFailedRowOfAStepThatReadsEveryFieldTakesTheErrorHop() throws HopException {
        Hop hop = new Hop(Hop.inject(Hop.load("cell"), "script", "def process(row): return len(row) // row['n']"));
        IRowMeta fields = Hop.fields("n Integer", "s String");
        hop.put("in", fields, 0L, "a").put("in", fields, 1L, "b").finish();
        assertThat(hop.out).containsExactly(List.of(1L, "b", 2L));
        assertThat(hop.failed).singleElement().satisfies(row -> assertThat(row).startsWith(0L, "a"));
    }

    @Test
    void withoutAnErrorHopAFailedRowStopsThePipeline() throws HopException {
        PipelineMeta meta = Hop.load("cell");
        withoutErrorHop(meta);
        Hop hop = new Hop(meta)
                .put("in", numbers(), 1L, null)
                .put("in", numbers(), 0L, null)
                .finish();
        assertThat(hop.pipeline.getErrors()).isOne();
        assertThat(hop.log())
                .contains("Step 'python', row 2, script line 2: ZeroDivisionError")
                .doesNotContain("\tat ");
    }

    @Test
    @SuppressWarnings("JavaUtilDate")
    void hopsTypesAreExact() throws HopException {
        Hop hop = new Hop(Hop.load("types"));
        IRowMeta fields = Hop.fields(
                "s String",
                "n Integer",
                "x Number",
                "big BigNumber",
                "b Boolean",
                "date Date",
                "stamp Timestamp",
                "far Timestamp",
                "bytes Binary");
        fields.searchValueMeta("far").setLength(6);
        Object[] row = {
            " Zoë 😀",
            Long.MIN_VALUE,
            Double.NaN,
            new BigDecimal("1.10"),
            true,
            new Date(-1),
            Timestamp.valueOf("2024-01-31 00:00:00.123456789"),
            Timestamp.valueOf("9999-12-31 00:00:00"),
            new byte[] {0, -1}
        };
        Object[] huge = row.clone();
        huge[3] = new BigDecimal("0." + "1234567890".repeat(9));
        hop.put("in", fields, row)
                .put("in", fields, huge)
                .put("in", fields, new Object[9])
                .finish();
        assertThat(hop.pipeline.getErrors()).as(hop.log()).isZero();
        assertThat(hop.out.remove().toArray()).startsWith(row).endsWith(new BigDecimal("2.20"), "2024-01-31");
        assertThat(hop.out.remove().toArray()).startsWith(huge);
        assertThat(hop.out.remove()).containsOnlyNulls();
    }

    @Test
    void aValueThatWouldChangeIsAnError() throws HopException {
        Hop hop = new Hop(Hop.load("types"))
                .put("in", Hop.fields("stamp Timestamp"), Timestamp.valueOf("9999-12-31 00:00:00"))
                .finish();
        assertThat(hop.log()).contains("'stamp'", "length 6");
    }

    @Test
    void lazilyConvertedValuesAreRead() throws HopException {
        Hop hop = new Hop(Hop.load("cell"));
        IRowMeta fields = Hop.fields("n Integer", "s String");
        for (IValueMeta field : fields.getValueMetaList()) {
            field.setStorageType(IValueMeta.STORAGE_TYPE_BINARY_STRING);
            field.setStorageMetadata(new ValueMetaString(field.getName()));
        }
        hop.put("in", fields, "4".getBytes(StandardCharsets.UTF_8), "a".getBytes(StandardCharsets.UTF_8))
                .finish();
        assertThat(hop.out).containsExactly(List.of(4L, "a", 25L));
    }

    @Test
    void partitionsHaveTheirLookUpsAndMustBeSorted() throws HopException {
        for (List<Long> keys : List.of(List.of(0L, 0L, 1L), List.of(1L, 0L))) {
            Hop hop = new Hop(Hop.load("partitions"));
            keys.forEach(key -> hop.put("in", Hop.fields("n Integer"), key));
            hop.put("names", Hop.fields("text String"), "zero")
                    .put("names", Hop.fields("text String"), "one")
                    .finish();
            if (keys.size() == 3) {
                assertThat(hop.out).containsExactly(List.of("zero", 2L), List.of("one", 1L));
            } else {
                assertThat(hop.log()).contains("row 2 out of order", "Sort rows");
            }
        }
    }

    @Test
    void keysAreOrderedAsHopSortsThem() throws HopException {
        Map<String, Object[]> sorted = Map.of(
                "n BigNumber", Stream.of("9", "9.00", "10").map(BigDecimal::new).toArray(), "n String", new Object[] {
                    "", null, "a"
                });
        for (Map.Entry<String, Object[]> keys : sorted.entrySet()) {
            Hop hop = new Hop(Hop.inject(
                    Hop.load("partitions"), "script", "def process(rows): return {'name': 'x', 'count': len(rows)}"));
            Stream.of(keys.getValue()).forEach(key -> hop.put("in", Hop.fields(keys.getKey()), new Object[] {key}));
            hop.put("names", Hop.fields("text String"), "zero").finish();
            assertThat(hop.out).as(hop.log()).containsExactly(List.of("x", 2L), List.of("x", 1L));
        }
    }

    @Test
    void aTableAndTheMainInputMayShareTheirSourceAndItsNameMayChange() throws HopException {
        PipelineMeta meta = Hop.inject(
                Hop.load("partitions"),
                "script",
                "def process(rows): return {'name': str(len(names)), 'count': len(rows)}");
        TransformMeta names = meta.findTransform("names");
        names.setTransform(new DummyMeta());
        names.setTransformPluginId("Dummy");
        names.setName("renamed");
        meta.addPipelineHop(new PipelineHopMeta(meta.findTransform("in"), names));
        meta.findTransform("in").setDistributes(false);
        Hop hop = new Hop(meta);
        IRowMeta fields = Hop.fields("n Integer");
        LongStream.range(0, 25_000).forEach(n -> hop.put("in", fields, 1L));
        assertThat(hop.finish().out).as(hop.log()).containsExactly(List.of("25000", 25_000L));
    }

    @Test
    void oldDatesKeepTheirDayAndJsonItsDigits() throws HopException {
        String script =
                "def process(row): return {'day': row['d'].isoformat()[:19], 'far': row['d'].replace(year=9999), 'j': [row['j'], 1.5]}";
        PipelineMeta meta = Hop.inject(Hop.inject(Hop.load("cell"), "mode", "row"), "script", script);
        Hop.inject(
                Hop.inject(
                        Hop.inject(meta, "field_name", "d", "day", "far", "j"),
                        "field_type",
                        "Date",
                        "String",
                        "Timestamp",
                        "JSON"),
                "field_places",
                "",
                "",
                "6",
                "");
        Hop.inject(meta, "script", script.replace("{'day'", "{'d': row['d'].replace(day=2), 'day'"));
        Hop hop = new Hop(meta);
        IRowMeta fields = Hop.fields("d Date", "j JSON");
        Object json = fields.getValueMeta(1).convertData(new ValueMetaString(), "{\"a\": 0.1}");
        Stream.of("1850", "1500")
                .forEach(year -> hop.put("in", fields, Timestamp.valueOf(year + "-01-01 00:00:00"), json));
        assertThat(hop.finish().out).as(hop.log()).hasSize(2);
        for (String year : List.of("1850", "1500")) {
            List<Object> row = hop.out.remove();
            assertThat((Date) row.get(0)).hasSameTimeAs(Timestamp.valueOf(year + "-01-02 00:00:00"));
            assertThat(row.subList(1, 4))
                    .hasToString("[[{\"a\":0.1},1.5], " + year + "-01-01T00:00:00, 9999-01-01 00:00:00.0]");
        }
    }

    @Test
    void aBrokenScriptFailsWithoutAnyRow() throws HopException {
        assertThat(new Hop(Hop.inject(Hop.load("cell"), "script", "def"))
                        .finish()
                        .log())
                .contains("SyntaxError");
    }

    @Test
    void copiesDoNotSplitAPartition() throws HopException {
        PipelineMeta meta = Hop.load("partitions");
        meta.findTransform("python").setCopies(2);
        assertThat(new Hop(meta).finish().log()).contains("use one copy");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "variables | | share = n + 1 | [[2, 3], [4, 5]]",
                "row | pandas | process = lambda rows: rows.assign(share=rows.n.sum()) | [[2, 6], [4, 6]]",
                "rows | | process = lambda row: [{'share': 1}] * (row['n'] // 4) | [[4, 1]]",
                "table | | share = input.n.sum() | [[6]]"
            })
    void settingsCanBeInjected(String mode, String structure, String script, String rows) throws HopException {
        PipelineMeta meta = Hop.inject(
                Hop.inject(Hop.inject(Hop.load("cell"), "mode", mode), "script", script), "structure", structure);
        Hop.inject(meta, "field_name", "share");
        withoutErrorHop(meta);
        IRowMeta fields = Hop.fields("n Integer");
        Hop hop = new Hop(meta).put("in", fields, 2L).put("in", fields, 4L).finish();
        assertThat(hop.out.toString()).as(hop.log()).isEqualTo(rows);
    }

    @Test
    void rowsFlowOnWhenTheInputIsIdleAndAStopEndsTheWorker() throws Exception {
        Hop hop = new Hop(Hop.inject(
                Hop.load("cell"),
                "script",
                "import os, time\ndef process(row):\n  print('called')\n  time.sleep(row['n'])\n  return os.getpid()"));
        ProcessHandle worker = ProcessHandle.of(
                        (Long) hop.put("in", numbers(), 0L, null).out.take().get(2))
                .orElseThrow();
        hop.put("in", numbers(), 600L, null);
        while (hop.log().split("called", -1).length < 3) {
            Thread.sleep(20);
        }
        hop.pipeline.stopAll();
        assertThat(hop.finish().pipeline.getErrors()).isZero();
        assertThat(worker.isAlive()).isFalse();
    }

    @Test
    void aSingleThreadedPipelineGetsEachBatchsResults() throws HopException {
        PipelineMeta meta = Hop.load("cell");
        meta.setPipelineType(PipelineMeta.PipelineType.SingleThreaded);
        Hop hop = new Hop(meta);
        SingleThreadedPipelineExecutor executor = new SingleThreadedPipelineExecutor(hop.pipeline);
        executor.init();
        hop.put("in", numbers(), 5L, "x");
        executor.oneIteration();
        assertThat(hop.out).containsExactly(List.of(5L, "x", 20L));
        executor.dispose();
    }

    /** Users have files like saved.hpl, so it must never be written afresh. */
    @Test
    void aTransformThatWasSavedEarlierOpensWhole() throws Exception {
        PipelineMeta meta = Hop.load("saved");
        String stored = Files.readString(Path.of("src/test/resources/saved.hpl"))
                .replaceAll("(?s).*(<mode>.*</bindings>).*", "$1");
        assertThat(meta.findTransform("python").getTransform().getXml().replace("\r", ""))
                .startsWith(stored);
        Hop hop = new Hop(meta);
        IRowMeta fields = Hop.fields("k String", "n Integer", "d BigNumber", "t Timestamp");
        Timestamp epoch = new Timestamp(0);
        hop.put("in", fields, "a", 1L, BigDecimal.ONE, epoch)
                .put("in", fields, "a", 2L, BigDecimal.ONE, epoch)
                .put("in", fields, "b", null, BigDecimal.ONE, epoch)
                .finish();
        assertThat(hop.out.toString())
                .as(hop.log())
                .startsWith(
                        "[[a, 1, 101, float 1970-01-01 09:00:00, null], [a, 2, 103, float 1970-01-01 09:00:00, null],"
                                + " [b, null, null, null, TypeError");
        assertThat(hop.log()).contains("finished 103");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "cast | n=string | def process(row): return len(row['n']) | [[500, 3]]",
                "concurrency | ${BASE} | def process(row): return 1 | async def",
                "concurrency | 0 | async def process(row): return 1 | must be from 1 to 10000",
                "compile | no | def process(row): return 1 | `compile` cannot be 'no'",
                "compiles | false | def process(row): return 1 | Did you mean 'compile'?"
            })
    void anyOptionCanBeInjectedByItsKey(String key, String value, String script, String outcome) throws HopException {
        PipelineMeta meta = Hop.inject(Hop.inject(Hop.load("cell"), "setting_key", key), "setting_value", value);
        Hop hop = new Hop(Hop.inject(meta, "script", script))
                .put("in", Hop.fields("n Integer"), 500L)
                .finish();
        assertThat(hop.out + hop.log()).contains(outcome);
    }

    @Test
    void settingsSurviveSaveAndLoad(@TempDir Path folder) throws Exception {
        PipelineMeta meta = Hop.load("partitions");
        String odd = "  <a> & \"b\" ${X}\n\tü\n";
        for (String key : new BeanInjectionInfo<>(
                        meta.findTransform("python").getTransform().getClass())
                .getProperties()
                .keySet()) {
            Hop.inject(
                    meta,
                    key,
                    key.matches("decimals_as_float|active|isolate_errors|only_these_fields") ? "Y" : key + odd);
        }
        String saved = meta.findTransform("python").getTransform().getXml();
        assertThat(saved).contains("<timeout>timeout ", "<variable>bind_variable ", "<active>Y");
        Files.writeString(folder.resolve("p.hpl"), meta.getXml(new Variables()));
        assertThat(Hop.load(folder.resolve("p.hpl").toString())
                        .findTransform("python")
                        .getTransform()
                        .getXml())
                .isEqualTo(saved);
    }
}

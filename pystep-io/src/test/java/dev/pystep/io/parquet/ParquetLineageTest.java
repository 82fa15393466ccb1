package dev.pystep.io.parquet;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pystep.io.Projection;
import dev.pystep.io.Rows;
import dev.pystep.io.Scan;
import dev.pystep.io.Sink;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetLineageTest extends ParquetTestBase {
    private static long[] repeated(long rows, LongUnaryOperator times) {
        return LongStream.range(0, rows)
                .flatMap(row -> LongStream.generate(() -> row).limit(times.applyAsLong(row)))
                .toArray();
    }

    private void checkSelection() throws IOException {
        python("""
                rows = pa.array(json.load(open('rows.json')), pa.int64())
                same(pq.read_table('out.parquet'), table.take(rows).append_column('row', rows))
                """);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "row_group_size=5000",
                "row_group_size=170, compression='zstd', data_page_version='2.0'",
                "data_page_size=500, write_batch_size=33, dictionary_pagesize_limit=3000",
                "use_dictionary=False, column_encoding={'n': 'DELTA_BINARY_PACKED', 'text': 'DELTA_BYTE_ARRAY'}"
            })
    void aSelectionEqualsTakingTheDecodedRows(String options) throws IOException {
        python("table = globals().get('every') or sample(9000); every = table\npq.write_table(table, 'in.parquet', "
                + options + ")");
        ParquetSource source = open("in.parquet");
        Random dice = new Random(options.length());
        List<LongUnaryOperator> shapes = List.of(
                row -> 0,
                row -> 1,
                row -> dice.nextInt(2),
                row -> dice.nextInt(4),
                row -> dice.nextInt(1000) == 0 ? 1 : 0,
                row -> row == 4999 ? 6000 : row < 4999 ? 1 : 0,
                row -> row == 0 ? 2 : row == 1 ? 0 : 1);
        for (LongUnaryOperator times : shapes) {
            select(source, repeated(source.rows(), times), 1 + dice.nextInt(8000), null);
            checkSelection();
        }
    }

    @Test
    void wholeRowGroupsAreCopiedAsBytesUnlessTheCodecIsAnother() throws IOException {
        python("""
                table = pa.table({'n': range(36000), 'l': [[i] * (i % 3) for i in range(36000)]})
                pq.write_table(table, 'in.parquet', 12000, compression='gzip', write_page_index=True)
                def stored(name, group, path):
                    chunk = chunks(name)[group][path]
                    start = chunk.dictionary_page_offset or chunk.data_page_offset
                    return open(name, 'rb').read()[start:start + chunk.total_compressed_size]
                """);
        select(open("in.parquet"), repeated(36_000, row -> row == 20_000 ? 0 : 1), 7000, null);
        checkSelection();
        python("""
                assert sizes('out.parquet') == [12000, 11999, 12000]
                for path in 'n', 'l.list.element':
                    assert [stored('in.parquet', g, path) == stored('out.parquet', g, path) for g in range(3)] == [True, False, True]
                assert {(g['n'].compression, g['row'].compression) for g in chunks('out.parquet')} == {('GZIP', 'SNAPPY')}
                """);
        copy(open("in.parquet"), "zstd");
        checkSelection();
        python("assert {chunk.compression for group in chunks('out.parquet') for chunk in group.values()} == {'ZSTD'}");
    }

    @Test
    void droppedValuesLeaveNeitherTheirBytesNorTheirStatistics() throws IOException {
        python("pq.write_table(pa.table({'s': ['kept', 'secret'] * 50}), 'in.parquet', compression='none')");
        select(open("in.parquet"), repeated(100, row -> 1 - row % 2), 100, null);
        python(
                "assert b'secret' not in open('out.parquet', 'rb').read() and chunks('out.parquet')[0]['s'].statistics.max == 'kept'");
    }

    @Test
    void hugeRowGroupsAreCutAndTinyOnesJoined() throws IOException {
        python("""
                n = pa.array(range(700_000))
                table = pa.table({'n': n, 'l': pa.ListArray.from_arrays([i // 2 * 2 for i in range(700_001)], n)})
                pq.write_table(table, 'huge', 10**6), pq.write_table(table.slice(0, 200_000), 'tiny', 500)
                """);
        select(open("huge"), repeated(700_000, row -> row == 650_000 ? 0 : 1), 16_384, null);
        checkSelection();
        python("assert len(sizes('out.parquet')) == 5 and max(sizes('out.parquet')) < 180_000");
        copy(open("huge"), null);
        python("assert sizes('out.parquet') == [700_000]");
        copy(open("tiny"), null);
        checkSelection();
        python("assert len(sizes('out.parquet')) == 3");
    }

    @Test
    void aLargeValueThatIsRepeatedVeryOftenIsStoredOncePerRowGroup() throws IOException {
        python(
                "pq.write_table(pa.table({'s': [''] * 9999 + [random.Random(1).randbytes(2**20).hex()]}), 'in.parquet')");
        select(open("in.parquet"), repeated(10_000, row -> row == 9999 ? 200_000 : 0), 16_384, null);
        python("assert sum(sizes('out.parquet')) == 200_000 and os.path.getsize('out.parquet') < 10 * 2**20");
    }

    @Test
    void rowsOfSeveralFilesAreFoundInEach() throws IOException {
        python("""
                table = sample(900)
                for i in range(3):
                    pq.write_table(table.slice(300 * i, 300), str(i), compression=['snappy', 'brotli', 'none'][i])
                """);
        select(open("0", "1", "2"), repeated(900, row -> row % 3), 250, null);
        checkSelection();
    }

    @Test
    void damageIsBlamedOnTheInputAlsoWhereChunksAreCopied() throws IOException {
        python("""
                pq.write_table(pa.table({'n': range(100)}), 'in.parquet')
                at = chunks('in.parquet')[0]['n'].data_page_offset
                with open('in.parquet', 'r+b') as file: file.seek(at), file.write(b'\\xff' * 20)
                """);
        assertThatThrownBy(() -> copy(open("in.parquet"), null))
                .hasMessageStartingWith("Cannot read in.parquet: it is damaged");
    }

    @Test
    void lineageThatGoesBackwardsIsRefused() throws IOException {
        python("pq.write_table(pa.table({'n': range(9)}), 'in.parquet')");
        for (int batchRows : new int[] {1, 3}) {
            assertThatThrownBy(() -> select(open("in.parquet"), new long[] {1, 3, 2}, batchRows, null))
                    .hasMessageContaining("backwards");
        }
    }

    @Test
    void untouchedFieldsMayAlsoComeAsRealVectors() throws IOException {
        python("table = sample(500); pq.write_table(table, 'in.parquet', 200)");
        ParquetSource source = open("in.parquet");
        Set<String> untouched = Set.of("n", "text", "points", "map");
        try (Scan scan = new Scan(source, new Projection(Projection.all(source).fields(), true), allocator);
                Sink sink = sink(new Rows("out.parquet", source.schema(), List.of(source), untouched, true), null)) {
            for (VectorSchemaRoot batch; (batch = scan.next()) != null; ) {
                sink.write(batch);
            }
            sink.finish(untouched);
        }
        python("same(pq.read_table('out.parquet'), table)");
    }
}

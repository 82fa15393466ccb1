package dev.pystep.io.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetSinkTest extends ParquetTestBase {
    @ParameterizedTest
    @CsvSource({"snappy, SNAPPY", "zstd, ZSTD", "gzip, GZIP", "lz4, LZ4", "none, UNCOMPRESSED", ", SNAPPY"})
    void pyarrowReadsEveryType(String compression, String codec) throws IOException {
        python("table = globals().get('every') or sample(6000); every = table; save(table, 'in.arrows')");
        write(compression);
        read(open("out.parquet"));
        python("""
                same(pq.read_table('out.parquet', page_checksum_verification=True), table)
                same(load('read.arrows'), table)
                assert {chunk.compression.removesuffix('_RAW') for chunk in chunks('out.parquet')[0].values()} == {'%s'}
                """.formatted(codec));
    }

    @Test
    void writesArrowsOtherLayouts() throws IOException {
        python("""
                table = pa.table({
                    'large': pa.array([['x', None], None, []], pa.large_list(pa.large_string())),
                    'pairs': pa.array([[1, 2], None, [None, 4]], pa.list_(pa.int8(), 2)),
                    'view': pa.ListViewArray.from_arrays([2, 0, 0], [1, 3, 0], [7, 8, 9]),
                    'runs': pa.RunEndEncodedArray.from_arrays(pa.array([2, 3], pa.int32()), ['a', None]),
                    'seconds': pa.array([-1, None, 2**40], pa.timestamp('s')).slice(0, 3),
                    'clock': pa.array([1, None, 86399], pa.time32('s')),
                    'day': pa.array([-86400000, None, 0], pa.date64()),
                    'wide': pa.array([Decimal('-1.5'), None, 0], pa.decimal256(20, 1)),
                    'half': pa.array([1.5, None, -2]).cast(pa.float16()),
                    'interval': pa.array([(1, 2, 3000000), None, (0, 0, 0)], pa.month_day_nano_interval()),
                })
                save(table, 'in.arrows')
                """);
        write(null);
        read(open("out.parquet"));
        python("""
                for found in pq.read_table('out.parquet').drop_columns('interval'), load('read.arrows'):
                    assert found['seconds'].equals(table['seconds'].cast(pa.timestamp('ms')))
                    for name in set(found.column_names) - {'seconds'}:
                        assert found[name].to_pylist() == table[name].to_pylist(), name
                """);
    }

    @Test
    void statisticsAreThoseThatPyarrowFinds() throws IOException {
        python(
                "table = sample(5000, seed=2); save(table, 'in.arrows'); pq.write_table(table, 'theirs', store_decimal_as_integer=True)");
        write(null);
        python("""
                for path, theirs in chunks('theirs')[0].items():
                    if path != 'nothing':
                        a, b = chunks('out.parquet')[0][path].statistics, theirs.statistics
                        assert (a.min_raw, a.max_raw, a.null_count) == (b.min_raw, b.max_raw, b.null_count), path
                """);
    }

    @Test
    void statisticsHoldForNanZerosAndLongValues() throws IOException {
        python("""
                long = ['é' * 300 + 'a', 'x' + '😀' * 300]
                save(pa.table({'nan': [1.0, float('nan')], 'zero': [0.0, 0.0], 'minus': pa.array([-0.0, -0.0], pa.float32()),
                               'long': long, 'highest': [b'\\xff' * 999] * 2}), 'in.arrows')
                """);
        write(null);
        python("""
                found = {name: chunk.statistics for name, chunk in chunks('out.parquet')[0].items()}
                assert not found['nan'].has_min_max and not found['highest'].has_min_max
                assert all(repr((found[name].min, found[name].max)) == '(-0.0, 0.0)' for name in ('zero', 'minus'))
                low, high = found['long'].min.encode(), found['long'].max.encode()
                assert all(low <= value.encode() <= high for value in long) and 200 < len(low) <= 256 and len(high) <= 256
                """);
    }

    @Test
    void cutsRowGroupsAndUsesADictionaryOnlyWhereItPays() throws IOException {
        python("""
                n = range(250_000)
                table = pa.table({'unique': n, 'few': [f'v{i % 50}' for i in n], 'late': [f'{i if i > 40000 else 0:040}' for i in n]})
                save(table, 'in.arrows')
                """);
        write(null);
        python("""
                same(pq.read_table('out.parquet'), table)
                assert sizes('out.parquet') == [122880, 122880, 4240]
                first = chunks('out.parquet')[0]
                assert first['few'].has_dictionary_page and not first['unique'].has_dictionary_page
                assert (first['late'].statistics.min, first['late'].statistics.max) == ('0' * 40, f'{122879:040}')
                """);
    }

    @Test
    void writesAValueOf64MibAndRowGroupsOfBoundedSize() throws IOException {
        python("""
                table = pa.table({'body': [random.Random(1).randbytes(64 * 2**20)] + [b'%08d' % i * 2**17 for i in range(80)]})
                save(table, 'in.arrows')
                """);
        write(null);
        read(open("out.parquet"));
        python("""
                same(pq.read_table('out.parquet'), table), same(load('read.arrows'), table)
                assert len(sizes('out.parquet')) > 1 and sorted(os.listdir()) == ['in.arrows', 'out.parquet', 'read.arrows']
                del table
                """);
    }

    @Test
    void writesAndReadsTheWidestTable() throws IOException {
        python("table = pa.table({f'c{i}': [i, None] for i in range(20_000)}); save(table, 'in.arrows')");
        write(null);
        read(open("out.parquet"));
        python("assert pq.ParquetFile('out.parquet').read().equals(table) and load('read.arrows').equals(table)");
    }

    @Test
    void writesAFileWithoutRows() throws IOException {
        python("save(sample(0), 'in.arrows')");
        write(null);
        python("""
                same(pq.read_table('out.parquet'), sample(0))
                """);
        assertThat(open("out.parquet").splits()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    {}                                                                | there are no fields
                    {'a': [1], 'A': [2]}                                              | differ only in letter case
                    {'v': [[{'a': 1, 'A': 2}]]}                                       | 'v' is a struct in which the fields 'a' and 'A'
                    {'v': pa.array([{}], pa.struct([]))}                              | 'v' is a struct without members
                    {'v': pa.array([1], pa.decimal256(50, 2))}                        | 'v' is a decimal of more than 38 digits
                    {'v': pa.array([[(1, 2), (1, 3)]], pa.map_(pa.int8(), pa.int8()))} | 'v' holds a map with a key twice
                    {'v': pa.array([2**62], pa.timestamp('s'))}                       | 'v' holds a value that is too large
                    {'v': pa.array([(0, 0, 1)], pa.month_day_nano_interval())}        | 'v' holds an interval
                    """)
    void refusesWhatParquetCannotHold(String columns, String message) throws IOException {
        python("save(pa.table(" + columns + "), 'in.arrows')");
        assertThatThrownBy(() -> write(null))
                .hasMessageStartingWith("Cannot write out.parquet: ")
                .hasMessageContaining(message);
    }

    @Test
    void writesPagesThatHoldOnlyNulls() throws IOException {
        python("""
                table = pa.table({'none': pa.nulls(70_000, pa.string()), 'late': [None] * 69_999 + [1.5]})
                save(table, 'in.arrows')
                """);
        write(null);
        read(open("out.parquet"));
        python("same(pq.read_table('out.parquet'), table), same(load('read.arrows'), table)");
    }

    @Test
    void namesItsWriterWithTheProjectsVersionInTheFormThatParquetJavaParses() throws IOException {
        String version = Files.readString(Path.of("pom.xml")).split("</?version>", -1)[1];
        python("save(pa.table({'n': [1]}), 'in.arrows')");
        write(null);
        python("assert pq.read_metadata('out.parquet').created_by == 'pystep version " + version + " (build release)'");
    }
}

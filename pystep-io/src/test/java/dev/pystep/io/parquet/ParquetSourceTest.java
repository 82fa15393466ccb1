package dev.pystep.io.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pystep.io.Batches;
import dev.pystep.io.Projection;
import dev.pystep.io.Scan;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetSourceTest extends ParquetTestBase {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "compression='snappy', row_group_size=4001",
                "compression='zstd', data_page_version='2.0', write_page_checksum=True",
                "compression='gzip', use_dictionary=False, data_page_size=300, write_batch_size=7",
                "compression='lz4', dictionary_pagesize_limit=2000, store_decimal_as_integer=True",
                "compression='brotli', compression_level=1, use_compliant_nested_type=False",
                "compression='none', data_page_version='2.0', use_dictionary=False, data_page_size=1000",
                "use_dictionary=False, column_encoding={'flag': 'RLE'}"
                        + " | dict.fromkeys(['n', 'int8', 'int32', 'uint32', 'int64', 'numbers.list.element'], 'DELTA_BINARY_PACKED')"
                        + " | dict.fromkeys(['text', 'fixed', 'word'], 'DELTA_BYTE_ARRAY')"
                        + " | dict.fromkeys(['bytes', 'json'], 'DELTA_LENGTH_BYTE_ARRAY')"
                        + " | dict.fromkeys(['single', 'double', 'uint64', 'day', 'wealth'], 'BYTE_STREAM_SPLIT')"
            })
    void readsWhatPyarrowWrote(String options) throws IOException {
        python("table = globals().get('every') or sample(6000); every = table\npq.write_table(table, 'in.parquet', "
                + options + ")");
        read(open("in.parquet"));
        python("same(load('read.arrows'), table)");
    }

    @Test
    void readsOnlyProjectedFieldsAndNumbersRowsAcrossFiles() throws IOException {
        python("""
                for name, numbers in ('a', range(5)), ('b', []), ('c', range(5, 40000)):
                    pq.write_table(pa.table({'bad': [str(n) for n in numbers], 'n': list(numbers)}), name, 25000)
                with open('c', 'r+b') as file:
                    file.seek(4), file.write(bytes(50))
                """);
        ParquetSource source = open("a", "b", "c");
        assertThat(source.splits()).hasSize(3);
        long next = 0;
        try (Scan scan = new Scan(source, new Projection(List.of(1), true), allocator)) {
            for (VectorSchemaRoot batch; (batch = scan.next()) != null; batch.close()) {
                for (int i = 0; i < batch.getRowCount(); i++, next++) {
                    assertThat(batch.getVector("n").getObject(i)).isEqualTo(next);
                    assertThat(batch.getVector("pystep row").getObject(i)).isEqualTo(next);
                }
            }
        }
        assertThat(next).isEqualTo(40_000).isEqualTo(source.rows());
        try (Scan scan = new Scan(source, new Projection(List.of(), false), allocator);
                VectorSchemaRoot batch = scan.next()) {
            assertThat(batch.getRowCount()).isEqualTo(5);
        }
    }

    @Test
    void filesThatDisagreeAreNamedWithTheField() throws IOException {
        python(
                "pq.write_table(pa.table({'k': [1], 'v': [1]}), 'a'); pq.write_table(pa.table({'k': [1], 'v': ['x']}), 'b')");
        assertThatThrownBy(() -> open("a", "b"))
                .hasMessageContaining("field 2 is 'v' (integer) in a, but 'v' (string) in b");
    }

    @Test
    void filesThatStoreAFieldDifferentlyAreReadInTheWiderType() throws IOException {
        python("""
                def table(unit, binary, nullable):
                    fields = {'k': pa.int8(), 't': pa.timestamp(unit), 'c': pa.time32(unit) if unit == 'ms' else pa.time64(unit), 'b': binary}
                    schema = pa.schema([*fields.items(), pa.field('n', pa.int8(), nullable)])
                    return pa.table([[1, 2], [7, None], [None, 8], [None, b'ab'], [3, None if nullable else 4]], schema=schema)
                a, b = table('ms', pa.binary(2), False), table('us', pa.binary(), True)
                pq.write_table(a, 'a'), pq.write_table(b, 'b')
                """);
        ParquetSource source = open("a", "b");
        assertThat(ParquetSink.copyable(source)).containsExactly("k");
        read(source);
        python("assert load('read.arrows').equals(pa.concat_tables([a.cast(b.schema), b]))");
    }

    @Test
    void scriptsSeePlainTypes() throws IOException {
        python("""
                import pandas
                pq.write_table(pa.table({
                    'half': pa.array([1.5, None, -0.25]).cast(pa.float16()),
                    'category': pa.array(['b', 'a', None]).dictionary_encode(),
                    'large': pa.array([['x'], None, []], pa.large_list(pa.large_string())),
                    'month': pa.array(pandas.period_range('1970-02', periods=3, freq='M').array),
                }), 'in.parquet')
                """);
        read(open("in.parquet"));
        python("""
                same(load('read.arrows'), pa.table({
                    'half': pa.array([1.5, None, -0.25], pa.float32()), 'category': ['b', 'a', None],
                    'large': [['x'], None, []], 'month': [1, 2, 3]}))
                """);
    }

    @Test
    void int96KeepsItsNanosecondsOrItsYears() throws IOException {
        python("""
                fine = pa.array([-2**63 + 1, None, 123456789], pa.timestamp('ns'))
                far = pa.array([253370764800 * 10**6, None, -1], pa.timestamp('us'))
                for name, columns in ('fine', {'t': fine}), ('far', {'t': far}), ('both', {'t': fine, 'u': far}):
                    pq.write_table(pa.table(columns), name, use_deprecated_int96_timestamps=True)
                """);
        for (String name : List.of("fine", "far")) {
            read(open(name));
            python("same(load('read.arrows'), pa.table({'t': " + name + "}))");
        }
        assertThatThrownBy(() -> open("both")).hasMessageContaining("INT96 timestamps have both nanoseconds and years");
    }

    @Test
    void batchesOfLargeValuesStaySmall() throws IOException {
        python("""
                values = pa.DictionaryArray.from_arrays([0] * 3000 + [1] * 60, ['', 'x' * 2**20])
                table = pa.table({'n': range(3060), 'text': values, 'list': pa.ListArray.from_arrays(range(3061), values)})
                pq.write_table(table, 'in.parquet', store_schema=False)
                """);
        assertThat(read(open("in.parquet"))).isLessThan(2 * Batches.MOST_BYTES + (1 << 20));
        python("same(load('read.arrows'), pq.read_table('in.parquet'))");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    pa.table({'d': pa.array([1], pa.decimal256(50, 2))})          | the decimal field 'd' has 50 digits
                    pa.table({'a': [1], 'A': [2]})                                | 'a' and 'A' differ only in letter case
                    pa.table([[1], [2]], ['a', 'a'])                              | two fields are named 'a'
                    pa.table({'s': pa.array([b'\\xc3', b'\\xa9']).view('string')}) | not valid UTF-8 (in the field 's')
                    pa.table({'s': pa.array([b'\\xed\\xa0\\x80']).view('string')}) | not valid UTF-8 (in the field 's')
                    """)
    void refusesWhatScriptsCannotBeGiven(String table, String message) throws IOException {
        python("pq.write_table(" + table + ", 'in.parquet')");
        assertThatThrownBy(() -> read(open("in.parquet")))
                .hasMessageStartingWith("Cannot read in.parquet: ")
                .hasMessageContaining(message);
    }
}

package dev.pystep.io.parquet;

import dev.pystep.io.Rows;
import dev.pystep.io.Source;
import dev.pystep.io.Split;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetMetadataTest extends ParquetTestBase {
    private record ArrowOrigin(String label, Schema schema, long rows, List<Split> splits) implements Source {}

    /** Writes the values of {@code in.parquet} again by one of the three ways in which a sink learns that they are the same. */
    private void pass(String route) throws IOException {
        ParquetSource source = open("in.parquet");
        if (route.equals("lineage")) {
            copy(source, null);
            return;
        }
        read(source);
        python("read = load('read.arrows'); save(read.append_column('row', [list(range(len(read)))]), 'in.arrows')");
        Set<String> untouched = route.equals("untouched") ? names(source) : Set.of();
        write(schema -> new Rows("out.parquet", schema, List.of(source), untouched, false), null, names(source));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lineage", "untouched", "unchanged"})
    void aFieldKeepsWhatIsSaidOfIt(String route) throws IOException {
        python("""
                inner = pa.field('x', pa.int8(), False, {'PARQUET:field_id': '9'})
                schema = pa.schema([
                    pa.field('id', pa.int64(), False, {'PARQUET:field_id': '7', 'unit': 'piece'}),
                    pa.field('s', pa.struct([inner]), metadata={'PARQUET:field_id': '8'}),
                    pa.field('price', pa.decimal128(5, 2), metadata={'PARQUET:field_id': '10'}),
                    ('half', pa.float16()), ('large', pa.large_string()), ('pair', pa.list_(pa.int8(), 2)), ('span', pa.duration('s')),
                ], metadata={'owner': 'sales'})
                columns = [[1, 2], [{'x': 1}, None], [Decimal('-1.25'), None], pa.array([0.5, None]).cast(pa.float16()), ['a', None], [[1, 2], [3, 4]], [1, 2]]
                pq.write_table(pa.table(columns, schema=schema), 'in.parquet')
                """);
        pass(route);
        python("""
                before, after = pq.read_table('in.parquet'), pq.read_table('out.parquet')
                assert after.drop_columns('row').equals(before, check_metadata=True), after.schema
                assert not [name for name in os.listdir() if name.startswith('.')]
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lineage", "untouched", "unchanged"})
    void pandasReadsBackWhatItSaved(String route) throws IOException {
        python("""
                import pandas
                frame = pandas.DataFrame({
                    'n': pandas.array([2**60 + 1, None, 3], 'Int64'),
                    'month': pandas.period_range('2024-01', periods=3, freq='M'),
                    'size': pandas.Categorical(['large', None, 'small'], ['small', 'unused', 'large'], ordered=True),
                }, index=pandas.Index(['a', 'b', 'c'], name='key'))
                frame.to_parquet('in.parquet')
                """);
        pass(route);
        python("pandas.testing.assert_frame_equal(pandas.read_parquet('out.parquet'), frame.assign(row=range(3)))");
    }

    @Test
    void aRangeIndexLastsOnlyWhileAllRowsDo() throws IOException {
        python("""
                import pandas
                frame = pandas.DataFrame({'size': pandas.Categorical(list('bab'), list('cba'))}, index=pandas.RangeIndex(101, 104))
                frame.to_parquet('in.parquet')
                """);
        copy(open("in.parquet"), null);
        python("assert list(pandas.read_parquet('out.parquet').index) == [101, 102, 103]");
        select(open("in.parquet"), new long[] {0, 0, 2}, 9, null);
        python("""
                found = pandas.read_parquet('out.parquet')
                assert list(found.index) == [0, 1, 2] and list(found['size'].cat.categories) == list('cba')
                assert chunks('out.parquet')[0]['size'].statistics.min == 'b'
                """);
    }

    @Test
    void nothingDescribesAFieldThatChanged() throws IOException {
        python("""
                import pandas
                table = pa.Table.from_pandas(pandas.DataFrame({'k': [1], 'month': pandas.period_range('2024-01', periods=1, freq='M')}))
                month = table.field(1).with_nullable(False).with_metadata({'PARQUET:field_id': '7', 'unit': 'month'})
                pq.write_table(table.set_column(1, month, table[1]), 'in.parquet')
                """);
        ParquetSource source = open("in.parquet");
        read(source);
        Files.copy(folder.resolve("read.arrows"), folder.resolve("in.arrows"));
        write(schema -> new Rows("out.parquet", schema, List.of(source), Set.of("k"), false), null, Set.of("k"));
        python("""
                schema = pq.read_schema('out.parquet')
                assert schema.field('month').equals(pa.field('month', pa.int64()), check_metadata=True)
                assert [column['name'] for column in schema.pandas_metadata['columns']] == ['k']
                """);
    }

    @Test
    void anArrowOriginIsKeptAlike() throws IOException {
        python("""
                fields = [pa.field('id', pa.large_string(), False, {'PARQUET:field_id': '7', 'unit': 'piece'})]
                table = pa.table([['a']], schema=pa.schema(fields, metadata={'owner': 'sales'}))
                save(table, 'in.arrows')
                """);
        write(
                schema -> new Rows(
                        "out.parquet",
                        schema,
                        List.of(new ArrowOrigin("in", schema, 1, List.of())),
                        Set.of("id"),
                        false),
                null,
                Set.of("id"));
        python("assert pq.read_table('out.parquet').equals(table, check_metadata=True)");
    }

    @Test
    void sortKeysAreKeptWithinARowGroupOfTheOrigin() throws IOException {
        python("""
                keys = (pq.SortingColumn(1, descending=True),)
                pq.write_table(pa.table({'a': [1, 2, 3, 4], 'b': [2, 1, 9, 8]}), 'in.parquet', 2, sorting_columns=keys)
                """);
        select(open("in.parquet"), new long[] {0, 1, 1}, 9, null);
        python("assert pq.read_metadata('out.parquet').row_group(0).sorting_columns == keys");
        copy(open("in.parquet"), null);
        python(
                "assert sizes('out.parquet') == [4] and not pq.read_metadata('out.parquet').row_group(0).sorting_columns");
    }
}

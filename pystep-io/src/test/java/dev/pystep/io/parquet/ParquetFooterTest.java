package dev.pystep.io.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pystep.PystepException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.parquet.format.AesGcmV1;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.EncryptionAlgorithm;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.SchemaElement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that pyarrow does not write: those of older writers, and damaged ones. */
class ParquetFooterTest extends ParquetTestBase {
    private void editFooter(Consumer<FileMetaData> edit) throws IOException {
        Path path = folder.resolve("in.parquet");
        ParquetFile file = new ParquetFile("in.parquet", path);
        edit.accept(file.footer);
        Bytes bytes = new Bytes();
        bytes.add(Files.readAllBytes(path), 0, (int) file.dataEnd);
        Thrift.write(file.footer, bytes);
        Bytes.putInt(bytes.reserve(8), bytes.size, bytes.size - (int) file.dataEnd);
        Bytes.putInt(bytes.array, bytes.size + 4, ParquetFile.MAGIC);
        Files.write(path, Arrays.copyOf(bytes.array, bytes.size + 8));
    }

    private static Stream<ColumnMetaData> chunks(FileMetaData footer) {
        return footer.getRow_groups().stream()
                .flatMap(group -> group.getColumns().stream())
                .map(ColumnChunk::getMeta_data);
    }

    @Test
    void readsListsOfTwoLevelsAndBareRepeatedFields() throws IOException {
        python("""
                kind = pa.list_(pa.field('element', pa.int32(), False))
                schema = pa.schema([('two', kind), pa.field('bare', kind, False), ('tuples', kind)])
                pq.write_table(pa.table([[[1, 2], None, []], [[], [3], [4, 5]], [None, [6], []]], schema=schema), 'in.parquet', store_schema=False)
                """);
        editFooter(footer -> {
            List<SchemaElement> schema = footer.getSchema();
            schema.get(3).setRepetition_type(FieldRepetitionType.REPEATED);
            schema.get(6).setRepetition_type(FieldRepetitionType.REPEATED).setName("bare");
            schema.get(8).setName("array");
            schema.subList(4, 6).clear();
            schema.remove(2);
        });
        read(open("in.parquet"));
        python("""
                assert load('read.arrows').to_pydict() == {
                    'two': [[1, 2], None, []], 'bare': [[], [3], [4, 5]], 'tuples': [None, [{'element': 6}], []]}
                """);
    }

    @Test
    void readsAndCopiesAFileWithCountsOfZeroAndOnlyConvertedTypes() throws IOException {
        python("""
                table = sample(300).select(['int8', 'uint64', 'wealth', 'text', 'json', 'day', 'points', 'map'])
                pq.write_table(table, 'in.parquet', store_schema=False)
                """);
        editFooter(footer -> {
            footer.setNum_rows(0).getSchema().forEach(SchemaElement::unsetLogicalType);
            chunks(footer).forEach(chunk -> chunk.setNum_values(0));
        });
        read(open("in.parquet"));
        copy(open("in.parquet"), null);
        python("same(load('read.arrows'), table); same(pq.read_table('out.parquet').drop_columns('row'), table)");
    }

    @Test
    void doesNotCopyTheStatisticsOfAWriterWithoutColumnOrders() throws IOException {
        python("pq.write_table(pa.table({'s': ['a', 'é']}), 'in.parquet')");
        editFooter(footer -> {
            footer.unsetColumn_orders();
            chunks(footer).forEach(chunk -> chunk.getStatistics().setMax_value(new byte[] {'a'}));
        });
        copy(open("in.parquet"), null);
        python("assert chunks('out.parquet')[0]['s'].statistics.max == 'é'");
    }

    @Test
    void refusesAnEncryptedFile() throws IOException {
        python(
                "pq.write_table(pa.table({'n': [1]}), 'in.parquet'); open('secret', 'wb').write(b'PARE' + bytes(40) + b'PARE')");
        editFooter(footer -> footer.setEncryption_algorithm(EncryptionAlgorithm.AES_GCM_V1(new AesGcmV1())));
        assertThatThrownBy(() -> open("in.parquet")).hasMessageContaining("encrypted");
        assertThatThrownBy(() -> open("secret")).hasMessageContaining("encrypted");
    }

    @Test
    void tellsACutFileFromOneOfAnotherFormat() throws IOException {
        python("""
                pq.write_table(pa.table({'n': [1]}), 'in.parquet')
                open('cut', 'wb').write(open('in.parquet', 'rb').read()[:-9]), open('text', 'w').write('a,b\\n1,2\\n3,4\\n5,6')
                """);
        assertThatThrownBy(() -> open("cut")).hasMessage("Cannot read cut: it ends too early, and so was cut short");
        assertThatThrownBy(() -> open("text")).hasMessage("Cannot read text: it is not a Parquet file");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void aWrongRowCountIsAnErrorAndNotOtherRows(int rows) throws IOException {
        python("pq.write_table(pa.table({'l': [[1, 2], [3, 4], [5]]}), 'in.parquet')");
        editFooter(footer -> footer.getRow_groups().get(0).setNum_rows(rows));
        assertThatThrownBy(() -> read(open("in.parquet"))).hasMessageContaining("as many rows as its row group");
    }

    @Test
    void noticesDamageToItsOwnPagesByTheirChecksums() throws IOException {
        python("save(pa.table({'n': range(1000)}), 'in.arrows')");
        write("none");
        python("with open('out.parquet', 'r+b') as file: file.seek(500), file.write(b'!')");
        assertThatThrownBy(() -> read(open("out.parquet"))).hasMessageContaining("checksum");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "compression='none'",
                "compression='snappy', data_page_version='2.0'",
                "compression='none', use_dictionary=False, column_encoding={'n': 'DELTA_BINARY_PACKED', 'text': 'DELTA_BYTE_ARRAY'}"
            })
    void randomDamageNeverEscapesAsAnotherKindOfFailure(String options) throws IOException {
        python("pq.write_table(sample(40).select(['n', 'flag', 'cents', 'text', 'zoned', 'map']), 'in.parquet', "
                + options + ")");
        byte[] intact = Files.readAllBytes(folder.resolve("in.parquet"));
        Random dice = new Random(7);
        int refused = 0;
        for (int round = 0; round < Integer.getInteger("pystep.rounds", 300); round++) {
            byte[] damaged = intact.clone();
            damaged[dice.nextInt(damaged.length)] = (byte) dice.nextInt();
            Files.write(folder.resolve("in.parquet"), damaged);
            try {
                ParquetSource source = open("in.parquet");
                assertThat(source.rows()).isEqualTo(40);
                if (round % 2 == 0) {
                    read(source);
                } else {
                    select(source, new long[] {1, 1, 39}, 10, null);
                }
            } catch (PystepException e) {
                assertThat(e).hasMessageStartingWith("Cannot read in.parquet: ");
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(30);
    }

    @Test
    void aMapWithOptionalKeysIsReadButNotCopied() throws IOException {
        python("""
                pairs = pa.list_(pa.field('element', pa.struct({'key': pa.string(), 'value': pa.int8()}), False))
                pq.write_table(pa.table({'m': pa.array([[('k', 1)], None], pairs)}), 'in.parquet', store_schema=False)
                """);
        editFooter(footer -> {
            footer.getSchema().get(1).setConverted_type(ConvertedType.MAP).unsetLogicalType();
            footer.getSchema().remove(2);
            footer.getSchema().get(2).setRepetition_type(FieldRepetitionType.REPEATED);
        });
        read(open("in.parquet"));
        python("assert load('read.arrows')['m'].to_pylist() == [[('k', 1)], None]");
        assertThat(ParquetSink.copyable(open("in.parquet"))).isEmpty();
    }
}

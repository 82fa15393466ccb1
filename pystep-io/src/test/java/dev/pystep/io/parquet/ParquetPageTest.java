package dev.pystep.io.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pages in forms that pyarrow does not write. */
class ParquetPageTest {
    private static ByteReader reader(Bytes bytes) {
        return new ByteReader(bytes.array, 0, bytes.size);
    }

    private static Bytes compressed(CompressionCodec codec, String text) throws IOException {
        Bytes out = new Bytes();
        Codecs.compress(codec, text.getBytes(StandardCharsets.UTF_8), text.length(), out);
        return out;
    }

    private static String decompressed(CompressionCodec codec, Bytes stored, int size) throws IOException {
        Bytes out = new Bytes();
        Codecs.decompress(codec, reader(stored), size, out);
        return new String(out.array, 0, out.size, StandardCharsets.UTF_8);
    }

    @Test
    void readsLevelsThatArePackedFromTheHighestBit() throws IOException {
        Bytes body = new Bytes();
        body.add(new byte[] {0b00000101, 0b00111001, 0b01110111, 42, 0, 0, 0}, 0, 7);
        ColumnDescriptor column =
                new ColumnDescriptor(new SchemaElement("n").setType(Type.INT32), List.of("n"), 0, 0, 7);
        PageHeader header = new PageHeader(PageType.DATA_PAGE, 7, 7)
                .setData_page_header(new DataPageHeader(8, Encoding.PLAIN, Encoding.BIT_PACKED, Encoding.BIT_PACKED));
        ColumnData window = new ColumnData().reset(column);
        new DataPage(header, reader(body), column, null, new ValueDecoder.Buffers()).read(window, 100);
        assertThat(window.definitions).startsWith(0, 1, 2, 3, 4, 5, 6, 7);
        assertThat(window.values.integer(window.ids[0])).isEqualTo(42);
    }

    @Test
    void readsTheOldLz4WithAndWithoutHadoopsFrames() throws IOException {
        Bytes framed = new Bytes();
        for (String block : List.of("first, ", "second")) {
            Bytes bytes = compressed(CompressionCodec.LZ4_RAW, block);
            framed.add(
                    ByteBuffer.allocate(8)
                            .putInt(block.length())
                            .putInt(bytes.size)
                            .array(),
                    0,
                    8);
            framed.add(bytes.array, 0, bytes.size);
        }
        assertThat(decompressed(CompressionCodec.LZ4, framed, 13)).isEqualTo("first, second");
        assertThat(decompressed(CompressionCodec.LZ4, compressed(CompressionCodec.LZ4_RAW, "a bare block"), 12))
                .isEqualTo("a bare block");
    }

    @ParameterizedTest
    @EnumSource(names = {"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW"})
    void aFalseSizeIsRefusedWithoutMakingRoomForIt(CompressionCodec codec) throws IOException {
        Bytes stored = compressed(codec, "a few bytes");
        for (int size : new int[] {10, 12, Integer.MAX_VALUE}) {
            Bytes out = new Bytes();
            assertThatThrownBy(() -> Codecs.decompress(codec, reader(stored), size, out))
                    .hasMessageContaining("damaged");
            assertThat(out.array.length).isLessThan(16 << 20);
        }
    }

    @Test
    void runsAndPackedGroupsOfEveryWidthAreReadBack() throws IOException {
        Random dice = new Random(5);
        for (int bitWidth = 1; bitWidth < 31; bitWidth++) {
            int[] numbers = new int[1 + dice.nextInt(500)];
            for (int i = 0; i < numbers.length; i++) {
                numbers[i] = i > 0 && dice.nextInt(8) > 0 ? numbers[i - 1] : dice.nextInt(1 << bitWidth);
            }
            Bytes encoded = new Bytes();
            RleEncoder.encode(numbers, numbers.length, bitWidth, encoded);
            int[] decoded = new int[numbers.length];
            new RleDecoder(reader(encoded), bitWidth, 1 << bitWidth).read(decoded, decoded.length);
            assertThat(decoded).isEqualTo(numbers);
        }
    }
}

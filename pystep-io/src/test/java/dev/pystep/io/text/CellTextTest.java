package dev.pystep.io.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.FieldTypes;
import dev.pystep.io.FormatOptions;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Random;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.junit.jupiter.api.Test;

/** Numbers and times are read and written a word at a time. Java's own parsers are the oracle. */
class CellTextTest {
    private static final int ROUNDS = 5_000;

    private final Random random = new Random(1);

    @Test
    void wholeNumbersOfAnyLengthAreRead() {
        for (int round = 0; round < ROUNDS; round++) {
            long number = random.nextLong() >> random.nextInt(64);
            assertThat(read(Long.toString(number), "integer")).isEqualTo(number);
        }
    }

    @Test
    void decimalsAreReadAndWrittenBack() {
        for (int round = 0; round < ROUNDS; round++) {
            long whole = random.nextLong(100_000_000) >> random.nextInt(30);
            String places = (random.nextInt(1_000_000) >> random.nextInt(20)) + "1";
            String text = (random.nextBoolean() ? "-" : "") + whole + "." + places;
            assertThat(read(text, "double")).isEqualTo(Double.parseDouble(text));
            ByteBuilder out = new ByteBuilder();
            NumberText.put(Double.parseDouble(text), out);
            assertThat(textOf(out)).isEqualTo(text);
        }
    }

    @Test
    void timestampsAreWrittenAndReadBack() {
        for (int round = 0; round < ROUNDS; round++) {
            int micros = random.nextInt(1_000_000)
                    / (int) Math.pow(10, random.nextInt(7))
                    * (int) Math.pow(10, round % 3)
                    % 1_000_000;
            long second = random.nextLong(-62_000_000_000L, 253_000_000_000L);
            LocalDateTime time = LocalDateTime.ofEpochSecond(second, 1000 * micros, ZoneOffset.UTC);
            ByteBuilder out = new ByteBuilder();
            TimeText.putTimestamp(1_000_000 * second + micros, 1000, out);
            assertThat(LocalDateTime.parse(textOf(out).replace(' ', 'T'))).isEqualTo(time);
            assertThat(textOf(out)).doesNotMatch(".*\\.\\d*0");
            assertThat(read(textOf(out), "timestamp")).isEqualTo(time);
        }
    }

    @Test
    void longDurationsAndFarYearsKeepAllDigits() {
        ByteBuilder out = new ByteBuilder();
        TimeText.putClock(-(1205 * 3600 + 7), 1_000_000_000, out);
        TimeText.putDate(LocalDateTime.of(120_034, 2, 3, 0, 0).toLocalDate().toEpochDay(), out.put(' '));
        assertThat(textOf(out)).isEqualTo("-1205:00:07 120034-02-03");
    }

    /** The cell is followed by digits that are not its own, or by the end of its array. */
    private Object read(String cell, String type) {
        byte[] bytes = ("7" + cell + "7".repeat(random.nextInt(10))).getBytes(StandardCharsets.UTF_8);
        ColumnShape shape = new ColumnShape('.', FormatOptions.NONE, false);
        shape.add(bytes, 1, 1 + cell.length(), false);
        CellType found = shape.type("cell", false);
        assertThat(FieldTypes.nameOf(found.field())).as(cell).isEqualTo(type);
        ColumnBuilder builder = new ColumnBuilder(found, 1);
        builder.add(bytes, 1, 1 + cell.length());
        try (BufferAllocator allocator = new RootAllocator();
                FieldVector vector = found.field().createVector(allocator)) {
            builder.moveTo(vector);
            return vector.getObject(0);
        }
    }

    private static String textOf(ByteBuilder out) {
        return new String(out.array(), 0, out.length(), StandardCharsets.US_ASCII);
    }
}

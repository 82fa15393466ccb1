package dev.pystep.io.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.FieldTypes;
import dev.pystep.io.FormatOptions;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ColumnShapeTest {
    private static final List<String> CELLS = List.of(
            "7",
            "0.5",
            "0,5",
            ".5",
            "1.5e3",
            "1,234",
            "1.234",
            "1 234",
            "1,234.5",
            "1.234,5",
            "1 234,5",
            "1.234.567",
            "1,234,567",
            "NaN");

    @Test
    void theOrderOfCellsDecidesNothing() {
        Random random = new Random(1);
        for (int round = 0; round < 5_000; round++) {
            char usualMark = random.nextBoolean() ? ',' : '.';
            List<String> cells = new ArrayList<>(
                    random.ints(3, 0, CELLS.size()).mapToObj(CELLS::get).toList());
            String first = readingOf(cells, usualMark);
            Collections.shuffle(cells, random);
            assertThat(readingOf(cells, usualMark))
                    .as(cells + " with " + usualMark)
                    .isEqualTo(first);
        }
    }

    @Test
    void oneCellShowsTheDecimalMarkOfAll() {
        assertThat(readingOf(List.of("1,234", "0.5"), ',')).isEqualTo("double with .");
        assertThat(readingOf(List.of("1.234", "0,5"), ',')).isEqualTo("double with ,");
        assertThat(readingOf(List.of("1.234", "1,234"), ',')).isEqualTo("string");
        assertThat(readingOf(List.of("1.234.567", "0.5"), ',')).isEqualTo("string");
    }

    private static String readingOf(List<String> cells, char usualMark) {
        ColumnShape shape = new ColumnShape(usualMark, FormatOptions.NONE, false);
        for (String cell : cells) {
            byte[] text = cell.getBytes(StandardCharsets.UTF_8);
            shape.add(text, 0, text.length, false);
        }
        return FieldTypes.nameOf(shape.type("a", false).type.field())
                + shape.decimalMark().map(mark -> " with " + mark).orElse("");
    }
}

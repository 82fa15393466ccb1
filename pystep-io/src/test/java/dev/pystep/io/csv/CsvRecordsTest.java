package dev.pystep.io.csv;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CsvRecordsTest {
    private static final List<String> PIECES =
            List.of("a", "-1", "é", "¦", "¬", ",", "\t", "\"", "#", "\n", "\r", "\r\n", "\u0001", "x".repeat(70));

    @ParameterizedTest
    @ValueSource(chars = {',', '\t', '¦'})
    void recordsComeBackAsTheyWereWritten(char delimiter) throws IOException {
        Random random = new Random(delimiter);
        List<List<String>> rows = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        while (text.length() < 1 << 20) {
            List<String> cells = new ArrayList<>();
            StringJoiner line = new StringJoiner(String.valueOf(delimiter), "", random.nextBoolean() ? "\n" : "\r\n");
            for (int left = 2 + random.nextInt(random.nextInt(50) == 0 ? 200 : 6); left > 0; left--) {
                String cell = cell(random);
                boolean quoted = random.nextInt(9) == 0 || cell.matches("(?s)\".*|.*[\r\n" + delimiter + "].*");
                line.add(quoted ? '"' + cell.replace("\"", "\"\"") + '"' : cell);
                cells.add(cell.isEmpty() && !quoted ? null : cell);
            }
            rows.add(cells);
            text.append(line);
        }

        byte[] bytes = text.toString().getBytes(StandardCharsets.UTF_8);
        CsvRecords records = new CsvRecords(new ByteArrayInputStream(bytes), delimiter, 0, false);
        CsvRecords again = new CsvRecords(new ByteArrayInputStream(bytes), delimiter, 0, false);
        for (List<String> row : rows) {
            assertThat(records.next()).isTrue();
            assertThat(records.row().cells()).isEqualTo(row);
            again.split(records.buffer(), records.start(), records.end());
            assertThat(again.row().cells()).isEqualTo(row);
        }
        assertThat(records.next()).isFalse();
    }

    private static String cell(Random random) {
        StringBuilder cell = new StringBuilder();
        for (int left = random.nextInt(4); left > 0; left--) {
            cell.append(PIECES.get(random.nextInt(random.nextBoolean() ? 3 : PIECES.size())));
        }
        return cell.toString();
    }
}

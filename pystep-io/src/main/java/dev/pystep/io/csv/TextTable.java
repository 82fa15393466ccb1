package dev.pystep.io.csv;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The start of a CSV output, laid out for a terminal. */
public final class TextTable {
    private static final int MAX_WIDTH = 40;

    private TextTable() {}

    public static String of(Path csv, long mostRows) throws IOException {
        List<List<String>> rows = new ArrayList<>();
        long more = 0;
        try (InputStream text = Files.newInputStream(csv)) {
            for (CsvRecords records = new CsvRecords(text); records.next(); ) {
                if (rows.size() <= mostRows) {
                    rows.add(
                            records.row().cells().stream().map(TextTable::shown).toList());
                } else {
                    more++;
                }
            }
        }
        if (rows.isEmpty()) {
            return "";
        }
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows) {
            Arrays.setAll(widths, i -> Math.max(widths[i], length(row.get(i))));
        }
        rows.add(1, Arrays.stream(widths).mapToObj("─"::repeat).toList());
        StringBuilder table = new StringBuilder();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                line.append(row.get(i)).append(" ".repeat(widths[i] - length(row.get(i)) + 2));
            }
            table.append(line.toString().stripTrailing()).append('\n');
        }
        String rest =
                String.format(Locale.ROOT, "… and %,d more rows: write them to a file with -o, or to a pipe\n", more);
        return table + (more == 0 ? "" : rest);
    }

    /** Control characters are not passed on: a terminal would obey them. */
    private static String shown(@Nullable String cell) {
        String text = cell == null ? "" : cell.isEmpty() ? "\"\"" : cell.replaceAll("\\p{Cc}", "·");
        return length(text) <= MAX_WIDTH ? text : text.substring(0, text.offsetByCodePoints(0, MAX_WIDTH - 1)) + "…";
    }

    private static int length(String text) {
        return text.codePointCount(0, text.length());
    }
}

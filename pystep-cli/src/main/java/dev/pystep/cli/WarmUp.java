package dev.pystep.cli;

import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Loads the classes that usual runs need. The launcher runs this once, for the JVM to archive them. */
final class WarmUp {
    private static final String ROWS = """
            n,x,s,b,d,t
            1,1.5,é,true,2024-01-31,2024-01-31 10:00:00
            2,,b,false,2024-02-01,2024-02-01 10:00:00.5
            3,2.25,"c,d",true,2024-02-02,2024-02-02 10:00:00
            """;

    private static final String FORMATS = """
            params: {p: 1}
            inputs: {in: in.%s}
            steps:
            - name: cell
              mode: cell
              column: y
              type: double
              script: "def process(row): return row['n'] / (row['n'] - 2) / 3"
              error_output: failed.%1$s
            - mode: rows
              output: out.%1$s
              script: |
                def process(row):
                    for part in row['s'].upper().split(','):
                        yield {**row, 's': part}
            """;

    private static final String QUERY = """
            inputs: {in: in.parquet}
            steps:
              - {name: copy, script: "def process(row): return row"}
              - {name: sums, sql: "select s, sum(n) as n from copy group by all"}
              - {mode: partition, as: dicts, partition_by: s, script: "def process(rows): return rows", output: sums.csv}
            """;

    private WarmUp() {}

    public static void main(String[] arguments) throws IOException {
        // With these a few rows go where otherwise only a large input does, as to the compiler.
        System.setProperty("pystep.eager", "true");
        System.setProperty("pystep.split.bytes", "32");
        try (TempFolder scratch = TempFolder.create()) {
            Path folder = scratch.path();
            Files.writeString(folder.resolve("in.csv"), ROWS);
            Path script = Files.writeString(folder.resolve("step.py"), "def process(row): return row");
            Console console = Main.prepare();
            for (String format : List.of("parquet", "jsonl")) {
                Main.execute(
                        console, "run", script.toString(), "-i", folder + "/in.csv", "-o", folder + "/in." + format);
            }
            for (String pipeline : List.of(
                    FORMATS.formatted("csv"), FORMATS.formatted("jsonl"), FORMATS.formatted("parquet"), QUERY)) {
                Path file = Files.writeString(folder.resolve("pipeline.yaml"), pipeline);
                Main.execute(console, "run", file.toString(), "--report", folder + "/report.json");
            }
        }
        System.exit(Main.DONE);
    }
}

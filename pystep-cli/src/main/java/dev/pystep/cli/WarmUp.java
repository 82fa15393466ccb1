package dev.pystep.cli;

import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the classes that a usual run needs. The launcher runs this once, for the JVM to archive them. */
final class WarmUp {
    private static final String[][] ROUTES = {
        {"in.csv", "kept.csv"}, {"out.parquet", "kept.parquet"}, {"in.csv", "out.jsonl"}, {"out.jsonl", "kept.jsonl"}
    };

    private WarmUp() {}

    public static void main(String[] arguments) throws IOException {
        try (TempFolder scratch = TempFolder.create()) {
            Path folder = scratch.path();
            Files.writeString(folder.resolve("in.csv"), "n,x,s,b,d\n1,1.5,a,true,2024-01-31\n2,,b,false,2024-02-01\n");
            Files.writeString(folder.resolve("step.py"), "def process(row): return {**row, 'y': str(row['n'])}");
            Path pipeline = Files.writeString(
                    folder.resolve("pipeline.yaml"),
                    "{params: {p: 1}, inputs: {in: in.csv}, steps: [{script_file: step.py, output: out.parquet}]}");
            String report = folder.resolve("report.json").toString();
            Console console = Console.ofSystem();
            Main.execute(console, "run", pipeline.toString(), "--report", report);
            Files.writeString(folder.resolve("filter.py"), "def process(row): return row if row['n'] > 1 else None");
            for (String[] files : ROUTES) {
                Main.execute(
                        console,
                        "run",
                        folder + "/filter.py",
                        "-i",
                        folder + "/" + files[0],
                        "-o",
                        folder + "/" + files[1]);
            }
            Main.execute(console, "run", folder + "/step.py", "-i", folder + "/out.parquet", "--adds", "y=string");
        }
        System.exit(Main.DONE);
    }
}

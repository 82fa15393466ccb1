package dev.pystep.cli;

import dev.pystep.internal.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the classes that a usual run needs. The launcher runs this once, for the JVM to archive them. */
final class WarmUp {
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
            Main.execute(console, "run", folder + "/step.py", "-i", folder + "/out.parquet", "--adds", "y=string");
        }
        System.exit(Main.DONE);
    }
}

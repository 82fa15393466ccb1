package dev.pystep.benchmarks;

import dev.pystep.Mode;
import dev.pystep.PythonStep;
import dev.pystep.spark.SparkResult;
import dev.pystep.spark.SparkSteps;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A warm session. For each line "FORM WORK" on standard input, it runs that from Parquet to Parquet, and prints the seconds. */
public final class OnSpark {
    private OnSpark() {}

    /** The folder of the scripts, the input and the output. */
    public static void main(String[] arguments) throws IOException {
        try (SparkSession spark = SparkSession.builder().getOrCreate();
                BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line; (line = lines.readLine()) != null; ) {
                String[] words = line.split(" ", -1);
                long start = System.nanoTime();
                Dataset<Row> orders = spark.read().parquet(arguments[1]);
                if (words[0].equals("copy")) {
                    orders.write().parquet(arguments[2]);
                } else {
                    PythonStep.Builder step = step(words[1], Files.readString(Path.of(arguments[0], words[1] + ".py")));
                    try (SparkResult result = SparkSteps.apply(
                            orders, step.compile(words[0].equals("pystep")).build())) {
                        result.output().write().parquet(arguments[2]);
                    }
                }
                System.out.println((System.nanoTime() - start) / 1e9);
            }
        }
    }

    private static PythonStep.Builder step(String work, String script) {
        return switch (work) {
            case "net" -> PythonStep.cell("net", script).type("double");
            case "clean" -> PythonStep.row(script).adds("domain", "string").adds("tier", "string");
            default ->
                PythonStep.builder(Mode.PARTITION, script)
                        .partitionBy("customer")
                        .adds("z", "double");
        };
    }
}

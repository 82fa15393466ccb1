package dev.pystep.cli;

import dev.pystep.importer.Importer;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "import", description = "Converts the Python steps of Pentaho, Kettle, Hop or Dataiku into a pipeline.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ImportCommand implements Runnable {
    private final Console console;

    @Parameters(paramLabel = "FILE", description = "A .ktr, .hpl or .shaker file.")
    private Path file;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            required = true,
            description = "The folder for pipeline.yaml and its scripts.")
    private Path folder;

    ImportCommand(Console console) {
        this.console = console;
    }

    @Override
    public void run() {
        Importer.Outcome made = Importer.convert(file, folder);
        console.say(made.converted() + " Python step" + (made.converted() == 1 ? "" : "s") + " → " + made.pipeline());
        list("Not converted. The pipeline runs once each `todo` is seen to:", made.gaps());
        list("Notes:", made.notes());
    }

    private void list(String title, List<String> items) {
        if (!items.isEmpty()) {
            console.say(title);
            items.forEach(item -> console.say("  " + item.replaceAll("\\p{Cntrl}", " ")));
        }
    }
}

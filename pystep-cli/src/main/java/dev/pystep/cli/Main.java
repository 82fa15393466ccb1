package dev.pystep.cli;

import dev.pystep.PystepException;
import dev.pystep.io.storage.Descriptors;
import dev.pystep.spi.util.Json;
import dev.pystep.spi.util.TempFolder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The {@code pystep} command. */
@Command(
        name = "pystep",
        description = "Runs Python over the rows of a file or a pipeline.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        sortSynopsis = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 100,
        versionProvider = Main.class)
public final class Main implements CommandLine.IVersionProvider {
    static final int DONE = 0;
    static final int FAILED = 1;
    static final int WRONG = 2;
    /** As shells report a program that SIGPIPE has ended. */
    static final int PIPE_CLOSED = 128 + 13;

    @Option(
            names = "--debug",
            scope = ScopeType.INHERIT,
            order = 99,
            description = "Show Java's stack trace with an error.")
    private boolean debug;

    public static void main(String[] arguments) {
        Console console = prepare();
        Thread preloader = new Thread(Main::preload, "pystep-preload");
        preloader.setDaemon(true);
        preloader.start();
        System.exit(execute(console, arguments));
    }

    /** Jackson and Arrow take a fifth of a short run to initialise. Another core can do that while the arguments are read. */
    private static void preload() {
        Json.parse(Json.text(Map.of("warm", List.of(1))));
        try (BufferAllocator allocator = new RootAllocator()) {
            VectorSchemaRoot.create(new Schema(List.of(Field.nullable("warm", ArrowType.Utf8.INSTANCE))), allocator)
                    .close();
        }
    }

    /** Sets up the process, which must be pystep's own. */
    static Console prepare() {
        Descriptors.recordInherited();
        // Standard output carries data only, whatever a library prints.
        System.setOut(System.err);
        // This driver would print each of the server's errors itself, with any secret in it unmasked.
        System.setProperty("mariadb.logging.disable", "true");
        try {
            TempFolder.shelterLibraries();
        } catch (PystepException e) {
            // A command that needs the temporary folder will say so itself.
        }
        return Console.ofSystem();
    }

    static int execute(Console console, String... arguments) {
        Main main = new Main();
        Progress progress = new Progress(console);
        CommandLine commands = new CommandLine(main).addSubcommand(new RunCommand(console, progress));
        // Reading a command's annotations takes time that a run should not wait for.
        if (arguments.length == 0 || !arguments[0].equals("run")) {
            commands.addSubcommand(new PreviewCommand(console, progress))
                    .addSubcommand(new InferCommand(console, progress))
                    .addSubcommand(new NewCommand(console, progress))
                    .addSubcommand(new CheckCommand(console, progress))
                    .addSubcommand(new ImportCommand(console))
                    .addSubcommand(new ServeCommand(console))
                    .addSubcommand(new DoctorCommand(console))
                    .addSubcommand(new CompletionCommand(console));
        }
        return commands.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(console.textOut())
                .setParameterExceptionHandler((wrong, unused) -> explain(wrong, console))
                .setExecutionExceptionHandler((failure, command, unused) -> main.explain(failure, console, progress))
                .execute(arguments);
    }

    private static int explain(ParameterException wrong, Console console) {
        CommandLine command = wrong.getCommandLine();
        console.say(String.valueOf(wrong.getMessage()));
        if (wrong instanceof CommandLine.UnmatchedArgumentException unknown
                && !unknown.getSuggestions().isEmpty()) {
            console.say("Did you mean " + String.join(" or ", unknown.getSuggestions()) + "?");
        }
        console.say(
                command.getParent() == null
                        ? command.getUsageMessage(CommandLine.Help.Ansi.OFF).stripTrailing()
                        : "See `" + command.getCommandSpec().qualifiedName() + " --help`.");
        return WRONG;
    }

    private int explain(Exception failure, Console console, Progress progress) {
        if (failure instanceof ClosedPipe) {
            return PIPE_CLOSED;
        }
        if (failure instanceof PystepException known) {
            console.say(String.valueOf(known.getMessage()));
        } else {
            console.say("pystep failed for a reason of its own: " + failure + "\nRun it with --debug to see where.");
        }
        if (debug) {
            console.trace(failure);
        }
        boolean invalid = failure instanceof PystepException known && known.code() == PystepException.Code.INVALID;
        return invalid && !progress.anyRow() ? WRONG : FAILED;
    }

    @Override
    public String[] getVersion() {
        return new String[] {"pystep " + version()};
    }

    static String version() {
        return Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }
}

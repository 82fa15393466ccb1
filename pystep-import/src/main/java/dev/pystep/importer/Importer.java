package dev.pystep.importer;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pystep.PystepException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Converts a file of Pentaho, Kettle, Hop or Dataiku into a pipeline and its scripts. It runs nothing from that file. */
public final class Importer {
    private static final int MOST_BYTES = 32 << 20;

    /**
     * What was written.
     *
     * @param gaps what was not converted; the pipeline does not run until each is seen to
     * @param notes what else differs
     */
    public record Outcome(Path pipeline, int converted, List<String> gaps, List<String> notes) {}

    private Importer() {}

    /** Writes only new files, and only in the folder. */
    public static Outcome convert(Path file, Path folder) {
        Draft draft;
        try (InputStream in = Files.newInputStream(file);
                Reviewer reviewer = new Reviewer()) {
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            if (bytes.length > MOST_BYTES) {
                throw new IOException("it is larger than 32 MiB");
            }
            draft = new Draft(reviewer);
            String name = file.toString().toLowerCase(Locale.ROOT);
            if (name.endsWith(".shaker") || name.endsWith(".json")) {
                new Dataiku(draft).convert(new ObjectMapper().readTree(bytes));
            } else if (name.endsWith(".ktr") || name.endsWith(".hpl") || name.endsWith(".xml")) {
                new Kettle(draft, Xml.parse(bytes), file, folder).convert();
            } else {
                throw new IOException("it is no .ktr, .hpl or .shaker file");
            }
        } catch (IOException e) {
            String why = e instanceof JsonProcessingException json
                    ? json.getOriginalMessage()
                    : e instanceof NoSuchFileException ? "there is no such file" : e.getMessage();
            throw PystepException.invalid("Cannot import " + file + ": " + why);
        }
        if (draft.scripts() == 0) {
            throw PystepException.invalid("Cannot import " + file + ": it has no Python step that is switched on");
        }
        write(draft.files(String.valueOf(file.getFileName())), folder);
        return new Outcome(folder.resolve(Draft.PIPELINE), draft.scripts(), draft.gaps(), draft.notes());
    }

    private static void write(Map<String, String> files, Path folder) {
        for (String name : files.keySet()) {
            if (Files.exists(folder.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                throw PystepException.invalid(
                        "Cannot write " + folder.resolve(name) + ": it exists. Choose another folder");
            }
        }
        try {
            Files.createDirectories(folder);
            for (Map.Entry<String, String> file : files.entrySet()) {
                Files.writeString(folder.resolve(file.getKey()), file.getValue(), StandardOpenOption.CREATE_NEW);
            }
        } catch (IOException e) {
            throw new PystepException(PystepException.Code.DATA, "Cannot write in " + folder + ": " + e, e);
        }
    }
}

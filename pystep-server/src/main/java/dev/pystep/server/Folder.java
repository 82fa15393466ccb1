package dev.pystep.server;

import dev.pystep.io.storage.Staging;
import dev.pystep.io.text.Texts;
import io.javalin.http.Context;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The file calls. They reach only what is under the served folder, with links resolved. */
record Folder(Path root, Path examples) {
    private static final int MOST_FILES = 5_000;
    private static final int MOST_BYTES = 3 << 20;

    /** {@code version} is that which the editor has read; null for a new file. */
    private record Saving(@Nullable String text, @Nullable String version) {}

    Path resolve(@Nullable String path) {
        Path real;
        try {
            real = Staging.realPath(root.resolve(Bodies.require(path, "`path`")));
        } catch (InvalidPathException e) {
            throw new Refused(400, "That is no path");
        }
        // A link that is left is part of a loop, and could later lead anywhere.
        if (!real.startsWith(root)
                || Stream.iterate(real, Objects::nonNull, Path::getParent).anyMatch(Files::isSymbolicLink)
                || !Staging.realPath(real).equals(real)) {
            throw new Refused(403, path + " is outside the folder that is served");
        }
        return real;
    }

    /** Nearest first, and without what is hidden. */
    void list(Context call) throws IOException {
        List<String> files = new ArrayList<>();
        Deque<Path> folders = new ArrayDeque<>(List.of(root));
        for (int seen = 0; !folders.isEmpty() && seen < MOST_FILES; ) {
            for (String name : new TreeSet<>(List.of(
                    Objects.requireNonNullElse(folders.getFirst().toFile().list(), new String[0])))) {
                Path path = folders.getFirst().resolve(name);
                if (name.matches("(?s)\\..*|node_modules|__pycache__") || seen++ >= MOST_FILES) {
                    continue;
                }
                if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
                    folders.add(path);
                } else if (Files.isRegularFile(path) && Staging.realPath(path).startsWith(root)) {
                    files.add(root.relativize(path).toString());
                }
            }
            folders.removeFirst();
        }
        Bodies.reply(call, Map.of("folder", root.toString(), "files", files));
    }

    void read(Context call) throws IOException {
        byte[] bytes = bytesOf(resolve(call.queryParam("path")));
        if (bytes == null) {
            throw new Refused(404, "There is no file " + call.queryParam("path"));
        }
        try {
            Bodies.reply(
                    call,
                    Map.of(
                            "text",
                            Texts.read(new ByteArrayInputStream(bytes)).replace("\r\n", "\n"),
                            "version",
                            versionOf(bytes)));
        } catch (IOException e) {
            throw new Refused(422, "Cannot read " + call.queryParam("path") + ": " + e.getMessage());
        }
    }

    private static byte @Nullable [] bytesOf(Path file) throws IOException {
        if (Files.exists(file) && (!Files.isRegularFile(file) || Files.size(file) > MOST_BYTES)) {
            throw new Refused(413, file.getFileName() + " is no file of at most 3 MiB");
        }
        return Files.exists(file) ? Files.readAllBytes(file) : null;
    }

    private static String versionOf(byte[] bytes) {
        return UUID.nameUUIDFromBytes(bytes).toString();
    }

    /** Whole or not at all, and never over what the editor has not seen. The file keeps its kind of line end. */
    synchronized void write(Context call) throws IOException {
        Path file = resolve(call.queryParam("path"));
        Saving saving = Bodies.json(call, Saving.class);
        String text = Bodies.require(saving.text, "`text`");
        byte[] old = bytesOf(file);
        boolean isWindows = old != null && new String(old, StandardCharsets.ISO_8859_1).contains("\r\n");
        byte[] bytes = (isWindows ? text.replace("\n", "\r\n") : text).getBytes(StandardCharsets.UTF_8);
        if (bytes.length > MOST_BYTES) {
            throw new Refused(413, "A pipeline or a script may have 3 MiB");
        }
        if (old != null && !versionOf(old).equals(saving.version)) {
            throw new Refused(
                    409,
                    call.queryParam("path")
                            + (saving.version == null
                                    ? " exists already"
                                    : " has changed on disk since it was opened"));
        }
        Staging.write(root.relativize(file).toString(), file, bytes);
        Bodies.reply(call, Map.of("version", versionOf(bytes)));
    }

    /** Copies those that are not there yet. */
    void addExamples(Context call) throws IOException {
        try (Stream<Path> all = Files.walk(examples)) {
            for (Path example : all.filter(Files::isRegularFile)
                    .filter(path -> !path.startsWith(examples.resolve("java")))
                    .toList()) {
                Path copy = resolve(examples.relativize(example).toString());
                if (!Files.exists(copy)) {
                    Files.createDirectories(copy.getParent());
                    Files.copy(example, copy);
                }
            }
        }
        call.status(204);
    }
}

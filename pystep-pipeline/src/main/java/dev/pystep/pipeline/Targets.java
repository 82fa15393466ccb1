package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.storage.FileAttributes;
import dev.pystep.io.storage.Staging;
import dev.pystep.io.storage.Urls;
import dev.pystep.spi.util.Spelling;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds out, before any row runs, whether a pipeline's outputs can be written and would harm nothing. */
final class Targets {
    private Targets() {}

    static void check(Pipeline pipeline, boolean takesFolders) {
        boolean standardOutputTaken = false;
        List<Place> outputs = pipeline.outputs();
        for (int i = 0; i < outputs.size(); i++) {
            Place output = outputs.get(i);
            checkLike(output, pipeline.inputs());
            checkEncoding(output);
            if (output.path() != null) {
                check(output.label(), output.path(), pipeline, i, takesFolders);
            } else if (!output.isStandard()) {
                if (outputs.subList(0, i).stream().anyMatch(other -> isSame(output.location(), other.location()))) {
                    throw refusal(output.label(), "it is also an output before this one");
                }
                if (output.location() instanceof Place.Url remote
                        && urlsRead(pipeline).anyMatch(url -> Urls.isSameFile(remote.url(), url))) {
                    throw refusal(output.label(), "the pipeline also reads it. Choose another name");
                }
            } else if (standardOutputTaken) {
                throw PystepException.invalid("Two outputs go to standard output: give one of them a file");
            } else {
                standardOutputTaken = true;
            }
        }
    }

    private static boolean isSame(Place.Location one, Place.Location other) {
        return (one instanceof Place.Url first && other instanceof Place.Url second)
                ? Urls.isSameFile(first.url(), second.url())
                : one.equals(other);
    }

    /** Those of inputs and resources, with an archive in the place of the file within it. */
    private static Stream<String> urlsRead(Pipeline pipeline) {
        Stream<String> inputs = pipeline.inputs().values().stream()
                .flatMap(input -> input.location() instanceof Place.Url remote ? Stream.of(remote.url()) : Stream.of());
        return Stream.concat(inputs, pipeline.downloads().files().values().stream())
                .map(Urls::container);
    }

    /** Checks one path against what the pipeline reads, and against so many of its outputs. */
    static void check(String label, Path path, Pipeline pipeline, int outputs, boolean takesFolder) {
        Path target = Staging.realPath(path);
        boolean isStream = Staging.isStream(path);
        // A descriptor can lead to a regular file, and only then can writing to a stream harm anything.
        if (!isStream || Files.isRegularFile(path)) {
            Stream<Path> archives = urlsRead(pipeline).flatMap(url -> Urls.localPath(url).stream());
            if (Stream.concat(pipeline.files().stream(), archives)
                    .map(Staging::realPath)
                    .anyMatch(target::equals)) {
                throw refusal(label, "the pipeline also reads it. Choose another name");
            }
            if (pipeline.outputs().stream()
                    .limit(outputs)
                    .flatMap(other -> other.files().stream())
                    .filter(other -> !(isStream && Staging.isStream(other)))
                    .map(Staging::realPath)
                    .anyMatch(target::equals)) {
                throw refusal(label, "it is also an output before this one");
            }
        }
        try {
            if (takesFolder && Files.isDirectory(target) && target.getParent() != null) {
                FileAttributes.check(target);
            } else {
                Staging.check(path);
            }
        } catch (IOException e) {
            throw refusal(label, IoErrors.explain(e));
        }
    }

    private static void checkLike(Place output, Map<String, Place> inputs) {
        String name = output.options().written().like();
        if (name != null && !inputs.containsKey(name)) {
            throw refusal(output.label(), "`like` names no input" + Spelling.advice(name, inputs.keySet()));
        }
        if (name != null && !Objects.requireNonNull(inputs.get(name)).format().isDelimited()) {
            throw refusal(output.label(), "`like` needs an input that is CSV or TSV");
        }
    }

    private static void checkEncoding(Place output) {
        Charset charset = output.options().encoding();
        if (charset != null && !charset.canEncode()) {
            throw refusal(output.label(), "the encoding " + charset + " can only be read");
        }
        if (charset != null
                && Boolean.TRUE.equals(output.options().written().bom())
                && !charset.newEncoder().canEncode('\uFEFF')) {
            throw refusal(output.label(), "`bom` needs a Unicode encoding, and " + charset + " is none");
        }
    }

    private static PystepException refusal(String label, String why) {
        return PystepException.invalid("Cannot write " + label + ": " + why);
    }
}

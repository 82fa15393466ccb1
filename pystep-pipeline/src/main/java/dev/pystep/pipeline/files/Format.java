package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import dev.pystep.internal.Spelling;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The file formats. Each one's first extension is also its name in settings. */
public enum Format {
    CSV("csv"),
    TSV("tsv", "tab"),
    JSONL("jsonl", "ndjson"),
    PARQUET("parquet", "pq");

    @SuppressWarnings("ImmutableEnumChecker") // List.of gives an immutable list.
    private final List<String> extensions;

    Format(String... extensions) {
        this.extensions = List.of(extensions);
    }

    public static Format named(String name) {
        return Arrays.stream(values())
                .filter(format -> format.extensions.contains(name.toLowerCase(Locale.ROOT)))
                .findFirst()
                .orElseThrow(() ->
                        PystepException.invalid("There is no format '" + name + "'" + Spelling.advice(name, names())));
    }

    public static Optional<Format> ofFile(String path) {
        String name = path.toLowerCase(Locale.ROOT);
        return Arrays.stream(values())
                .filter(format -> format.extensions.stream().anyMatch(extension -> name.endsWith("." + extension)))
                .findFirst();
    }

    public static List<String> names() {
        return Arrays.stream(values()).map(Format::toString).toList();
    }

    public boolean isDelimited() {
        return this == CSV || this == TSV;
    }

    @Override
    public String toString() {
        return extensions.get(0);
    }
}

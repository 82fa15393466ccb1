package dev.pystep.io;

import dev.pystep.PystepException;
import dev.pystep.spi.util.Spelling;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The formats. Each one's first extension is also its name in settings. */
@SuppressWarnings("ImmutableEnumChecker") // List.of gives an immutable list.
public enum Format {
    CSV("csv"),
    TSV("tsv", "tab"),
    JSONL("jsonl", "ndjson"),
    JSON("json"),
    PARQUET("parquet", "pq"),
    ARROW("arrow", "feather", "ipc", "arrows"),
    XLSX("xlsx"),
    /** Of a table in a database. */
    TABLE;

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
        String name = path.toLowerCase(Locale.ROOT).replaceFirst("\\.gz$", "");
        return Arrays.stream(values())
                .filter(format -> format.extensions.stream().anyMatch(extension -> name.endsWith("." + extension)))
                .findFirst();
    }

    public static List<String> names() {
        return Arrays.stream(values())
                .filter(format -> format != TABLE)
                .map(Format::toString)
                .toList();
    }

    public boolean isDelimited() {
        return this == CSV || this == TSV;
    }

    public boolean isJson() {
        return this == JSONL || this == JSON;
    }

    @Override
    public String toString() {
        return extensions.isEmpty() ? "table" : extensions.get(0);
    }
}

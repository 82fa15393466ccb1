package dev.pystep.io;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where rows come from or go to.
 *
 * @param label what messages call it
 * @param errorOutput for an input's malformed lines
 */
public record Place(
        String label,
        Location location,
        Format format,
        boolean gzip,
        FormatOptions options,
        @Nullable Place errorOutput) {
    /** A {@link Standard} stream, {@link Local} files, a {@link Url} or a database's table. */
    public interface Location {}

    public record Standard() implements Location {}

    /** Several only for an input that is a pattern. */
    public record Local(List<Path> files) implements Location {}

    public record Url(String url) implements Location {}

    public static Place ofFile(String label, Path file, Format format) {
        return new Place(label, new Local(List.of(file)), format, false, FormatOptions.NONE, null);
    }

    public boolean isStandard() {
        return location instanceof Standard;
    }

    public List<Path> files() {
        return location instanceof Local local ? local.files : List.of();
    }

    /** Null unless it is just one local file. */
    public @Nullable Path path() {
        return files().size() == 1 ? files().get(0) : null;
    }
}

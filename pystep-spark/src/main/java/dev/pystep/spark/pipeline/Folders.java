package dev.pystep.spark.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.Place;
import dev.pystep.io.storage.Staging;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A pipeline's places as Hadoop's paths, which Spark reads and writes. */
final class Folders {
    private static final Pattern NOT_HADOOPS = Pattern.compile("(?s)(https?|s?ftps?|zip|jar|tar|tgz|tbz2|gz|bz2):.*");

    private Folders() {}

    /** Refuses what Spark has no exact reader or writer for. */
    static void check(Place place, boolean isInput) {
        String why = null;
        if (place.format() == Format.TABLE) {
            why = "a database";
        } else if (place.isStandard()) {
            why = isInput ? "standard input" : null;
        } else if (!isInput && place.files().stream().anyMatch(Staging::isStream)) {
            why = "a stream other than `-`";
        } else if (place.format() == Format.XLSX
                || place.format() == Format.ARROW
                || (place.format() == Format.JSON && !isInput)) {
            why = "the format " + place.format();
        } else if (place.location() instanceof Place.Url remote && !isHadoops(remote.url())) {
            why = "a URL of the kind " + remote.url().replaceFirst("(?s):.*", "");
        } else if (place.errorOutput() != null) {
            why = "an input's `error_output`";
        } else if (!isInput && !place.options().hasOnlyDelimiter()) {
            why = "an output's option other than `delimiter`";
        }
        if (why != null) {
            throw PystepException.invalid(
                    "On Spark, pystep cannot " + (isInput ? "read " : "write ") + place.label() + ": " + why
                            + " is for the local engine only. Spark takes Parquet, CSV and JSON Lines, in files and folders");
        }
    }

    static boolean isHadoops(String url) {
        return !NOT_HADOOPS.matcher(url).matches();
    }

    static List<Path> pathsOf(Place place) {
        return place.location() instanceof Place.Url remote
                ? List.of(new Path(remote.url()))
                : place.files().stream()
                        .map(file ->
                                new Path("file", null, Staging.realPath(file).toString()))
                        .toList();
    }

    /** As a pattern that matches only itself. */
    static String literal(Path path) {
        return path.toString().replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0");
    }

    /** The files and folders of an input. A local pattern has been expanded already. */
    static List<FileStatus> matches(Place place, Configuration hadoop) throws IOException {
        List<FileStatus> found = new ArrayList<>();
        for (Path path : pathsOf(place)) {
            FileSystem system = path.getFileSystem(hadoop);
            FileStatus[] each =
                    system.exists(path) ? new FileStatus[] {system.getFileStatus(path)} : system.globStatus(path);
            if (each == null || each.length == 0) {
                throw PystepException.invalid("Cannot read " + place.label() + ": there is no such file or folder");
            }
            Collections.addAll(found, each);
        }
        return found;
    }

    /** Whether Spark takes it for no data. */
    static boolean isHidden(Path path) {
        return path.getName().startsWith("_") || path.getName().startsWith(".");
    }
}

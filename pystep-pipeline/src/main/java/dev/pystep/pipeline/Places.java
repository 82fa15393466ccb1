package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.pipeline.files.CsvOptions;
import dev.pystep.pipeline.files.Format;
import dev.pystep.pipeline.files.Place;
import java.nio.charset.Charset;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the settings of inputs and outputs. */
final class Places {
    private static final String STANDARD = "-";
    private static final List<String> OUTPUT_KEYS = List.of("path", "format", "delimiter");
    private static final List<String> INPUT_KEYS = List.of(
            "path",
            "format",
            "delimiter",
            "encoding",
            "header",
            "skip",
            "nulls",
            "decimal_separator",
            "date_format",
            "blank_rows");

    private final Path folder;
    private final Params params;
    private final @Nullable Format flaggedFormat;

    Places(Path folder, Params params, @Nullable String format) {
        this.folder = folder;
        this.params = params;
        flaggedFormat = format == null ? null : Format.named(format);
    }

    /** A replacement from the command line takes the place of the path. It keeps the options if they suit it. */
    Place input(@Nullable Setting setting, @Nullable String replacement, Map<String, String> flagged) {
        Map<String, Setting> keys = new LinkedHashMap<>();
        if (setting != null) {
            keys.putAll(setting.isMap() ? setting.entries() : Map.of("path", setting));
        }
        keys.putAll(Setting.ofFlag("--read", "read", flagged).entries());
        Setting merged = new Setting(setting == null ? "-i" : setting.where(), "input", keys, false);
        return place(merged, replacement, INPUT_KEYS, "standard input");
    }

    Place output(@Nullable Setting setting, @Nullable String replacement) {
        return place(setting, replacement, OUTPUT_KEYS, "standard output");
    }

    Place standardOutput() {
        return output(null, STANDARD);
    }

    Path path(Setting setting) {
        try {
            return folder.resolve(params.expand(setting));
        } catch (InvalidPathException e) {
            throw setting.wrong("this is no path: " + e.getReason());
        }
    }

    private Place place(@Nullable Setting setting, @Nullable String replacement, List<String> keys, String standard) {
        Setting options = setting != null && setting.isMap() ? setting : new Setting("", "", Map.of(), false);
        options.allowOnly(keys);
        Format stated = options.get("format")
                .map(name -> name.blame(() -> Format.named(name.text())))
                .orElse(null);
        if (replacement != null) {
            boolean isStandard = replacement.equals(STANDARD);
            Format format = formatOf(replacement, flaggedFormat != null ? flaggedFormat : stated);
            Path path = isStandard ? null : Path.of(replacement).toAbsolutePath();
            return new Place(isStandard ? standard : replacement, path, format, csvOptions(options));
        }
        Setting location = Objects.requireNonNull(setting).isMap() ? setting.require("path") : setting;
        String label = params.expand(location);
        boolean isStandard = label.equals(STANDARD);
        Format format =
                stated != null ? stated : location.blame(() -> formatOf(label, isStandard ? flaggedFormat : null));
        options.entries().forEach((key, value) -> {
            if (!format.isDelimited() && !key.equals("path") && !key.equals("format")) {
                throw value.wrong("`" + key + "` does not apply to the format " + format);
            }
        });
        return new Place(
                isStandard ? standard : label, isStandard ? null : path(location), format, csvOptions(options));
    }

    private static Format formatOf(String name, @Nullable Format otherwise) {
        return Format.ofFile(name)
                .or(() -> Optional.ofNullable(otherwise))
                .or(() -> name.equals(STANDARD) ? Optional.of(Format.CSV) : Optional.empty())
                .orElseThrow(() -> PystepException.invalid("Cannot tell the format of " + name
                        + " from its name: set `format` to one of " + String.join(", ", Format.names())));
    }

    private static CsvOptions csvOptions(Setting options) {
        return new CsvOptions(
                options.get("delimiter").map(Places::delimiter).orElse(null),
                options.get("encoding").map(Places::encoding).orElse(null),
                options.get("header").map(Setting::bool).orElse(true),
                options.get("skip").map(Setting::integer).orElse(null),
                options.get("nulls").stream()
                        .flatMap(nulls -> nulls.list().stream())
                        .map(Setting::text)
                        .collect(Collectors.toSet()),
                options.get("decimal_separator")
                        .map(mark -> mark.choice(".", ",").charAt(0))
                        .orElse(null),
                options.get("date_format").map(Setting::text).orElse(null),
                options.get("blank_rows")
                        .map(rows -> rows.choice("skip", "keep").equals("keep"))
                        .orElse(null));
    }

    private static char delimiter(Setting setting) {
        String text = setting.text().equals("\\t") ? "\t" : setting.text();
        if (!text.matches("[^\"\r\n]") || text.length() != 1) {
            throw setting.wrong("`delimiter` must be one character, and no quote or line end");
        }
        return text.charAt(0);
    }

    private static Charset encoding(Setting setting) {
        try {
            return Charset.forName(setting.text());
        } catch (IllegalArgumentException e) {
            throw setting.wrong(
                    "there is no encoding '" + setting.text() + "'. Common ones: utf-8, windows-1252, latin1");
        }
    }
}

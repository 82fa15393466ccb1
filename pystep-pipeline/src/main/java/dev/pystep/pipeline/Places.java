package dev.pystep.pipeline;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.io.DateFormat;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import dev.pystep.io.Store;
import dev.pystep.io.jdbc.Database;
import dev.pystep.io.jdbc.Query;
import dev.pystep.io.parquet.ParquetSink;
import dev.pystep.io.sql.SqlDialect;
import dev.pystep.io.storage.Urls;
import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the settings of inputs and outputs. */
final class Places {
    private static final String STANDARD = "-";
    static final List<String> INPUT_KEYS = keys(Format::inputOptions);
    static final List<String> OUTPUT_KEYS = keys(Format::outputOptions);
    static final List<String> TABLE_INPUT_KEYS = List.of("jdbc", "user", "password", "driver_jar", "table", "query");
    static final List<String> TABLE_OUTPUT_KEYS =
            List.of("jdbc", "user", "password", "driver_jar", "table", "if_exists");

    private final Path folder;
    private final Params params;
    private final @Nullable Format flaggedFormat;
    private final Secrets secrets;

    Places(Path folder, Params params, @Nullable String format, Secrets secrets) {
        this.folder = folder;
        this.params = params;
        this.secrets = secrets;
        flaggedFormat = format == null ? null : Format.named(format);
    }

    private static List<String> keys(Function<Format, List<String>> options) {
        return Stream.concat(
                        Stream.of("path", "format"),
                        Arrays.stream(Format.values()).map(options).flatMap(List::stream))
                .distinct()
                .toList();
    }

    /** A replacement from the command line takes the place of the path. It keeps the options if they suit it. */
    Place input(@Nullable Setting setting, @Nullable String replacement, Map<String, String> flagged) {
        Map<String, Setting> keys = new LinkedHashMap<>();
        if (setting != null && !(isTable(setting) && replacement != null)) {
            keys.putAll(setting.isMap() ? setting.entries() : Map.of("path", setting));
        }
        flagged.forEach((key, value) -> keys.put(
                key,
                key.equals("types") && value.startsWith("{")
                        ? Setting.parse(value, "--read types")
                        : Setting.ofFlag("--read", key, value)));
        Setting merged = new Setting(setting == null ? "-i" : setting.where(), "input", keys, false);
        return isTable(merged) ? table(merged, true) : place(merged, replacement, true);
    }

    Place output(@Nullable Setting setting, @Nullable String replacement) {
        if (setting != null && isTable(setting)) {
            return replacement == null ? table(setting, false) : place(null, replacement, false);
        }
        return place(setting, replacement, false);
    }

    Place standardOutput() {
        return output(null, STANDARD);
    }

    private static boolean isTable(Setting setting) {
        return setting.isMap() && setting.get("jdbc").isPresent();
    }

    Path path(Setting setting) {
        return setting.blame(() -> folder.resolve(pathOf(params.expand(setting))));
    }

    private static Path pathOf(String text) {
        try {
            return Path.of(
                    text.startsWith("file:")
                            ? URLDecoder.decode(
                                    text.replaceFirst("file:(//(localhost)?)?", "")
                                            .replace("+", "%2B"),
                                    StandardCharsets.UTF_8)
                            : text);
        } catch (IllegalArgumentException e) {
            throw PystepException.invalid("this is no path: " + e.getMessage());
        }
    }

    /** Null for a local path, which a `file:` URL is too. */
    @Nullable
    String url(Setting setting) {
        return url(params.expand(setting), folder);
    }

    private @Nullable String url(String text, Path start) {
        if (!Urls.isUrl(text) || text.startsWith("file:")) {
            return null;
        }
        Urls.password(text).ifPresent(secrets::addFromUrl);
        Matcher archive = Pattern.compile("(?s)((?:(?:zip|jar|tar|tgz|tbz2|gz|bz2):)+)([^!]+)(.*)")
                .matcher(text);
        boolean isPath = archive.matches()
                && !Urls.isUrl(archive.group(2))
                && !archive.group(2).startsWith("//");
        return isPath
                ? archive.group(1) + start.resolve(archive.group(2)).toUri() + archive.group(3)
                : text.substring(0, text.indexOf(':')).toLowerCase(Locale.ROOT) + text.substring(text.indexOf(':'));
    }

    private Place place(@Nullable Setting setting, @Nullable String replacement, boolean isInput) {
        Setting options = setting != null && setting.isMap() ? setting : new Setting("", "", Map.of(), false);
        options.allowOnly(isInput ? INPUT_KEYS : OUTPUT_KEYS);
        Format stated = options.get("format")
                .map(name -> name.blame(() -> Format.named(name.text())))
                .orElse(null);
        if (replacement != null) {
            Format format = formatOf(replacement, flaggedFormat != null ? flaggedFormat : stated);
            return place(replacement, Path.of("").toAbsolutePath(), format, options, isInput);
        }
        Setting location = Objects.requireNonNull(setting).isMap() ? setting.require("path") : setting;
        String text = params.expand(location);
        Format format = stated != null
                ? stated
                : location.blame(() -> formatOf(text, text.equals(STANDARD) ? flaggedFormat : null));
        options.entries().forEach((key, value) -> {
            if (!key.equals("path")
                    && !key.equals("format")
                    && !(isInput ? format.inputOptions() : format.outputOptions()).contains(key)) {
                throw value.wrong("`" + key + "` does not apply to the format " + format);
            }
        });
        return place(text, folder, format, options, isInput);
    }

    private Place place(String text, Path start, Format format, Setting options, boolean isInput) {
        String url = url(text, start);
        String label = text.equals(STANDARD)
                ? "standard " + (isInput ? "input" : "output")
                : url == null ? text : Urls.label(text);
        Place.Location location = text.equals(STANDARD)
                ? new Place.Standard()
                : url != null
                        ? new Place.Url(url)
                        : new Place.Local(
                                isInput ? Globs.expand(start, pathOf(text)) : List.of(start.resolve(pathOf(text))));
        boolean gzip = label.toLowerCase(Locale.ROOT).endsWith(".gz");
        if (gzip && !format.isDelimited() && !format.isJson()) {
            throw PystepException.invalid("Only text can be in gzip, and " + label + " is " + format);
        }
        options.get("sheet")
                .filter(name -> !isInput && !name.text().matches("[^\\\\/?*:\\[\\]]{1,31}"))
                .ifPresent(name -> {
                    throw name.wrong("a sheet's name has at most 31 characters, and none of \\ / ? * : [ ]");
                });
        Place errors =
                options.get("error_output").map(place -> output(place, null)).orElse(null);
        if (errors == null && options.get("max_errors").isPresent()) {
            throw options.require("max_errors")
                    .wrong("`max_errors` needs `error_output`, for the malformed lines to go to");
        }
        return new Place(label, location, format, gzip, formatOptions(options), errors);
    }

    private Place table(Setting setting, boolean isInput) {
        String url = params.expand(setting.require("jdbc"));
        String password = setting.get("password").map(params::expand).orElse(null);
        secrets.add(password);
        Database.passwordsIn(url).forEach(secrets::addFromUrl);
        setting.allowOnly(isInput ? TABLE_INPUT_KEYS : TABLE_OUTPUT_KEYS);
        if (isInput && setting.get("query").isPresent() == setting.get("table").isPresent()) {
            throw setting.wrong("a database input needs just one of `table` and `query`");
        }
        Query query = setting.get("query")
                .map(text -> text.blame(() -> Query.of(text.text(), SqlDialect.ofJdbcUrl(url), params.values())))
                .orElse(null);
        List<String> table = query != null
                ? List.of()
                : setting.require("table").list().stream().map(params::expand).toList();
        List<Path> jars = new ArrayList<>();
        for (Setting jar : setting.get("driver_jar").map(Setting::list).orElse(List.of())) {
            if (!Files.isRegularFile(path(jar))) {
                throw jar.wrong("there is no driver " + path(jar));
            }
            jars.add(path(jar));
        }
        Database.Login login = new Database.Login(
                Database.resolved(url, folder),
                setting.get("user").map(params::expand).orElse(null),
                password,
                jars);
        String ifExists = setting.get("if_exists")
                .map(value -> value.choice("fail", "append", "replace"))
                .orElse("fail");
        String label = query != null ? "the query at " + setting.where() : "table " + String.join(".", table);
        return new Place(
                label,
                new Database(login, table, query, Store.IfExists.valueOf(ifExists.toUpperCase(Locale.ROOT))),
                Format.TABLE,
                false,
                FormatOptions.NONE,
                null);
    }

    private static Format formatOf(String text, @Nullable Format otherwise) {
        if (text.startsWith("jdbc:")) {
            throw PystepException.invalid(
                    "A database is no file: name it in a pipeline, as in {jdbc: URL, table: NAME}");
        }
        String name = Urls.isUrl(text) ? Urls.label(text) : text;
        return Format.ofFile(name)
                .or(() -> Optional.ofNullable(otherwise))
                .or(() -> name.equals(STANDARD) ? Optional.of(Format.CSV) : Optional.empty())
                .orElseThrow(() -> PystepException.invalid("Cannot tell the format of " + name
                        + " from its name: set `format` to one of " + String.join(", ", Format.names())));
    }

    private static FormatOptions formatOptions(Setting options) {
        return new FormatOptions(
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
                options.get("date_format")
                        .map(codes -> codes.blame(() -> new DateFormat(codes.text())))
                        .orElse(null),
                options.get("blank_rows")
                        .map(rows -> rows.choice("skip", "keep").equals("keep"))
                        .orElse(null),
                types(options),
                options.get("sheet").map(Setting::text).orElse(null),
                options.get("max_errors").map(StepSettings::maxErrors).orElse(null),
                new FormatOptions.Written(
                        options.get("like").map(Setting::text).orElse(null),
                        options.get("bom").map(Setting::bool).orElse(null),
                        options.get("line_ending")
                                .map(name -> name.choice("lf", "crlf").equals("lf") ? "\n" : "\r\n")
                                .orElse(null),
                        options.get("compression")
                                .map(name -> name.choice(ParquetSink.COMPRESSIONS.toArray(String[]::new)))
                                .orElse(null)));
    }

    private static Map<String, String> types(Setting options) {
        Map<String, String> types = new LinkedHashMap<>();
        options.forEach("types", type -> {
            if (!type.blame(() -> FieldTypes.field("", type.text()))
                    .getChildren()
                    .isEmpty()) {
                throw type.wrong("`types` takes no nested type: read the field as json");
            }
            types.put(type.key(), type.text());
        });
        return types;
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

package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import dev.pystep.io.Store;
import dev.pystep.io.jdbc.Database;
import dev.pystep.io.jdbc.Query;
import dev.pystep.io.sql.SqlDialect;
import dev.pystep.io.storage.Urls;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the settings of inputs and outputs. */
final class Places {
    private static final String STANDARD = "-";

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
        return setting.isMap() && PlaceOptions.JDBC.in(setting).isPresent();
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
        List<PlaceOptions.Use> uses = isInput ? PlaceOptions.FILE_INPUT : PlaceOptions.FILE_OUTPUT;
        PlaceOptions.requireKnown(options, uses);
        Format stated = PlaceOptions.FORMAT.in(options).orElse(null);
        if (replacement != null) {
            Format format = formatOf(replacement, flaggedFormat != null ? flaggedFormat : stated);
            return place(replacement, Path.of("").toAbsolutePath(), format, options, isInput);
        }
        Setting location = Objects.requireNonNull(setting).isMap() ? PlaceOptions.PATH.requiredIn(setting) : setting;
        String text = params.expand(location);
        Format format = stated != null
                ? stated
                : location.blame(() -> formatOf(text, text.equals(STANDARD) ? flaggedFormat : null));
        PlaceOptions.requireApplicable(options, uses, format);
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
        PlaceOptions.SHEET
                .in(options)
                .filter(name -> !isInput && !name.text().matches("[^\\\\/?*:\\[\\]]{1,31}"))
                .ifPresent(name -> {
                    throw name.wrong("a sheet's name has at most 31 characters, and none of \\ / ? * : [ ]");
                });
        Place errors = PlaceOptions.ERROR_OUTPUT
                .in(options)
                .map(place -> output(place, null))
                .orElse(null);
        if (errors == null && PlaceOptions.MAX_ERRORS.in(options).isPresent()) {
            throw PlaceOptions.MAX_ERRORS
                    .requiredIn(options)
                    .wrong("`max_errors` needs `error_output`, for the malformed lines to go to");
        }
        return new Place(label, location, format, gzip, PlaceOptions.formatOptions(options), errors);
    }

    private Place table(Setting setting, boolean isInput) {
        String url = params.expand(PlaceOptions.JDBC.requiredIn(setting));
        String password = PlaceOptions.PASSWORD.in(setting).map(params::expand).orElse(null);
        secrets.add(password);
        Database.passwordsIn(url).forEach(secrets::addFromUrl);
        PlaceOptions.requireKnown(setting, isInput ? PlaceOptions.TABLE_INPUT : PlaceOptions.TABLE_OUTPUT);
        if (isInput
                && PlaceOptions.QUERY.in(setting).isPresent()
                        == PlaceOptions.TABLE.in(setting).isPresent()) {
            throw setting.wrong("a database input needs just one of `table` and `query`");
        }
        Query query = PlaceOptions.QUERY
                .in(setting)
                .map(text -> text.blame(() -> Query.of(text.text(), SqlDialect.ofJdbcUrl(url), params.values())))
                .orElse(null);
        List<String> table = query != null
                ? List.of()
                : PlaceOptions.TABLE.requiredIn(setting).stream()
                        .map(params::expand)
                        .toList();
        List<Path> jars = new ArrayList<>();
        for (Setting jar : PlaceOptions.DRIVER_JAR.in(setting).orElse(List.of())) {
            if (!Files.isRegularFile(path(jar))) {
                throw jar.wrong("there is no driver " + path(jar));
            }
            jars.add(path(jar));
        }
        Database.Login login = new Database.Login(
                Database.resolved(url, folder),
                PlaceOptions.USER.in(setting).map(params::expand).orElse(null),
                password,
                jars);
        Store.IfExists ifExists = PlaceOptions.IF_EXISTS.in(setting).orElse(Store.IfExists.FAIL);
        String label = query != null ? "the query at " + setting.where() : "table " + String.join(".", table);
        return new Place(
                label, new Database(login, table, query, ifExists), Format.TABLE, false, FormatOptions.NONE, null);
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
}

package dev.pystep.pipeline;

import static dev.pystep.io.Format.CSV;
import static dev.pystep.io.Format.JSON;
import static dev.pystep.io.Format.JSONL;
import static dev.pystep.io.Format.PARQUET;
import static dev.pystep.io.Format.TSV;
import static dev.pystep.io.Format.XLSX;
import static dev.pystep.spi.Option.Type.BOOLEAN;
import static dev.pystep.spi.Option.Type.CODE;
import static dev.pystep.spi.Option.Type.INTEGER;
import static dev.pystep.spi.Option.Type.LIMIT;
import static dev.pystep.spi.Option.Type.LIST;
import static dev.pystep.spi.Option.Type.OUTPUT;
import static dev.pystep.spi.Option.Type.PAIRS;
import static dev.pystep.spi.Option.Type.TEXT;

import dev.pystep.FieldTypes;
import dev.pystep.io.DateFormat;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.MaxErrors;
import dev.pystep.io.Store;
import dev.pystep.io.parquet.ParquetSink;
import dev.pystep.spi.Option;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The keys of inputs and outputs. The reader and the JSON Schema both come from this table. */
final class PlaceOptions {
    /** An option, and how its value is read. */
    record Key<T>(Option<?> option, Function<Setting, T> reader) {
        Optional<T> in(Setting place) {
            return place.get(option.key()).map(reader);
        }

        T requiredIn(Setting place) {
            return reader.apply(place.require(option.key()));
        }

        Use of(List<Format> formats) {
            return new Use(option, formats);
        }
    }

    /** An option of a kind of place, and the formats that take it there. */
    record Use(Option<?> option, List<Format> formats) {}

    private static final List<Format> ANY = List.of(Format.values());
    private static final List<Format> DELIMITED = List.of(CSV, TSV);
    private static final List<Format> CELLS = List.of(CSV, TSV, XLSX);
    private static final List<Format> TEXTS = List.of(CSV, TSV, JSONL, JSON);
    private static final List<Format> UNTYPED = List.of(CSV, TSV, JSONL, JSON, XLSX);

    // The formatter would give each call a line of its own, and the table would no longer read as one.
    // spotless:off
    static final Key<Setting> PATH = raw("path", TEXT, "A path or a URL, and for an input also a pattern; - is a standard stream.");
    static final Key<Format> FORMAT = new Key<>(choices("format", "By default that of the extension.", Format.names()).build(),
            name -> name.blame(() -> Format.named(name.text())));
    static final Key<Setting> ERROR_OUTPUT = raw("error_output", OUTPUT, "Takes malformed lines.");
    static final Key<Setting> MAX_ERRORS = raw("max_errors", LIMIT, "A number of malformed lines, or a share such as 5%.");
    static final Key<Setting> SHEET = raw("sheet", TEXT, "The sheet's name, or for an input also its number from 1.");
    private static final Key<Character> DELIMITER = key("delimiter", TEXT, "One character.", PlaceOptions::delimiter);
    private static final Key<Charset> ENCODING = key("encoding", TEXT, "Such as windows-1252.", PlaceOptions::encoding);
    private static final Key<Boolean> HEADER = key("header", BOOLEAN, "Whether the first row names the fields.", Setting::bool);
    private static final Key<Integer> SKIP = key("skip", INTEGER, "Lines to leave out at the top.", Setting::integer);
    private static final Key<Set<String>> NULLS = key("nulls", LIST, "Cells that mean null.",
            nulls -> nulls.list().stream().map(Setting::text).collect(Collectors.toSet()));
    private static final Key<Character> DECIMAL_SEPARATOR = choice("decimal_separator", "The decimal mark.", List.of(".", ","),
            mark -> mark.charAt(0));
    private static final Key<DateFormat> DATE_FORMAT = key("date_format", TEXT, "The codes of strptime and strftime.",
            codes -> codes.blame(() -> new DateFormat(codes.text())));
    private static final Key<Boolean> BLANK_ROWS = choice("blank_rows", "Whether they become rows of nulls.", List.of("skip", "keep"),
            "keep"::equals);
    private static final Key<Map<String, String>> TYPES = key("types", PAIRS, "Types by field; * is all others.", PlaceOptions::types);
    private static final Key<String> LIKE = key("like", TEXT, "An input. The output is written as that input was saved.", Setting::text);
    private static final Key<Boolean> BOM = key("bom", BOOLEAN, "Whether the file starts with a byte-order mark.", Setting::bool);
    private static final Key<String> LINE_ENDING = choice("line_ending", "What ends each line.", List.of("lf", "crlf"),
            name -> name.equals("lf") ? "\n" : "\r\n");
    private static final Key<String> COMPRESSION = choice("compression", "Parquet's codec.", ParquetSink.COMPRESSIONS, name -> name);

    static final Key<Setting> JDBC = raw("jdbc", TEXT, "The JDBC URL.");
    static final Key<Setting> USER = raw("user", TEXT, "The user name.");
    static final Key<Setting> PASSWORD = raw("password", TEXT, "Best given as ${NAME}. It is masked in all messages.");
    static final Key<List<Setting>> DRIVER_JAR = key("driver_jar", LIST, "The jars of a driver that is not built in.", Setting::list);
    static final Key<List<Setting>> TABLE = key("table", LIST, "A name, or [schema, name].", Setting::list);
    static final Key<Setting> QUERY = raw("query", CODE, "In place of a table. $name is a bound param.");
    static final Key<Store.IfExists> IF_EXISTS = choice("if_exists", "What to do about a table that is there.",
            List.of("fail", "append", "replace"), name -> Store.IfExists.valueOf(name.toUpperCase(Locale.ROOT)));

    static final List<Use> FILE_INPUT = List.of(
            PATH.of(ANY), FORMAT.of(ANY), DELIMITER.of(DELIMITED), ENCODING.of(TEXTS), HEADER.of(CELLS), SKIP.of(CELLS), NULLS.of(CELLS),
            DECIMAL_SEPARATOR.of(CELLS), DATE_FORMAT.of(UNTYPED), BLANK_ROWS.of(CELLS), TYPES.of(UNTYPED), SHEET.of(List.of(XLSX)),
            ERROR_OUTPUT.of(UNTYPED), MAX_ERRORS.of(UNTYPED));
    static final List<Use> FILE_OUTPUT = List.of(
            PATH.of(ANY), FORMAT.of(ANY), LIKE.of(DELIMITED), DELIMITER.of(DELIMITED), DECIMAL_SEPARATOR.of(DELIMITED),
            DATE_FORMAT.of(DELIMITED), ENCODING.of(DELIMITED), BOM.of(DELIMITED), LINE_ENDING.of(DELIMITED),
            COMPRESSION.of(List.of(PARQUET)), SHEET.of(List.of(XLSX)));
    static final List<Use> TABLE_INPUT = Stream.of(JDBC, USER, PASSWORD, DRIVER_JAR, TABLE, QUERY).map(key -> key.of(ANY)).toList();
    static final List<Use> TABLE_OUTPUT = Stream.of(JDBC, USER, PASSWORD, DRIVER_JAR, TABLE, IF_EXISTS).map(key -> key.of(ANY)).toList();
    // spotless:on

    private PlaceOptions() {}

    private static <T> Key<T> key(String key, Option.Type type, String help, Function<Setting, T> reader) {
        return new Key<>(Option.of(key, type, key, help).build(), reader);
    }

    /** For a value that {@link Places} resolves itself, as it must one that may have params in it. */
    private static Key<Setting> raw(String key, Option.Type type, String help) {
        return key(key, type, help, value -> value);
    }

    private static <T> Key<T> choice(String key, String help, List<String> values, Function<String, T> meaning) {
        return new Key<>(
                choices(key, help, values).build(),
                value -> meaning.apply(value.choice(values.toArray(String[]::new))));
    }

    private static Option.Builder choices(String key, String help, List<String> values) {
        Option.Builder option = Option.of(key, Option.Type.CHOICE, key, help);
        values.forEach(value -> option.choice(value, value));
        return option;
    }

    static List<Option<?>> optionsOf(List<Use> uses) {
        return uses.stream().<Option<?>>map(Use::option).toList();
    }

    static void requireKnown(Setting place, List<Use> uses) {
        place.allowOnly(Option.keys(optionsOf(uses)));
    }

    static void requireApplicable(Setting place, List<Use> uses, Format format) {
        for (Use use : uses) {
            Optional<Setting> value = place.get(use.option.key());
            if (value.isPresent() && !use.formats.contains(format)) {
                throw value.get().wrong("`" + use.option.key() + "` does not apply to the format " + format);
            }
        }
    }

    static FormatOptions formatOptions(Setting place) {
        return new FormatOptions(
                DELIMITER.in(place).orElse(null),
                ENCODING.in(place).orElse(null),
                HEADER.in(place).orElse(true),
                SKIP.in(place).orElse(null),
                NULLS.in(place).orElse(Set.of()),
                DECIMAL_SEPARATOR.in(place).orElse(null),
                DATE_FORMAT.in(place).orElse(null),
                BLANK_ROWS.in(place).orElse(null),
                TYPES.in(place).orElse(Map.of()),
                SHEET.in(place).map(Setting::text).orElse(null),
                MAX_ERRORS.in(place).map(PlaceOptions::maxErrors).orElse(null),
                new FormatOptions.Written(
                        LIKE.in(place).orElse(null),
                        BOM.in(place).orElse(null),
                        LINE_ENDING.in(place).orElse(null),
                        COMPRESSION.in(place).orElse(null)));
    }

    private static MaxErrors maxErrors(Setting value) {
        return value.isCount()
                ? new MaxErrors(BigDecimal.valueOf(value.integer()), false)
                : new MaxErrors(BigDecimal.valueOf(value.percentage()), true);
    }

    private static Map<String, String> types(Setting setting) {
        Map<String, String> types = new LinkedHashMap<>();
        for (Setting type : setting.entries().values()) {
            if (!type.blame(() -> FieldTypes.field("", type.text()))
                    .getChildren()
                    .isEmpty()) {
                throw type.wrong("`types` takes no nested type: read the field as json");
            }
            types.put(type.key(), type.text());
        }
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

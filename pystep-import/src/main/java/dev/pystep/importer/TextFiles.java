package dev.pystep.importer;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plain CSV inputs and outputs. Each setting that would give other rows here is a gap. */
record TextFiles(Kettle kettle, Xml saved) {
    private static final List<List<String>> DATE_CODES = Stream.of(
                    "yyyy %Y", "MM %m", "dd %d", "HH %H", "mm %M", "ss %S", "SSS %f", "'T' T")
            .map(pair -> List.of(pair.split(" ", -1)))
            .toList();

    private void gap(String what) {
        kettle.draft.gap(saved.text("name") + ": " + what);
    }

    /** Each setting with the pattern of its plain values. */
    private void requirePlain(String... settings) {
        for (int at = 0; at < settings.length; at += 2) {
            String plain = settings[at + 1];
            String setting = settings[at];
            saved.texts(setting).stream()
                    .filter(value -> !value.matches(plain))
                    .findFirst()
                    .ifPresent(value -> gap("its setting " + setting + " = " + value + " is not converted"));
        }
    }

    private Map<String, Object> place(String path) {
        Map<String, Object> place = new LinkedHashMap<>(Map.of("path", path));
        String delimiter = saved.text("separator").replace("$[09]", "\t");
        if (!path.toLowerCase(Locale.ROOT).endsWith(".csv")) {
            place.put("format", "csv");
        }
        if (delimiter.length() == 1) {
            place.put("delimiter", delimiter);
        } else if (!delimiter.isEmpty()) {
            gap("its separator " + delimiter + " is more than one character");
        }
        requirePlain("enclosure", "\"", "footer", "N?", "compression", "(None)?");
        return place;
    }

    /** Gives the name of its rows. */
    String input() {
        String path = kettle.path(saved.text("filename") + saved.text("file/name"));
        if (path.isEmpty() || kettle.isMissing(path) || saved.all("file/name").size() > 1) {
            gap("give the path of its file"
                    + (path.isEmpty()
                            ? ""
                            : ", which was "
                                    + String.join(
                                            " and ",
                                            Stream.concat(
                                                            saved.texts("filename").stream(),
                                                            saved.texts("file/name").stream())
                                                    .toList())));
        }
        Map<String, Object> place = place(path);
        requirePlain(
                "include_filename|include|rownum|accept_filenames|error_ignored|line_wrapped|layout_paged",
                "N?",
                "rownum_field|filename_field|escapechar|\\w+FieldName",
                "",
                "limit",
                "0?",
                "nr_headerlines",
                "[01]?",
                "file/filemask",
                "",
                "file/type",
                "(CSV)?",
                "file/compression",
                "(None)?",
                "filters/filter/filter_string",
                "",
                "fields/field/ifnull",
                "",
                "fields/field/repeat",
                "N?");
        Optional.of(saved.text("encoding"))
                .filter(name -> !name.isEmpty())
                .ifPresent(name -> place.put("encoding", name));
        // Kettle takes fields by their place, whatever the header says.
        List<String> names = saved.texts("fields/field/name");
        boolean skips = !saved.text("header").equals("N");
        boolean hasHeader = skips
                && (names.isEmpty()
                        || kettle.firstLine(path)
                                .replace("\"", "")
                                .equals(String.join(
                                        place.getOrDefault("delimiter", ",").toString(), names)));
        if (!hasHeader) {
            place.put("header", false);
            place.put("skip", skips ? 1 : 0);
        }
        Map<String, String> types = new LinkedHashMap<>();
        List<String> renamed = new ArrayList<>();
        Map<String, Set<String>> shared = new TreeMap<>();
        for (Xml field : saved.all("fields/field")) {
            String column = hasHeader ? field.text("name") : "column" + (types.size() + 1);
            types.put(column, typeOf(field, shared));
            renamed.add(column + " as " + quoted(field.text("name")));
            shared.computeIfAbsent("nulls", unused -> new HashSet<>()).add(field.text("nullif"));
        }
        shared.forEach((key, values) -> {
            if (values.size() > 1) {
                gap("its fields differ in their `" + key + "`: " + new TreeSet<>(values));
            } else if (!values.contains("")) {
                place.put(key, values.iterator().next());
            }
        });
        place.put("types", types.isEmpty() ? Map.of("*", "string") : types);
        String name = kettle.draft.addInput(saved.text("name"), place);
        return hasHeader || names.isEmpty()
                ? name
                : kettle.draft
                        .addStep(name + " named")
                        .set("sql", "select " + String.join(", ", renamed) + " from " + quoted(name))
                        .name;
    }

    /** Notes the settings that here hold for the whole file. */
    private String typeOf(Xml field, Map<String, Set<String>> shared) {
        String type = field.text("type");
        if (type.matches("Date|Timestamp")) {
            String codes = field.text("format");
            for (List<String> pair : DATE_CODES) {
                codes = codes.replace(pair.get(0), pair.get(1));
            }
            if (codes.replaceAll("%.|T", "").matches("(?s).*[A-Za-z'].*")) {
                gap("the date format " + field.text("format") + " is not converted: set `date_format`");
                codes = "";
            }
            shared.computeIfAbsent("date_format", unused -> new HashSet<>()).add(codes);
            return "timestamp_ns";
        }
        if (type.matches("Number|BigNumber")) {
            shared.computeIfAbsent("decimal_separator", unused -> new HashSet<>())
                    .add(field.text("decimal").equals(",") ? "," : "");
            return type.equals("Number")
                    ? "double"
                    : "decimal(38,"
                            + (field.text("precision").matches("[1-9]|[12]\\d") ? field.text("precision") : "18") + ")";
        }
        if (!type.matches("Integer|Boolean") && !field.text("trim_type").matches("(none)?")) {
            gap("the field " + field.text("name") + " was trimmed: do that in a `sql` step");
        }
        return type.matches("Integer|Boolean") ? type.toLowerCase(Locale.ROOT) : "string";
    }

    /** On the step that makes the rows, if that is a Python step and all its fields are written. Gives the name of its rows. */
    String output(String source, Draft.@Nullable Step python) {
        String extension = saved.text("file/extention");
        String path = kettle.path(saved.text("file/name") + (extension.isEmpty() ? "" : "." + extension));
        if (path.isEmpty() || path.matches("(?s)[A-Za-z]:.*")) {
            gap("give the path of its file" + (path.isEmpty() ? "" : ", which was " + path));
        }
        Map<String, Object> place = place(path);
        requirePlain(
                "header",
                "Y?",
                "encoding",
                "(?i)(UTF-8)?",
                "fileNameInField",
                "N?",
                "file/append|split|add_date|add_time|SpecifyFormat|is_command|pad",
                "N?",
                "file/splitevery",
                "0?",
                "fields/field/nullif",
                "",
                "endedLine",
                "",
                "fields/field/decimal",
                "\\.?",
                "fields/field/trim_type",
                "(none)?");
        if (saved.texts("fields/field/format").stream().anyMatch(mask -> !mask.isEmpty())) {
            kettle.draft.note(saved.text("name") + ": values are written in full, and not through its format masks");
        }
        List<String> fields = saved.texts("fields/field/name");
        if (fields.isEmpty() && python != null && !python.has("output")) {
            python.set("output", place);
        } else {
            String columns = fields.isEmpty()
                    ? "*"
                    : fields.stream().map(TextFiles::quoted).collect(Collectors.joining(", "));
            kettle.draft
                    .addStep(saved.text("name"))
                    .set("sql", "select " + columns + " from " + quoted(source))
                    .set("output", place);
        }
        return source;
    }

    private static String quoted(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}

package dev.pystep.importer;

import dev.pystep.spi.util.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes maps, lists, numbers and text as a person would. Text stays text whatever it holds. */
final class Yaml {
    private static final int MOST_FLOW = 80;

    private Yaml() {}

    static String of(Map<String, ?> root) {
        return block(root, "");
    }

    static String comment(String text) {
        return "# " + text.replaceAll("[\\p{C}\\u2028\\u2029]", " ") + "\n";
    }

    private static String block(Map<?, ?> map, String indent) {
        StringBuilder text = new StringBuilder();
        map.forEach((key, value) -> text.append(indent)
                .append(flow(key))
                .append(':')
                .append(after(value, indent + "  ", indent.isEmpty())));
        return text.toString();
    }

    /** What follows a key's colon. */
    private static String after(Object value, String indent, boolean isTop) {
        if (value instanceof String text && text.endsWith("\n") && text.matches("[!-~][ -~\n]*")) {
            return " |\n"
                    + text.lines()
                            .map(line -> line.isEmpty() ? "\n" : indent + line + "\n")
                            .collect(Collectors.joining());
        }
        if (!isTop && flow(value).length() <= MOST_FLOW) {
            return " " + flow(value) + "\n";
        }
        if (value instanceof List<?> items) {
            return items.stream()
                    .map(item -> indent + "- "
                            + (item instanceof Map<?, ?> map
                                    ? block(map, indent + "  ").stripLeading()
                                    : flow(item) + "\n"))
                    .collect(Collectors.joining("", "\n", ""));
        }
        return value instanceof Map<?, ?> map ? "\n" + block(map, indent) : " " + flow(value) + "\n";
    }

    private static String flow(Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> flow(entry.getKey()) + ": " + flow(entry.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        if (value instanceof List<?> items) {
            return items.stream().map(Yaml::flow).collect(Collectors.joining(", ", "[", "]"));
        }
        boolean isPlain = !(value instanceof String text)
                || (text.matches("(\\d+_)?[\\p{L}_]([\\p{L}\\d_./ -]*[\\p{L}\\d_])?")
                        && !text.matches("(?i)true|false|null|yes|no|on|off"));
        return isPlain
                ? value.toString()
                : Pattern.compile("[\\x7f-\\x9f\\u2028\\u2029\\ufeff\\ufffe\\uffff]")
                        .matcher(Json.text(value))
                        .replaceAll(odd -> String.format(
                                Locale.ROOT, "\\\\u%04x", (int) odd.group().charAt(0)));
    }
}

package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.text.Cell;
import dev.pystep.spi.util.Spelling;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A pipeline's params: the defaults of its file, and the values given for one run. */
final class Params {
    /** With a second dollar sign in front, a reference stands for its own text. */
    private static final Pattern REFERENCE = Pattern.compile("\\$(\\$?)\\{([^}]*)}");

    private final Map<String, Object> values = new LinkedHashMap<>();
    /** The values as they were typed. A path needs those, since the number 2024.10 would print as 2024.1. */
    private final Map<String, Setting> typed = new HashMap<>();

    /** Without a file there are no defaults, and any param may be given. */
    static Params ofScript(Map<String, String> given) {
        Params params = new Params();
        given.forEach((name, text) -> {
            params.values.put(name, Cell.valueOf(text));
            params.typed.put(name, Setting.ofFlag("-p", name, text));
        });
        return params;
    }

    /** Each secret is told to the masker before any message could show it. */
    static Params ofFile(Setting root, Map<String, String> given, Secrets secrets) {
        Params params = new Params();
        root.forEach("params", param -> params.values.put(param.key(), null));
        Set<String> secretNames = new HashSet<>();
        for (Setting name : root.get("secrets").map(Setting::list).orElse(List.of())) {
            name.blame(() -> params.known(name.text()));
            secretNames.add(name.text());
            secrets.add(given.get(name.text()));
        }
        given.keySet().forEach(params::known);
        root.forEach(
                "params",
                param -> params.add(
                        param, given.get(param.key()), secretNames.contains(param.key()) ? secrets::add : value -> {}));
        return params;
    }

    /** The masker gets every form that the value takes. */
    private void add(Setting param, @Nullable String given, Consumer<@Nullable Object> masker) {
        String name = param.key();
        boolean hasDefault = !(param.isMap() && param.entries().keySet().equals(Set.of("todo")));
        if (!hasDefault && given == null) {
            throw param.wrong(
                    "the param '" + name + "' needs a value: write it in place of its `todo`, or give it with -p");
        }
        Object like = given != null && hasDefault ? param.data() : null;
        Setting value = given != null
                ? parsed(name, given, like)
                : param.withTexts(text -> replaceReferences(text, variable -> {
                    String found = environment(variable, param);
                    masker.accept(found);
                    return found;
                }));
        value.texts().forEach(masker);
        values.put(name, given != null ? converted(name, value, given, like) : value.data());
        masker.accept(values.get(name));
        typed.put(name, value);
    }

    private static String environment(String variable, Setting param) {
        String value = System.getenv(variable);
        if (value == null) {
            throw param.wrong("the default of '" + param.key() + "' needs the environment variable " + variable
                    + ": set it, or give the param with -p " + param.key() + "=VALUE. For the text itself, write $${"
                    + variable + "}");
        }
        return value;
    }

    private @Nullable Object known(String name) {
        if (!values.containsKey(name)) {
            throw PystepException.invalid(
                    "the pipeline has no param '" + name + "'" + Spelling.advice(name, values.keySet()));
        }
        return values.get(name);
    }

    /** A value from the command line, read as a default of this kind would be. */
    private static Setting parsed(String name, String text, @Nullable Object like) {
        return like instanceof List || like instanceof Map
                ? Setting.parse(text, "-p " + name)
                : new Setting("-p", name, text, like == null || like instanceof String);
    }

    private static Object converted(String name, Setting given, String text, @Nullable Object like) {
        if (like == null) {
            return text;
        }
        // The default says that this is a number, so 07 is seven and no code.
        Object value = like instanceof Number
                ? new Setting("-p", name, text.replaceFirst("^([-+]?)0+(?=\\d)", "$1"), false).data()
                : given.data();
        if (like instanceof Double && value instanceof BigInteger whole) {
            return whole.doubleValue();
        }
        if (value == null || !kindOf(value).equals(kindOf(like))) {
            throw PystepException.invalid(
                    "-p " + name + ": '" + text + "' is not " + kindOf(like) + ", as the param's default is");
        }
        return value;
    }

    private static String kindOf(Object value) {
        if (value instanceof Number) {
            return value instanceof Double ? "a number" : "a whole number";
        }
        if (value instanceof Boolean) {
            return "true or false";
        }
        return value instanceof List ? "a list" : value instanceof Map ? "a map" : "text";
    }

    Map<String, Object> values() {
        return values;
    }

    /** The setting's text, with each {@code ${name}} replaced by a param or else an environment variable. */
    String expand(Setting setting) {
        return replaceReferences(setting.text(), name -> {
            if (!values.containsKey(name)) {
                return Optional.ofNullable(System.getenv(name))
                        .orElseThrow(
                                () -> setting.wrong("${" + name + "} is neither a param nor an environment variable"
                                        + Spelling.advice(name, values.keySet())));
            }
            Object value = values.get(name);
            if (value == null) {
                throw setting.wrong("the param '" + name + "' has no value: give one with -p " + name + "=VALUE");
            }
            if (value instanceof List || value instanceof Map) {
                throw setting.wrong("${" + name + "} needs a single value, and the param is " + kindOf(value));
            }
            return Objects.requireNonNull(typed.get(name)).text();
        });
    }

    private static String replaceReferences(String text, UnaryOperator<String> valueOf) {
        return REFERENCE
                .matcher(text)
                .replaceAll(reference -> Matcher.quoteReplacement(
                        reference.group(1).isEmpty()
                                ? valueOf.apply(reference.group(2))
                                : reference.group().substring(1)));
    }
}

package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.internal.Spelling;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A pipeline's params: the defaults of its file, and the values given for one run. */
final class Params {
    private static final Pattern REFERENCE = Pattern.compile("\\$\\{([^}]*)}");

    private final Map<String, Object> values = new LinkedHashMap<>();

    /** Without a file there are no defaults, and any param may be given. */
    static Params ofScript(Map<String, String> given) {
        Params params = new Params();
        given.forEach((name, text) -> params.values.put(name, new Setting("-p", name, text, text.isEmpty()).data()));
        return params;
    }

    /** Each secret is told to the masker before any message could show it. */
    static Params ofFile(Setting root, Map<String, String> given, Secrets secrets) {
        Params params = new Params();
        root.forEach("params", param -> params.values.put(param.key(), param.data()));
        List<Setting> names = root.get("secrets").map(Setting::list).orElse(List.of());
        for (Setting name : names) {
            name.blame(() -> params.known(name.text()));
            secrets.add(given.get(name.text()));
        }
        root.forEach("params", param -> {
            if (param.isMap() && param.entries().keySet().equals(Set.of("todo"))) {
                if (!given.containsKey(param.key())) {
                    throw param.wrong("the param '" + param.key()
                            + "' needs a value: write it in place of its `todo`, or give it with -p");
                }
                params.values.put(param.key(), null);
            }
        });
        given.forEach((name, text) -> params.values.put(name, converted(name, text, params.known(name))));
        names.forEach(name -> secrets.add(params.values.get(name.text())));
        return params;
    }

    private @Nullable Object known(String name) {
        if (!values.containsKey(name)) {
            throw PystepException.invalid(
                    "the pipeline has no param '" + name + "'" + Spelling.advice(name, values.keySet()));
        }
        return values.get(name);
    }

    private static Object converted(String name, String text, @Nullable Object like) {
        if (like == null || like instanceof String) {
            return text;
        }
        boolean scalar = like instanceof Number || like instanceof Boolean;
        Object value = (scalar ? new Setting("-p", name, text, false) : Setting.parse(text, "-p " + name)).data();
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
        return REFERENCE.matcher(setting.text()).replaceAll(reference -> {
            String name = reference.group(1);
            Object value = values.containsKey(name) ? values.get(name) : System.getenv(name);
            if (value == null) {
                throw setting.wrong(
                        values.containsKey(name)
                                ? "the param '" + name + "' has no value: give one with -p " + name + "=VALUE"
                                : "${" + name + "} is neither a param nor an environment variable"
                                        + Spelling.advice(name, values.keySet()));
            }
            return Matcher.quoteReplacement(value.toString());
        });
    }
}

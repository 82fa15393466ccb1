package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.text.NumberShape;
import dev.pystep.spi.OptionValue;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/**
 * A value from a pipeline file or a flag, which knows where it was written. A scalar stays text until a key asks for
 * something else, so a field named {@code 007} or {@code no} keeps its name.
 *
 * @param content a string, a list of settings, or a map from keys to settings
 * @param quoted whether a scalar is text whatever it looks like
 */
record Setting(String where, String key, Object content, boolean quoted) implements OptionValue {
    private static final int MAX_DEPTH = 64;
    private static final List<String> NULLS = List.of("", "~", "null", "Null", "NULL");

    static Setting parse(String yaml, String label) {
        try {
            Node root = new Compose(LoadSettings.builder().setLabel(label).build())
                    .composeString(yaml)
                    .orElseThrow(() -> PystepException.invalid(label + " is empty"));
            return of(root, label, label + ", line 1", "pipeline", 0);
        } catch (MarkedYamlEngineException e) {
            throw PystepException.invalid(
                    at(label, e.getProblemMark()) + ": this is not valid YAML: " + withoutValue(e.getProblem()));
        } catch (YamlEngineException | StackOverflowError e) {
            throw PystepException.invalid(label + " is not valid YAML: " + e.getMessage());
        }
    }

    /** A password that starts with * or ! and has no quotes would be repeated. */
    private static String withoutValue(String problem) {
        return problem.replaceFirst(
                "(?s)(found undefined (alias|tag handle)).*", "$1: put a value that starts with * or ! in quotes");
    }

    private static String at(String label, Optional<Mark> mark) {
        return label + mark.map(found -> ", line " + (found.getLine() + 1)).orElse("");
    }

    private static Setting of(Node node, String label, String where, String key, int depth) {
        if (depth > MAX_DEPTH) {
            throw PystepException.invalid(where + ": this is nested more than " + MAX_DEPTH + " deep");
        }
        if (node instanceof ScalarNode scalar) {
            return new Setting(where, key, scalar.getValue(), !scalar.isPlain());
        }
        if (node instanceof SequenceNode sequence) {
            List<Setting> items = sequence.getValue().stream()
                    .map(item -> of(item, label, at(label, item.getStartMark()), key, depth + 1))
                    .toList();
            return new Setting(where, key, items, false);
        }
        Map<String, Setting> entries = new LinkedHashMap<>();
        for (NodeTuple entry : withTypesJoined((MappingNode) node)) {
            String line = at(label, entry.getKeyNode().getStartMark());
            if (!(entry.getKeyNode() instanceof ScalarNode name)) {
                throw PystepException.invalid(line + ": a key must be text");
            }
            if (entries.put(name.getValue(), of(entry.getValueNode(), label, line, name.getValue(), depth + 1))
                    != null) {
                throw PystepException.invalid(line + ": the key `" + name.getValue() + "` occurs twice");
            }
        }
        return new Setting(where, key, entries, false);
    }

    /** Inside braces YAML ends a value at a comma, also that of {@code decimal(9,2)}: this mends such values. */
    private static List<NodeTuple> withTypesJoined(MappingNode mapping) {
        List<NodeTuple> entries = new ArrayList<>();
        for (NodeTuple entry : mapping.getValue()) {
            NodeTuple last = entries.isEmpty() ? null : entries.get(entries.size() - 1);
            String start = last == null ? "" : plainText(last.getValueNode());
            String rest = plainText(entry.getKeyNode());
            if (last != null
                    && start.matches("(?i)(decimal|list|map)[(<].*")
                    && isOpen(start)
                    && rest.matches(".*[)>]")) {
                Node whole = new ScalarNode(Tag.STR, start + "," + rest, ScalarStyle.PLAIN);
                entries.set(entries.size() - 1, new NodeTuple(last.getKeyNode(), whole));
            } else {
                entries.add(entry);
            }
        }
        return entries;
    }

    private static String plainText(Node node) {
        return node instanceof ScalarNode scalar && scalar.isPlain() ? scalar.getValue() : "";
    }

    private static boolean isOpen(String type) {
        return type.replaceAll("[^(<]", "").length()
                > type.replaceAll("[^)>]", "").length();
    }

    /** From the command line: text, or a list or map of text. */
    static Setting ofFlag(String flag, String key, Object value) {
        if (value instanceof Map<?, ?> map) {
            Map<String, Setting> entries = new LinkedHashMap<>();
            map.forEach((name, each) -> entries.put(name.toString(), ofFlag(flag, name.toString(), each)));
            return new Setting(flag, key, entries, false);
        }
        return value instanceof List<?> list
                ? new Setting(
                        flag,
                        key,
                        list.stream().map(each -> ofFlag(flag, key, each)).toList(),
                        false)
                : new Setting(flag, key, value.toString(), true);
    }

    boolean isMap() {
        return content instanceof Map;
    }

    @Override
    public String text() {
        if (!(content instanceof String text) || (text.isEmpty() && !quoted)) {
            throw wrong("`" + key + "` needs " + (content instanceof String ? "a value" : "a single value"));
        }
        return text;
    }

    @SuppressWarnings("unchecked")
    @Override
    public List<Setting> list() {
        return content instanceof List ? (List<Setting>) content : List.of(this);
    }

    @SuppressWarnings("unchecked")
    @Override
    public Map<String, Setting> entries() {
        if (!isMap()) {
            throw wrong("`" + key + "` needs keys with values, as in {name: value}");
        }
        return (Map<String, Setting>) content;
    }

    @Override
    public Optional<Setting> get(String name) {
        return Optional.ofNullable(entries().get(name));
    }

    Setting require(String name) {
        return get(name).orElseThrow(() -> wrong("the key `" + name + "` is missing"));
    }

    void forEach(String name, Consumer<Setting> action) {
        get(name).ifPresent(setting -> setting.entries().values().forEach(action));
    }

    /** The same with each scalar's text changed. One that does change is text, whatever it then looks like. */
    Setting withTexts(UnaryOperator<String> change) {
        if (content instanceof String text) {
            String changed = change.apply(text);
            return changed.equals(text) ? this : new Setting(where, key, changed, true);
        }
        if (content instanceof List) {
            return new Setting(
                    where,
                    key,
                    list().stream().map(item -> item.withTexts(change)).toList(),
                    false);
        }
        Map<String, Setting> changed = new LinkedHashMap<>();
        entries().forEach((name, value) -> changed.put(name, value.withTexts(change)));
        return new Setting(where, key, changed, false);
    }

    /** Every scalar in it that is not null, as it was typed. */
    Stream<String> texts() {
        if (content instanceof String text) {
            return !quoted && NULLS.contains(text) ? Stream.empty() : Stream.of(text);
        }
        return (isMap() ? entries().values() : list()).stream().flatMap(Setting::texts);
    }

    /** As plain data, by YAML 1.2's rules, but that digits with a leading zero stay text. */
    @Nullable
    Object data() {
        if (content instanceof List) {
            return list().stream().map(Setting::data).toList();
        }
        if (content instanceof String text) {
            return quoted ? text : scalar(text);
        }
        Map<String, Object> map = new LinkedHashMap<>();
        entries().forEach((name, value) -> map.put(name, value.data()));
        return map;
    }

    private @Nullable Object scalar(String text) {
        if (text.matches("[-+]?(0|[1-9]\\d*)")) {
            return new BigInteger(text);
        }
        if (text.matches("[-+]?((0|[1-9]\\d*)(\\.\\d*)?|\\.\\d+)([eE][-+]?\\d+)?")) {
            if (!NumberShape.survivesDouble(text.replace("+", ""))) {
                throw wrong("a float would lose digits of " + text + ": put it in quotes, to have it as text");
            }
            return Double.valueOf(text);
        }
        return switch (text) {
            case "true", "True", "TRUE" -> true;
            case "false", "False", "FALSE" -> false;
            case ".inf" -> Double.POSITIVE_INFINITY;
            case "-.inf" -> Double.NEGATIVE_INFINITY;
            case ".nan" -> Double.NaN;
            default -> NULLS.contains(text) ? null : text;
        };
    }
}

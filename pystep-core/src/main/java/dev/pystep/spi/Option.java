package dev.pystep.spi;

import dev.pystep.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The declaration of one setting. Readers, flags, the JSON Schema and forms are all made from lists of these.
 *
 * @param <B> what the setting is applied to, such as a builder
 * @param valueName what the value or each item is, as a usage line writes it: {@code FIELD}, or {@code FIELD=TYPE} for pairs. Forms offer
 *     suggestions for {@code FIELD}, {@code TYPE}, {@code FILE} and {@code ZONE}
 * @param group the title of the form's section that shows it; empty if no section does
 * @param defaultValue as a user would write it; empty if no value means the same as leaving the setting out
 * @param hint what an empty box shows where there is no default: an example, or what then happens
 * @param modes the modes of the steps that take it
 * @param action null if the host must resolve the value itself, as it must a path
 */
public record Option<B>(
        String key,
        Type type,
        String valueName,
        String label,
        String help,
        String group,
        String defaultValue,
        String hint,
        List<Choice> choices,
        int min,
        int max,
        List<Mode> modes,
        boolean hasFlag,
        @Nullable BiConsumer<B, OptionValue> action) {

    /** The form of a value. */
    public enum Type {
        TEXT,
        /** Source code, in which a host replaces no variable. */
        CODE,
        BOOLEAN,
        /** A whole number from {@code min} to {@code max}, or one of the choices. */
        INTEGER,
        SECONDS,
        /** A number of rows, or a percentage of them. */
        LIMIT,
        CHOICE,
        LIST,
        /** Texts by their names. */
        PAIRS,
        LIST_OR_PAIRS,
        /** A file or a database table to write. */
        OUTPUT,
        /** Whole tables by their variables. */
        TABLES
    }

    /** A value that an option takes in these modes, and the words that a form shows for it. */
    public record Choice(String value, String label, List<Mode> modes) {}

    public static Builder of(String key, Type type, String label, String help) {
        return new Builder(key, type, label, help);
    }

    public static List<String> keys(List<? extends Option<?>> options) {
        return options.stream().map(Option::key).toList();
    }

    /** Runs the action of each option that has a value among the entries, in the options' order. */
    public static <B> void apply(List<Option<B>> options, OptionValue entries, B target) {
        for (Option<B> option : options) {
            BiConsumer<B, OptionValue> action = option.action;
            OptionValue value = entries.entries().get(option.key);
            if (action != null && value != null) {
                value.blame(() -> {
                    action.accept(target, value);
                    return target;
                });
            }
        }
    }

    public List<String> choiceValues() {
        return choices.stream().map(Choice::value).toList();
    }

    /** Collects the parts of a declaration. By default an option applies in every mode, and has no flag. */
    public static final class Builder {
        private static final List<Mode> ALL_MODES = List.of(Mode.values());

        private final String key;
        private final Type type;
        private final String label;
        private final String help;
        private final List<Choice> choices = new ArrayList<>();
        private String valueName = "VALUE";
        private String group = "";
        private String defaultValue = "";
        private String hint = "";
        private int min;
        private int max = Integer.MAX_VALUE;
        private List<Mode> modes = ALL_MODES;
        private boolean hasFlag;

        private Builder(String key, Type type, String label, String help) {
            this.key = key;
            this.type = type;
            this.label = label;
            this.help = help;
        }

        public Builder takes(String valueName) {
            this.valueName = valueName;
            return this;
        }

        /** As {@link #takes}, and gives the option a flag on the command line. */
        public Builder flag(String valueName) {
            hasFlag = true;
            return takes(valueName);
        }

        public Builder group(String group) {
            this.group = group;
            return this;
        }

        public Builder byDefault(String value) {
            defaultValue = value;
            return this;
        }

        public Builder hint(String hint) {
            this.hint = hint;
            return this;
        }

        /** Without modes, the choice holds in all. A form starts with the first choice that holds. */
        public Builder choice(String value, String label, Mode... modes) {
            choices.add(new Choice(value, label, modes.length == 0 ? ALL_MODES : List.of(modes)));
            return this;
        }

        public Builder range(int min, int max) {
            this.min = min;
            this.max = max;
            return this;
        }

        public Builder modes(Mode... modes) {
            this.modes = List.of(modes);
            return this;
        }

        public <B> Option<B> build() {
            return build(null);
        }

        public <B> Option<B> build(@Nullable BiConsumer<B, OptionValue> action) {
            return new Option<>(
                    key,
                    type,
                    valueName,
                    label,
                    help,
                    group,
                    defaultValue,
                    hint,
                    List.copyOf(choices),
                    min,
                    max,
                    modes,
                    hasFlag,
                    action);
        }
    }
}

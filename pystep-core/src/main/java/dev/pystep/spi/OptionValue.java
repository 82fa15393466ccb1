package dev.pystep.spi;

import dev.pystep.PystepException;
import dev.pystep.spi.util.Spelling;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What a user has given for an {@link Option}: a text, a list of values, or values by their keys. A method that finds another form than
 * it needs throws an {@code INVALID} {@link PystepException} that says where the value was written.
 */
public interface OptionValue {
    /** The place for messages, such as a file and a line. */
    String where();

    String key();

    String text();

    /** A single value counts as a list of one. */
    List<? extends OptionValue> list();

    Map<String, ? extends OptionValue> entries();

    default Optional<? extends OptionValue> get(String key) {
        return Optional.ofNullable(entries().get(key));
    }

    default void allowOnly(Collection<String> keys) {
        entries().forEach((name, value) -> {
            if (!keys.contains(name)) {
                throw value.wrong("unknown key `" + name + "`" + Spelling.advice(name, keys));
            }
        });
    }

    default int integer() {
        if (!text().matches("\\d{1,9}")) {
            throw wrong("`" + key() + "` needs a whole number, not '" + text() + "'");
        }
        return Integer.parseInt(text());
    }

    default double seconds() {
        return number("", "a number of seconds");
    }

    /** Whether a {@linkplain Option.Type#LIMIT limit} is a number of rows, and not a percentage. */
    default boolean isCount() {
        return text().matches("\\d+");
    }

    default double percentage() {
        double percent = number(" ?%", "a number of rows, or a share such as 5%");
        if (percent > 100) {
            throw wrong("`" + key() + "` must be from 0% to 100%");
        }
        return percent;
    }

    private double number(String unit, String what) {
        if (!text().matches("(\\d+\\.?\\d*|\\.\\d+)" + unit)) {
            throw wrong("`" + key() + "` needs " + what + ", not '" + text() + "'");
        }
        return Double.parseDouble(text().replace("%", ""));
    }

    default String choice(String... choices) {
        if (!List.of(choices).contains(text())) {
            throw wrong("`" + key() + "` cannot be '" + text() + "'" + Spelling.advice(text(), List.of(choices)));
        }
        return text();
    }

    /** The constant whose {@code toString} this value is. */
    default <T extends Enum<T>> T constant(Class<T> type) {
        List<T> constants = List.of(type.getEnumConstants());
        List<String> names = constants.stream().map(Object::toString).toList();
        return constants.get(names.indexOf(choice(names.toArray(String[]::new))));
    }

    default boolean bool() {
        return choice("true", "false").equals("true");
    }

    default PystepException wrong(String why) {
        return PystepException.invalid(where() + ": " + why);
    }

    /** Runs an action, and adds this value's place to whatever the action finds invalid. */
    default <T> T blame(Supplier<T> action) {
        try {
            return action.get();
        } catch (PystepException e) {
            throw e.code() == PystepException.Code.INVALID
                            && !String.valueOf(e.getMessage()).startsWith(where() + ":")
                    ? wrong(String.valueOf(e.getMessage()))
                    : e;
        }
    }
}

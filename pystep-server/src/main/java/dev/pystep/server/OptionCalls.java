package dev.pystep.server;

import dev.pystep.Mode;
import dev.pystep.pipeline.StepSettings;
import dev.pystep.spi.Option;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Serves the option tables, from which the workbench makes its forms. */
final class OptionCalls {
    private OptionCalls() {}

    static void list(Context call) throws IOException {
        Bodies.reply(
                call, Map.of("step", describe(StepSettings.OPTIONS), "table", describe(StepSettings.TABLE_OPTIONS)));
    }

    private static List<?> describe(List<Option<?>> options) {
        return options.stream()
                .map(option -> Map.of(
                        "key", option.key(),
                        "type", option.type().name().toLowerCase(Locale.ROOT),
                        "takes", option.valueName(),
                        "label", option.label(),
                        "help", option.help(),
                        "group", option.group(),
                        "default", option.defaultValue(),
                        "hint", option.hint(),
                        "choices",
                                option.choices().stream()
                                        .map(OptionCalls::describe)
                                        .toList(),
                        "modes", names(option.modes())))
                .toList();
    }

    private static Map<String, Object> describe(Option.Choice choice) {
        return Map.of("value", choice.value(), "label", choice.label(), "modes", names(choice.modes()));
    }

    private static List<String> names(List<Mode> modes) {
        return modes.stream().map(Mode::toString).toList();
    }
}

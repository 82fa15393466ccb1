package dev.pystep.hop;

import dev.pystep.spi.OptionValue;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A setting as the transform stores it, which is always one text. A list has an item a line, and pairs have {@code name=value} a line. */
record SettingValue(String where, String key, String text, Map<String, SettingValue> nested) implements OptionValue {
    SettingValue(String where, String key, String text) {
        this(where, key, text, Map.of());
    }

    static List<String> lines(String text) {
        return text.lines().filter(line -> !line.isBlank()).toList();
    }

    @Override
    public List<SettingValue> list() {
        return lines(text).stream()
                .map(line -> new SettingValue(where, key, line))
                .toList();
    }

    @Override
    public Map<String, SettingValue> entries() {
        Map<String, SettingValue> entries = new LinkedHashMap<>(nested);
        for (String line : lines(text)) {
            // A field's name may have an equals sign of its own.
            int sign = line.lastIndexOf('=');
            if (sign < 0) {
                throw wrong("`" + key + "` needs name=value, not '" + line + "'");
            }
            String name = line.substring(0, sign);
            entries.put(name, new SettingValue(where, name, line.substring(sign + 1)));
        }
        return entries;
    }
}

package dev.pystep.internal.compiler.runtime;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A dict, set or list that the script only reads. As in Python, {@code 1}, {@code 1.0} and {@code True} are one key. */
public final class ConstantTable {
    private final Map<@Nullable Object, @Nullable Object> entries = new HashMap<>();

    public void put(@Nullable Object key, @Nullable Object value) {
        entries.put(normal(key), value);
    }

    public boolean has(@Nullable Object key) {
        return entries.containsKey(normal(key));
    }

    public @Nullable Object get(@Nullable Object key) {
        Object value = entries.get(normal(key));
        Fallback.unless(value != null || has(key));
        return value;
    }

    static @Nullable Object normal(@Nullable Object key) {
        Fallback.unless(!(key instanceof List));
        if (key instanceof Double number && number == Math.rint(number) && number >= -0x1p63 && number < 0x1p63) {
            return number.longValue();
        }
        return key instanceof Boolean truth ? (Object) (truth ? 1L : 0L) : key;
    }
}

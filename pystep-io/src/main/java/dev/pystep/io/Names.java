package dev.pystep.io;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** DuckDB renames, in silence, a field without a name and one whose name differs from another's only in case. */
public final class Names {
    private Names() {}

    /** Why these names cannot stand side by side. */
    public static Optional<String> conflict(Iterable<String> names) {
        Map<String, String> seen = new HashMap<>();
        for (String name : names) {
            String other = seen.put(name.toLowerCase(Locale.ROOT), name);
            if (name.isEmpty() || name.contains("\0")) {
                return Optional.of("a field's name is empty, or has a NUL character");
            }
            if (name.equals(other)) {
                return Optional.of("two fields are named '" + name + "': rename one");
            }
            if (other != null) {
                return Optional.of(
                        "the fields '" + other + "' and '" + name + "' differ only in letter case: rename one");
            }
        }
        return Optional.empty();
    }
}

package dev.pystep.pipeline;

import dev.pystep.internal.worker.Json;
import java.io.Serializable;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/** The values that no message, log or report may show. Reading a pipeline fills it. Any thread may use it. */
public final class Secrets implements Serializable {
    private static final long serialVersionUID = 1L;

    /** So that one secret inside another leaves no rest of the other. */
    private enum LongestFirst implements Comparator<String> {
        INSTANCE;

        @Override
        public int compare(String one, String other) {
            return one.length() == other.length() ? one.compareTo(other) : other.length() - one.length();
        }
    }

    private final Set<String> texts = new ConcurrentSkipListSet<>(LongestFirst.INSTANCE);

    public void add(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            add(map.values());
        } else if (value instanceof Collection<?> items) {
            items.forEach(this::add);
        } else if (value != null) {
            // Logs come line by line, and Python's repr() and JSON both escape.
            value.toString().lines().filter(line -> !line.isBlank()).forEach(line -> {
                String json = Json.text(line);
                texts.add(line);
                texts.add(json.substring(1, json.length() - 1));
                texts.add(line.replace("\\", "\\\\"));
                texts.add(line.replace("\\", "\\\\").replace("'", "\\'"));
            });
        }
    }

    /** As it is written there, and as it is meant. */
    public void addFromUrl(String written) {
        add(written);
        if (written.matches("([^%]|%\\p{XDigit}{2})*+")) {
            add(URLDecoder.decode(written, StandardCharsets.UTF_8));
        }
    }

    public String mask(String text) {
        String masked = text;
        for (String secret : texts) {
            masked = masked.replace(secret, "***");
        }
        return masked;
    }
}

package dev.pystep.io.text;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Json;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Java's values as exact text, for sheets and databases. */
public final class ValueTexts {
    private static final DateTimeFormatter TIMESTAMP = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .appendLiteral(' ')
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .toFormatter(Locale.ROOT);

    private ValueTexts() {}

    /** Dates and times as SQL writes them, and nested values as JSON. */
    public static String of(Object value, ValueType type) {
        if (!type.children().isEmpty()) {
            return json(value, type);
        }
        if (value instanceof Double number) {
            return type.layout().width() == 4
                    ? NumberOutput.toString(number.floatValue(), true)
                    : NumberShape.shortest(number);
        }
        if (value instanceof BigDecimal number) {
            return number.toPlainString();
        }
        if (value instanceof LocalDateTime moment) {
            return TIMESTAMP.format(moment);
        }
        if (value instanceof Instant instant) {
            return TIMESTAMP.format(instant.atOffset(ZoneOffset.UTC)) + "+00:00";
        }
        if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        }
        if (value instanceof byte[]) {
            throw new IllegalArgumentException("holds bytes, which are no text");
        }
        return value.toString();
    }

    private static String json(@Nullable Object value, ValueType type) {
        if (value instanceof List<?> items) {
            return items.stream()
                    .map(item -> json(item, type.members().get(0)))
                    .collect(Collectors.joining(",", "[", "]"));
        }
        if (value instanceof Map<?, ?> map) {
            StringJoiner members = new StringJoiner(",", "{", "}");
            int at = 0;
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                String key = type.kind() == Kind.MAP
                        ? of(entry.getKey(), type.members().get(0))
                        : entry.getKey().toString();
                members.add(Json.text(key) + ":"
                        + json(entry.getValue(), type.members().get(type.kind() == Kind.MAP ? 1 : at++)));
            }
            return members.toString();
        }
        if (value instanceof Double number && !Double.isFinite(number)) {
            throw new IllegalArgumentException("holds " + number + " within a nested value, which JSON cannot");
        }
        boolean bare = value instanceof Number || value instanceof Boolean || type.kind() == Kind.JSON;
        return value == null ? "null" : bare ? of(value, type) : Json.text(of(value, type));
    }
}

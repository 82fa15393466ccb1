package dev.pystep.spi.util;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.pystep.PystepException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The JSON of control messages. */
public final class Json {
    // Python reads a bare NaN as a float.
    private static final JsonMapper MAPPER =
            JsonMapper.builder().disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS).build();

    private Json() {}

    public static String text(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    public static JsonNode parse(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    public static ByteBuffer part(Object value) {
        return ByteBuffer.wrap(text(value).getBytes(StandardCharsets.UTF_8));
    }

    public static JsonNode parse(ByteBuffer part) {
        return parse(StandardCharsets.UTF_8.decode(part.duplicate()).toString());
    }

    /** A deep copy of a value that JSON can carry as it is. */
    public static @Nullable Object copyOfPlain(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(Json::copyOfPlain).toList();
        }
        if (value instanceof Map<?, ?> map && map.keySet().stream().allMatch(String.class::isInstance)) {
            Map<Object, Object> copy = new LinkedHashMap<>();
            map.forEach((key, each) -> copy.put(key, copyOfPlain(each)));
            return copy;
        }
        if (value == null || value instanceof Boolean || value instanceof Number || value instanceof String) {
            return value;
        }
        throw PystepException.invalid("A param cannot be a " + value.getClass().getName()
                + ": give a boolean, a number, text, a list, or a map with text keys");
    }
}

package dev.pystep.server;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pystep.PystepException;
import dev.pystep.pipeline.Secrets;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/** What calls carry, within their limits, and what they are answered with. */
final class Bodies {
    private static final long MOST_JSON_BYTES = 64 << 20;
    private static final long MOST_TABLE_BYTES = 16L << 30;
    static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength((int) MOST_JSON_BYTES)
                            .maxNestingDepth(64)
                            .build())
                    .build())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private Bodies() {}

    /** A key that the record marks as required must be there. */
    static <T> T json(Context call, Class<T> type) throws IOException {
        try {
            return require(JSON.readValue(bounded(call, MOST_JSON_BYTES).readAllBytes(), type), "a JSON object");
        } catch (JsonProcessingException e) {
            String where =
                    e instanceof JsonMappingException wrong && !wrong.getPath().isEmpty()
                            ? " at `" + wrong.getPath().get(0).getFieldName() + "`"
                            : "";
            throw new Refused(400, "The body is not as /api/openapi.json describes it" + where);
        }
    }

    static <T> T require(@Nullable T value, String what) {
        if (value == null) {
            throw new Refused(400, "The call needs " + what);
        }
        return value;
    }

    static InputStream table(Context call) throws IOException {
        return bounded(call, MOST_TABLE_BYTES);
    }

    private static InputStream bounded(Context call, long most) throws IOException {
        Refused tooLarge = new Refused(413, "The body is larger than " + (most >> 20) + " MiB");
        if (call.req().getContentLengthLong() > most) {
            throw tooLarge;
        }
        return BoundedInputStream.builder()
                .setInputStream(call.req().getInputStream())
                .setMaxCount(most + 1)
                .setOnMaxCount((limit, count) -> {
                    throw tooLarge;
                })
                .get();
    }

    static void reply(Context call, Object content) throws IOException {
        call.contentType("application/json").result(JSON.writeValueAsBytes(content));
    }

    /** A failure as a client is told of it. */
    static ObjectNode describe(Throwable failure, Secrets secrets) {
        ObjectNode body = JSON.createObjectNode();
        PystepException known = failure instanceof PystepException ours ? ours : null;
        body.put(
                "code",
                known != null
                        ? known.code().name().toLowerCase(Locale.ROOT)
                        : failure instanceof Refused ? "invalid" : "environment");
        body.put(
                "message",
                secrets.mask(
                        known != null || failure instanceof Refused
                                ? String.valueOf(failure.getMessage())
                                : "pystep failed: " + failure));
        Optional.ofNullable(known)
                .flatMap(PystepException::failure)
                .ifPresent(at -> body.putObject("script")
                        .put("step", at.step())
                        .put("row", at.row())
                        .put("line", at.line())
                        .put("type", at.type())
                        .put("message", secrets.mask(at.message()))
                        .put("traceback", secrets.mask(at.traceback())));
        return body;
    }
}

package dev.pystep.importer;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.pystep.FieldTypes;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.RowFunction;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Has review.py read each script, in the user's Python. That parses it, and never runs it. */
final class Reviewer implements AutoCloseable {
    /**
     * @param given the globals that it finds
     * @param outputs those that it must leave
     * @param hasVariables whether its tool has replaced <code>${NAME}</code> in it
     * @param isPython2 whether it is known to have run on that
     */
    record Script(
            String code,
            Collection<String> given,
            Collection<String> outputs,
            boolean hasVariables,
            boolean isPython2) {}

    record Review(String code, List<String> params, List<String> gaps, List<String> notes) {}

    private final ObjectMapper json = new ObjectMapper();
    private final PythonRuntime python = PythonRuntime.start();
    private @Nullable RowFunction function;

    Review review(Script script) {
        try {
            if (function == null) {
                try (InputStream code = Objects.requireNonNull(Reviewer.class.getResourceAsStream("review.py"))) {
                    PythonStep step = PythonStep.cell("review", new String(code.readAllBytes(), StandardCharsets.UTF_8))
                            .name("import")
                            .argument("script")
                            .type("json")
                            .build();
                    function = python.open(step, new Schema(List.of(FieldTypes.field("script", "json"))));
                }
            }
            Map<String, Object> request = Map.of(
                    "code",
                    script.code,
                    "given",
                    script.given,
                    "outputs",
                    script.outputs,
                    "has_variables",
                    script.hasVariables,
                    "is_python_2",
                    script.isPython2);
            return json.readValue(
                    (String) function.call(Map.of("script", json.writeValueAsString(request)))
                            .get("review"),
                    Review.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        Optional.ofNullable(function).ifPresent(RowFunction::close);
        python.close();
    }
}

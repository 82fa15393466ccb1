package dev.pystep.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Mode;
import dev.pystep.Structure;
import dev.pystep.internal.worker.Json;
import dev.pystep.io.Format;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The JSON Schema has just the keys and choices that the reader takes. */
class SchemaTest {
    @Test
    void theSchemaIsTrue() throws IOException {
        JsonNode defined = Json.parse(Files.readString(Path.of("../docs/pipeline.schema.json")))
                .path("$defs");
        Map.of(
                        "step",
                        StepSettings.keys(),
                        "fileInput",
                        Places.INPUT_KEYS,
                        "fileOutput",
                        Places.OUTPUT_KEYS,
                        "tableInput",
                        Places.TABLE_INPUT_KEYS,
                        "tableOutput",
                        Places.TABLE_OUTPUT_KEYS)
                .forEach((name, keys) -> assertThat(
                                defined.path(name).path("properties").fieldNames())
                        .toIterable()
                        .as(name)
                        .containsExactlyInAnyOrderElementsOf(keys));
        assertThat(choices(defined.at("/step/properties/mode")))
                .isEqualTo(Stream.of(Mode.values()).map(Mode::toString).collect(Collectors.toSet()));
        assertThat(choices(defined.at("/fileInput/properties/format"))).isEqualTo(Set.copyOf(Format.names()));
        assertThat(choices(defined.at("/step/properties/as"), defined.at("/table/properties/as")))
                .isEqualTo(
                        Stream.of(Structure.values()).map(Structure::toString).collect(Collectors.toSet()));
    }

    private static Set<String> choices(JsonNode... keys) {
        Set<String> choices = new HashSet<>();
        Stream.of(keys).forEach(key -> key.path("enum").forEach(choice -> choices.add(choice.asText())));
        return choices;
    }
}

package dev.pystep.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pystep.Mode;
import dev.pystep.Structure;
import dev.pystep.io.Format;
import dev.pystep.spi.Option;
import dev.pystep.spi.util.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The JSON Schema has just the keys and choices that the reader takes. */
class SchemaTest {
    private static final Path SCHEMA = Path.of("../docs/pipeline.schema.json");

    /** The definitions whose properties are generated. */
    private static final Map<String, List<Option<?>>> GENERATED = Map.of(
            "step",
            StepSettings.OPTIONS,
            "table",
            StepSettings.TABLE_OPTIONS,
            "fileInput",
            PlaceOptions.optionsOf(PlaceOptions.FILE_INPUT),
            "fileOutput",
            PlaceOptions.optionsOf(PlaceOptions.FILE_OUTPUT),
            "tableInput",
            PlaceOptions.optionsOf(PlaceOptions.TABLE_INPUT),
            "tableOutput",
            PlaceOptions.optionsOf(PlaceOptions.TABLE_OUTPUT));

    @Test
    void theGeneratedPartsAreCurrent() throws IOException {
        String schema = Files.readString(SCHEMA);
        for (Map.Entry<String, List<Option<?>>> definition : GENERATED.entrySet()) {
            String properties = definition.getValue().stream()
                    .map(option -> "        \"" + option.key() + "\": " + property(option))
                    .collect(Collectors.joining(",\n"));
            String changed = "(?s)(\n    \"" + definition.getKey() + "\": \\{.*?\"properties\": \\{\n).*?(\n {6}\\})";
            assertThat(schema).containsPattern(changed);
            schema = schema.replaceFirst(changed, "$1" + Matcher.quoteReplacement(properties) + "$2");
        }
        if (Boolean.getBoolean("pystep.generate")) {
            Files.writeString(SCHEMA, schema);
        }
        assertThat(SCHEMA).as("run this test with -Dpystep.generate=true").hasContent(schema);
    }

    private static String property(Option<?> option) {
        String choices = "\"enum\": " + Json.text(option.choiceValues()).replace(",", ", ");
        String integer = "\"type\": \"integer\", \"minimum\": " + option.min()
                + (option.max() == Integer.MAX_VALUE ? "" : ", \"maximum\": " + option.max());
        String type =
                switch (option.type()) {
                    case TEXT -> reference("text");
                    case CODE -> "\"type\": \"string\"";
                    case BOOLEAN -> "\"type\": \"boolean\"";
                    case INTEGER -> option.choices().isEmpty() ? integer : anyOf(choices, integer);
                    case SECONDS -> "\"type\": \"number\", \"exclusiveMinimum\": 0";
                    case LIMIT -> "\"type\": [\"integer\", \"string\"], \"pattern\": \"^[0-9.]+ ?%?$\"";
                    case CHOICE -> choices;
                    case LIST -> reference("names");
                    case PAIRS -> reference("pairs");
                    case LIST_OR_PAIRS -> anyOf(reference("names"), reference("pairs"));
                    case OUTPUT -> reference("output");
                    case TABLES ->
                        "\"type\": \"object\", \"additionalProperties\": {"
                                + anyOf("\"type\": \"string\"", reference("table")) + "}";
                };
        String value = option.defaultValue();
        String byDefault = value.isEmpty()
                ? ""
                : ", \"default\": " + (value.matches("\\d+|true|false") ? value : Json.text(value));
        return "{\"description\": " + Json.text(option.help()) + ", " + type + byDefault + "}";
    }

    private static String reference(String definition) {
        return "\"$ref\": \"#/$defs/" + definition + "\"";
    }

    private static String anyOf(String first, String second) {
        return "\"anyOf\": [{" + first + "}, {" + second + "}]";
    }

    @Test
    void theChoicesAreThoseOfTheReader() throws IOException {
        JsonNode defined = Json.parse(Files.readString(SCHEMA)).path("$defs");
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

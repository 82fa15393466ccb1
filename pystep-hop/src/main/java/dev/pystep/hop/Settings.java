package dev.pystep.hop;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import dev.pystep.Table;
import dev.pystep.spi.Option;
import dev.pystep.spi.OptionValue;
import dev.pystep.spi.StepOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TimeZone;
import java.util.stream.Stream;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.vfs2.FileObject;
import org.apache.hop.core.Const;
import org.apache.hop.core.exception.HopFileException;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.IValueMeta;
import org.apache.hop.core.row.value.ValueMetaString;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.core.vfs.HopVfs;
import org.jspecify.annotations.Nullable;

/** A transform's settings with Hop's variables filled in, and the step that they make. No variable is replaced in code. */
record Settings(PythonMeta meta, IVariables variables) {
    private static String code(@Nullable String text) {
        return Objects.requireNonNullElse(text, "");
    }

    private String text(@Nullable String setting) {
        return variables.resolve(code(setting));
    }

    private String text(Option<?> option) {
        return switch (option.type()) {
            case CODE -> meta.get(option);
            case CHOICE -> text(meta.get(option)).toLowerCase(Locale.ROOT);
            default -> text(meta.get(option));
        };
    }

    private List<String> lines(Option<?> option) {
        return SettingValue.lines(text(option));
    }

    /** The options that are set, and these defaults for others. */
    private OptionValue values(Map<Option<?>, String> defaults) {
        Map<String, SettingValue> values = new LinkedHashMap<>();
        for (Option<?> option : PythonMeta.OPTIONS) {
            String text = text(option);
            boolean isSet = option.equals(StepOptions.DELIMITER) ? !text.isEmpty() : !text.isBlank();
            String value = isSet ? text : defaults.get(option);
            if (value != null) {
                values.put(option.key(), new SettingValue(option.label(), option.key(), value));
            }
        }
        meta.settings.stream()
                .map(setting -> code(setting.key))
                .filter(key ->
                        !key.isEmpty() && !Option.keys(PythonMeta.OPTIONS).contains(key))
                .forEach(key -> values.put(key, new SettingValue("setting_key", key, "")));
        return new SettingValue("Settings", "settings", "", values);
    }

    Mode mode() {
        return StepOptions.mode(values(Map.of()));
    }

    String errorColumn() {
        return text(StepOptions.ERROR_COLUMN);
    }

    boolean hasOnlyDeclared() {
        return mode() == Mode.TABLE
                ? meta.onlyTheseFields
                        || !meta.tables.isEmpty()
                        || text(StepOptions.RESULT).isBlank()
                : meta.onlyTheseFields && mode() != Mode.CELL;
    }

    /** Whether a call needs rows that could have gone to another copy. */
    boolean needsRowsTogether() {
        return mode() == Mode.TABLE || mode() == Mode.PARTITION || !keys().isEmpty();
    }

    List<String> keys() {
        return lines(StepOptions.PARTITION_BY);
    }

    List<String> dropped() {
        return lines(StepOptions.DROP);
    }

    /** With the error column. */
    List<IValueMeta> declared() {
        List<IValueMeta> fields = new ArrayList<>();
        meta.fields.forEach(field -> fields.add(declared(field)));
        if (!errorColumn().isBlank()) {
            fields.add(new ValueMetaString(errorColumn()));
        }
        return fields;
    }

    private IValueMeta declared(PythonMeta.OutputField field) {
        IValueMeta declared = HopTypes.declared(text(field.name), text(field.type));
        if (declared.getType() == IValueMeta.TYPE_TIMESTAMP
                && !text(field.places).isBlank()) {
            declared.setLength(new SettingValue(declared.getName(), "places", text(field.places)).integer());
        }
        return declared;
    }

    /** For each whole table's variable, its transform. */
    Map<String, String> tables() {
        meta.convertIOMetaToTransformNames();
        Map<String, String> sources = new LinkedHashMap<>();
        meta.tables.forEach(table -> sources.put(text(table.variable), code(table.transform)));
        return sources;
    }

    /** {@code input} has the fields that the step gets. */
    PythonStep.Builder step(String name, int copies, IRowMeta input) {
        Map<Option<?>, String> defaults = new LinkedHashMap<>();
        // This is the zone in which Hop itself reads and shows dates.
        defaults.put(StepOptions.TIMEZONE, TimeZone.getDefault().toZoneId().getId());
        if (copies > 1) {
            defaults.put(StepOptions.WORKERS, "1");
        }
        OptionValue values = values(defaults);
        values.allowOnly(Option.keys(PythonMeta.OPTIONS));
        String file = text(meta.scriptFile);
        PythonStep.Builder step = StepOptions.builder(values, file.isBlank() ? code(meta.script) : read(file))
                .name(name)
                .folder(folder());
        if (!file.isBlank() && !file.matches("(?s)(?!file:)\\w{2,}:.*")) {
            step.scriptFile(path(file));
        }
        Stream.of(variables.getVariableNames())
                .forEach(variable -> step.param(variable, variables.getVariable(variable)));
        values.get(StepOptions.PYTHON.key()).ifPresent(python -> step.python(python.text()));
        lines(StepOptions.LIBRARIES).forEach(folder -> step.libraries(path(folder)));
        step.resources(lines(StepOptions.RESOURCES).stream().map(this::path).toList());
        if (!errorColumn().isBlank()) {
            step.maxErrorPercent(100);
        }
        meta.bindings.forEach(binding -> step.bind(text(binding.variable), text(binding.field)));
        for (PythonMeta.WholeTable table : meta.tables) {
            String as = text(table.structure).isBlank() ? StepOptions.TABLE_AS.defaultValue() : text(table.structure);
            OptionValue structure = new SettingValue("Whole tables", "as", as.toLowerCase(Locale.ROOT));
            step.table(text(table.variable), Table.of(structure.constant(Structure.class)));
        }
        declare(step, input);
        return step;
    }

    private void declare(PythonStep.Builder step, IRowMeta input) {
        if (meta.onInferred != null) {
            meta.fields.stream().limit(mode() == Mode.CELL ? 1 : 0).forEach(field -> step.column(text(field.name)));
            if (mode() != Mode.TABLE || !text(StepOptions.RESULT).isBlank()) {
                step.inferVariables();
                return;
            }
        }
        if (mode() == Mode.CELL && meta.fields.size() != 1) {
            throw PystepException.invalid("Mode cell needs just one field on the Output tab");
        }
        Map<String, String> types = new LinkedHashMap<>();
        for (PythonMeta.OutputField field : meta.fields) {
            IValueMeta declared = declared(field);
            IValueMeta given = text(field.places).isBlank() ? input.searchValueMeta(declared.getName()) : null;
            String type = declared.isBigNumber() && !text(field.places).isBlank()
                    ? "decimal(38," + text(field.places) + ")"
                    : HopTypes.nameOf(given != null && given.getType() == declared.getType() ? given : declared);
            types.put(declared.getName(), type);
        }
        if (types.isEmpty() && (hasOnlyDeclared() || input.isEmpty())) {
            throw PystepException.invalid(
                    "Hop needs to know the script's fields: list them on the Output tab, or use Get fields");
        }
        if (types.isEmpty()) {
            // A script that adds nothing gives the input's fields.
            input.getValueMetaList().stream()
                    .filter(field -> !dropped().contains(field.getName()))
                    .forEach(field -> step.returns(field.getName(), HopTypes.nameOf(field)));
        }
        types.forEach((field, type) -> {
            var unused = mode() == Mode.CELL
                    ? step.column(field).type(type)
                    : hasOnlyDeclared() ? step.returns(field, type) : step.adds(field, type);
        });
    }

    /** That of the pipeline's file, if it is a local one. */
    private Path folder() {
        String folder = code(variables.getVariable(Const.INTERNAL_VARIABLE_PIPELINE_FILENAME_DIRECTORY));
        Path local = folder.matches("(?s)(file:|/).*") ? Path.of(HopVfs.getFilename(open(folder))) : Path.of("");
        return Files.isDirectory(local) ? local : Path.of("");
    }

    private Path path(String name) {
        return name.startsWith("file:") ? Path.of(HopVfs.getFilename(open(name))) : folder().resolve(name);
    }

    private FileObject open(String name) {
        try {
            return HopVfs.getFileObject(name, variables);
        } catch (HopFileException e) {
            throw PystepException.invalid("Cannot find " + name + ": " + e.getSuperMessage());
        }
    }

    private String read(String name) {
        String place = name.matches("(?s)\\w{2,}:.*")
                ? name
                : path(name).toAbsolutePath().toString();
        try (InputStream bytes = BOMInputStream.builder()
                .setInputStream(HopVfs.getInputStream(open(place)))
                .get()) {
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes.readAllBytes()))
                    .toString();
        } catch (IOException e) {
            throw PystepException.invalid("Cannot read the script " + name + " as UTF-8: " + e.getMessage());
        }
    }
}

package dev.pystep.hop;

import dev.pystep.Mode;
import dev.pystep.PystepException;
import dev.pystep.PythonStep;
import dev.pystep.Structure;
import dev.pystep.Table;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TimeZone;
import java.util.function.Consumer;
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

    private List<String> lines(@Nullable String setting) {
        return text(setting).lines().filter(line -> !line.isBlank()).toList();
    }

    private void ifSet(@Nullable String setting, Consumer<String> use) {
        try {
            Optional.of(text(setting)).filter(value -> !value.isBlank()).ifPresent(use);
        } catch (NumberFormatException e) {
            throw PystepException.invalid("'" + text(setting) + "' is not the number that its setting needs");
        }
    }

    private <T> T named(T[] choices, @Nullable String setting) {
        String name = text(setting);
        return Stream.of(choices)
                .filter(choice -> choice.toString().equalsIgnoreCase(name))
                .findAny()
                .orElseThrow(() -> PystepException.invalid("'" + name + "' is none of " + Arrays.toString(choices)));
    }

    Mode mode() {
        return named(Mode.values(), meta.mode);
    }

    boolean hasOnlyDeclared() {
        return mode() == Mode.TABLE
                ? meta.onlyTheseFields
                        || !meta.tables.isEmpty()
                        || text(meta.result).isBlank()
                : meta.onlyTheseFields && mode() != Mode.CELL;
    }

    /** Whether a call needs rows that could have gone to another copy. */
    boolean needsRowsTogether() {
        return mode() == Mode.TABLE || mode() == Mode.PARTITION || !keys().isEmpty();
    }

    List<String> keys() {
        return lines(meta.partitionBy);
    }

    List<String> dropped() {
        return lines(meta.drop);
    }

    /** With the error column. */
    List<IValueMeta> declared() {
        List<IValueMeta> fields = new ArrayList<>();
        meta.fields.forEach(field -> fields.add(declared(field)));
        ifSet(meta.errorColumn, name -> fields.add(new ValueMetaString(name)));
        return fields;
    }

    private IValueMeta declared(PythonMeta.OutputField field) {
        IValueMeta declared = HopTypes.declared(text(field.name), text(field.type));
        if (declared.getType() == IValueMeta.TYPE_TIMESTAMP) {
            ifSet(field.places, places -> declared.setLength(Integer.parseInt(places)));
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
        String file = text(meta.scriptFile);
        PythonStep.Builder step = PythonStep.builder(mode(), file.isBlank() ? code(meta.script) : read(file))
                .name(name)
                .folder(folder());
        if (!file.isBlank() && !file.matches("(?s)(?!file:)\\w{2,}:.*")) {
            step.scriptFile(path(file));
        }
        Stream.of(variables.getVariableNames())
                .forEach(variable -> step.param(variable, variables.getVariable(variable)));
        ifSet(meta.structure, value -> step.as(named(Structure.values(), value)));
        ifSet(meta.setup, unused -> step.setup(meta.setup));
        ifSet(meta.finish, unused -> step.finish(meta.finish));
        ifSet(meta.python, step::python);
        lines(meta.packages).forEach(step::packages);
        lines(meta.libraries).forEach(folder -> step.libraries(path(folder)));
        step.resources(lines(meta.resources).stream().map(this::path).toList());
        ifSet(meta.argument, step::argument);
        keys().forEach(step::partitionBy);
        // The zone in which Hop itself reads and shows dates.
        step.timezone(TimeZone.getDefault().toZoneId().getId());
        ifSet(meta.timezone, step::timezone);
        ifSet(meta.datetimes, step::datetimes);
        ifSet(meta.batchSize, rows -> step.batchSize(Integer.parseInt(rows)));
        if (copies > 1) {
            step.workers(1);
        }
        ifSet(meta.workers, count -> step.workers(Integer.parseInt(count)));
        ifSet(meta.result, step::result);
        ifSet(meta.errorColumn, column -> step.errorColumn(column).maxErrorPercent(100));
        ifSet(meta.retries, count -> step.retries(Integer.parseInt(count)));
        ifSet(meta.timeout, seconds -> step.timeout(Duration.ofNanos(Math.round(1e9 * Double.parseDouble(seconds)))));
        dropped().forEach(step::drop);
        meta.bindings.forEach(binding -> step.bind(text(binding.variable), text(binding.field)));
        meta.tables.forEach(table -> step.table(
                text(table.variable),
                Table.of(
                        text(table.structure).isBlank()
                                ? Structure.PANDAS
                                : named(Structure.values(), table.structure))));
        Map.<Runnable, Boolean>of(
                        step::decimalsAsFloat,
                        meta.decimalsAsFloat,
                        step::active,
                        meta.active,
                        step::isolateErrors,
                        meta.isolateErrors)
                .forEach((set, isOn) -> {
                    if (isOn) {
                        set.run();
                    }
                });
        declare(step, input);
        return step;
    }

    private void declare(PythonStep.Builder step, IRowMeta input) {
        if (meta.onInferred != null) {
            meta.fields.stream().limit(mode() == Mode.CELL ? 1 : 0).forEach(field -> step.column(text(field.name)));
            if (mode() != Mode.TABLE || !text(meta.result).isBlank()) {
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

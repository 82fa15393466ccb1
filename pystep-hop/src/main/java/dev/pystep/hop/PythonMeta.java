package dev.pystep.hop;

import dev.pystep.PystepException;
import dev.pystep.spi.Option;
import dev.pystep.spi.StepOptions;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hop.core.annotations.Transform;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.exception.HopTransformException;
import org.apache.hop.core.exception.HopXmlException;
import org.apache.hop.core.injection.Injection;
import org.apache.hop.core.injection.InjectionDeep;
import org.apache.hop.core.injection.InjectionSupported;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.IValueMeta;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.core.xml.XmlHandler;
import org.apache.hop.metadata.api.IHopMetadataProvider;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.transform.BaseTransformMeta;
import org.apache.hop.pipeline.transform.ITransformIOMeta;
import org.apache.hop.pipeline.transform.TransformIOMeta;
import org.apache.hop.pipeline.transform.TransformMeta;
import org.apache.hop.pipeline.transform.stream.IStream;
import org.apache.hop.pipeline.transform.stream.Stream;
import org.apache.hop.pipeline.transform.stream.StreamIcon;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Node;

/**
 * What the transform saves. Hop finds the names that can be injected by annotations, so an option with an injection name of its own is a
 * field here, and every other option is an entry of {@link #settings}. Injection may leave null in any text.
 */
@Transform(
        id = "PystepPython",
        name = "Python",
        description = "Runs a Python script over rows",
        image = "pystep.svg",
        categoryDescription = "i18n:org.apache.hop.pipeline.transform:BaseTransform.Category.Scripting",
        keywords = {"python", "script", "pandas", "pystep"})
@InjectionSupported(
        localizationPrefix = "",
        groups = {"fields", "tables", "bindings", "settings"})
public class PythonMeta extends BaseTransformMeta<PythonTransform, PythonTransform.Data> {
    /** A field that the script gives. The type is Hop's, and {@code places} rounds a BigNumber. */
    public static class OutputField {
        @Injection(name = "field_name", group = "fields")
        public String name = "";

        @Injection(name = "field_type", group = "fields")
        public String type = "";

        @Injection(name = "field_places", group = "fields")
        public String places = "";
    }

    /** A transform whose rows the script gets whole. */
    public static class WholeTable {
        @Injection(name = "table_variable", group = "tables")
        public String variable = "";

        @Injection(name = "table_transform", group = "tables")
        public String transform = "";

        @Injection(name = "table_structure", group = "tables")
        public String structure = "";
    }

    /** The value of the option that has this key. */
    public static class Setting {
        @Injection(name = "setting_key", group = "settings")
        public String key = "";

        @Injection(name = "setting_value", group = "settings")
        public String value = "";
    }

    public static class Binding {
        @Injection(name = "bind_variable", group = "bindings")
        public String variable = "";

        @Injection(name = "bind_field", group = "bindings")
        public String field = "";
    }

    @Injection(name = "mode")
    public String mode = "row";

    @Injection(name = "structure")
    public String structure = "";

    @Injection(name = "script")
    public String script = "";

    @Injection(name = "script_file")
    public String scriptFile = "";

    @Injection(name = "setup")
    public String setup = "";

    @Injection(name = "finish")
    public String finish = "";

    @Injection(name = "python")
    public String python = "";

    @Injection(name = "packages")
    public String packages = "";

    @Injection(name = "libraries")
    public String libraries = "";

    @Injection(name = "resources")
    public String resources = "";

    @Injection(name = "argument")
    public String argument = "";

    @Injection(name = "partition_by")
    public String partitionBy = "";

    @Injection(name = "timezone")
    public String timezone = "";

    @Injection(name = "datetimes")
    public String datetimes = "";

    @Injection(name = "batch_size")
    public String batchSize = "";

    @Injection(name = "workers")
    public String workers = "";

    @Injection(name = "result")
    public String result = "";

    @Injection(name = "drop")
    public String drop = "";

    @Injection(name = "error_column")
    public String errorColumn = "";

    @Injection(name = "retries")
    public String retries = "";

    @Injection(name = "timeout")
    public String timeout = "";

    @Injection(name = "decimals_as_float")
    public boolean decimalsAsFloat;

    @Injection(name = "active")
    public boolean active;

    @Injection(name = "isolate_errors")
    public boolean isolateErrors;

    @Injection(name = "only_these_fields")
    public boolean onlyTheseFields;

    @InjectionDeep
    public List<OutputField> fields = new ArrayList<>();

    @InjectionDeep
    public List<WholeTable> tables = new ArrayList<>();

    @InjectionDeep
    public List<Binding> bindings = new ArrayList<>();

    @InjectionDeep
    public List<Setting> settings = new ArrayList<>();

    /** The step's options, without those for which the transform has its own fields table, bindings table and error hop. */
    static final List<Option<?>> OPTIONS = StepOptions.ALL.stream()
            .filter(option -> !List.of(
                            StepOptions.COLUMN,
                            StepOptions.TYPE,
                            StepOptions.ADDS,
                            StepOptions.RETURNS,
                            StepOptions.BIND,
                            StepOptions.ERROR_OUTPUT,
                            StepOptions.MAX_ERRORS)
                    .contains(option))
            .<Option<?>>map(option -> option)
            .toList();

    /** Set only in the copy that Get fields runs. */
    transient @Nullable Consumer<Schema> onInferred;

    /** The tables' transforms, by the names that they had when they were found. */
    private final transient Map<String, TransformMeta> sources = new ConcurrentHashMap<>();

    /** The option's value as a pipeline file would spell it; empty if it is not set. */
    String get(Option<?> option) {
        Optional<Setting> listed =
                settings.stream().filter(each -> option.key().equals(each.key)).findFirst();
        Field field = fieldOf(option);
        try {
            Object value = listed.isPresent() ? listed.get().value : field == null ? null : field.get(this);
            return value instanceof Boolean isOn ? (isOn ? whenOn(option) : "") : Objects.toString(value, "");
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    void set(Option<?> option, String value) {
        settings.removeIf(each -> option.key().equals(each.key));
        Field field = fieldOf(option);
        try {
            if (field != null) {
                field.set(this, field.getType() == boolean.class ? (Object) value.equals(whenOn(option)) : value);
            } else if (!value.isEmpty()) {
                Setting setting = new Setting();
                setting.key = option.key();
                setting.value = value;
                settings.add(setting);
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private @Nullable Field fieldOf(Option<?> option) {
        String tag =
                Map.of("as", "structure", "decimals", "decimals_as_float").getOrDefault(option.key(), option.key());
        return SavedFields.withTag(this, tag).orElse(null);
    }

    /** The value that a boolean field stands for. */
    private static String whenOn(Option<?> option) {
        return option.equals(StepOptions.DECIMALS) ? "float" : "true";
    }

    @Override
    public void searchInfoAndTargetTransforms(List<TransformMeta> transforms) {
        sources.clear();
        transforms.forEach(each -> sources.put(each.getName(), each));
    }

    /** Follows the transforms that were renamed. */
    @Override
    public synchronized void convertIOMetaToTransformNames() {
        for (WholeTable table : tables) {
            TransformMeta source = table.transform == null ? null : sources.get(table.transform);
            table.transform = source == null ? table.transform : source.getName();
        }
        PipelineMeta pipeline = pipeline();
        searchInfoAndTargetTransforms(pipeline == null ? List.copyOf(sources.values()) : pipeline.getTransforms());
    }

    private @Nullable PipelineMeta pipeline() {
        return getParentTransformMeta() == null
                ? null
                : getParentTransformMeta().getParentPipelineMeta();
    }

    @Override
    public String getXml() throws HopException {
        convertIOMetaToTransformNames();
        try {
            return SavedFields.xmlOf(this);
        } catch (ReflectiveOperationException e) {
            throw new HopException(e);
        }
    }

    @Override
    public void loadXml(Node node, @Nullable IHopMetadataProvider provider) throws HopXmlException {
        try {
            SavedFields.load(node, this);
        } catch (ReflectiveOperationException e) {
            throw new HopXmlException(e);
        }
    }

    @Override
    public PythonMeta clone() {
        try {
            PythonMeta copy = new PythonMeta();
            copy.loadXml(XmlHandler.loadXmlString("<transform>" + getXml() + "</transform>", "transform"), null);
            copy.setParentTransformMeta(getParentTransformMeta());
            return copy;
        } catch (HopException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public boolean supportsErrorHandling() {
        return true;
    }

    @Override
    public boolean excludeFromRowLayoutVerification() {
        return !tables.isEmpty();
    }

    /** Made afresh, since the dialog and injection change the tables. */
    @Override
    public ITransformIOMeta getTransformIOMeta() {
        TransformIOMeta streams = new TransformIOMeta(true, true, true, false, false, false);
        convertIOMetaToTransformNames();
        PipelineMeta pipeline = pipeline();
        for (WholeTable table : tables) {
            TransformMeta source = pipeline == null ? null : pipeline.findTransform(table.transform);
            streams.addStream(new Stream(
                    IStream.StreamType.INFO, source, "The table " + table.variable, StreamIcon.INFO, table.transform));
        }
        return streams;
    }

    @Override
    public void getFields(
            IRowMeta row,
            String name,
            IRowMeta[] info,
            TransformMeta next,
            IVariables variables,
            IHopMetadataProvider provider)
            throws HopTransformException {
        Settings settings = new Settings(this, variables);
        if (settings.hasOnlyDeclared()) {
            row.clear();
        }
        row.getValueMetaList().forEach(field -> field.setStorageType(IValueMeta.STORAGE_TYPE_NORMAL));
        try {
            for (IValueMeta field : settings.declared()) {
                field.setOrigin(name);
                int at = row.indexOfValue(field.getName());
                if (at >= 0 && !row.getValueMeta(at).getName().equals(field.getName())) {
                    throw PystepException.invalid("Hop takes the fields '" + field.getName() + "' and '"
                            + row.getValueMeta(at).getName() + "' for one: rename either");
                }
                if (at < 0) {
                    row.addValueMeta(field);
                } else if (row.getValueMeta(at).getType() != field.getType()) {
                    row.setValueMeta(at, field);
                }
            }
        } catch (PystepException e) {
            throw new HopTransformException(e.getMessage());
        }
        settings.dropped().forEach(field -> {
            if (row.indexOfValue(field) >= 0) {
                row.removeValueMeta(row.indexOfValue(field));
            }
        });
    }
}

package dev.pystep.hop;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.apache.hop.core.HopEnvironment;
import org.apache.hop.core.RowMetaAndData;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.injection.bean.BeanInjectionInfo;
import org.apache.hop.core.injection.bean.BeanInjector;
import org.apache.hop.core.logging.HopLogStore;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.RowMeta;
import org.apache.hop.core.row.value.ValueMetaFactory;
import org.apache.hop.core.variables.Variables;
import org.apache.hop.metadata.serializer.memory.MemoryMetadataProvider;
import org.apache.hop.pipeline.Pipeline;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.RowProducer;
import org.apache.hop.pipeline.engines.local.LocalPipelineEngine;
import org.apache.hop.pipeline.transform.ITransformMeta;
import org.apache.hop.pipeline.transform.RowAdapter;
import org.apache.hop.pipeline.transform.TransformMeta;

/** Hop's real engine, with the plugin that its own loader has found in the built zip. */
final class Hop {
    static {
        try (FileSystem zip = FileSystems.newFileSystem(Path.of(System.getProperty("pystep.zip")));
                Stream<Path> files = Files.walk(zip.getPath("plugins"))) {
            Path home = Path.of("target/hop").toAbsolutePath();
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Files.createDirectories(home.resolve(file.toString()).getParent());
                Files.copy(file, home.resolve(file.toString()), StandardCopyOption.REPLACE_EXISTING);
            }
            Map.of("HOP_PLUGIN_BASE_FOLDERS", "plugins", "HOP_CONFIG_FOLDER", "config", "HOP_AUDIT_FOLDER", "audit")
                    .forEach((variable, folder) ->
                            System.setProperty(variable, home.resolve(folder).toString()));
            HopEnvironment.init();
        } catch (IOException | HopException e) {
            throw new IllegalStateException(e);
        }
    }

    final Pipeline pipeline;
    final BlockingQueue<List<Object>> out = new LinkedBlockingQueue<>();
    final BlockingQueue<List<Object>> failed = new LinkedBlockingQueue<>();
    private final Map<String, RowProducer> inputs = new HashMap<>();

    static PipelineMeta load(String name) throws HopException {
        return new PipelineMeta(
                name.startsWith("/")
                        ? name
                        : Path.of("src/test/resources", name + ".hpl")
                                .toAbsolutePath()
                                .toString(),
                new MemoryMetadataProvider(),
                new Variables());
    }

    /** Sets one of the Python transform's settings, as Hop's Metadata injection does: one value, or a column of them. */
    static PipelineMeta inject(PipelineMeta pipeline, String key, String... values) throws HopException {
        ITransformMeta meta = pipeline.findTransform("python").getTransform();
        @SuppressWarnings("unchecked")
        BeanInjector<ITransformMeta> injector = new BeanInjector<>(
                new BeanInjectionInfo<>((Class<ITransformMeta>) meta.getClass()), new MemoryMetadataProvider());
        injector.setProperty(
                meta,
                key,
                Stream.of(values)
                        .map(value -> new RowMetaAndData(fields("v String"), value))
                        .toList(),
                "v");
        return pipeline;
    }

    /** Each is a name and a type. */
    static IRowMeta fields(String... fields) {
        IRowMeta row = new RowMeta();
        for (String field : fields) {
            try {
                row.addValueMeta(ValueMetaFactory.createValueMeta(
                        field.split(" ", 2)[0], ValueMetaFactory.getIdForValueMeta(field.split(" ", 2)[1])));
            } catch (HopException e) {
                throw new IllegalStateException(e);
            }
        }
        return row;
    }

    Hop(PipelineMeta meta) throws HopException {
        pipeline = new LocalPipelineEngine(meta);
        pipeline.setVariable("BASE", "100");
        pipeline.prepareExecution();
        for (TransformMeta transform : meta.getTransforms()) {
            if (transform.getTransformPluginId().equals("Injector")) {
                inputs.put(transform.getName(), pipeline.addRowProducer(transform.getName(), 0));
            } else if (transform.getTransformPluginId().equals("Dummy")) {
                pipeline.getTransform(transform.getName(), 0).addRowListener(new RowAdapter() {
                    @Override
                    public void rowReadEvent(IRowMeta fields, Object[] row) {
                        (transform.getName().equals("out") ? out : failed)
                                .add(Arrays.asList(Arrays.copyOf(row, fields.size())));
                    }
                });
            }
        }
        pipeline.startThreads();
    }

    Hop put(String input, IRowMeta fields, Object... row) {
        inputs.get(input).putRow(fields, row);
        return this;
    }

    Hop finish() {
        inputs.values().forEach(RowProducer::finished);
        pipeline.waitUntilFinished();
        return this;
    }

    String log() {
        return HopLogStore.getAppender()
                .getBuffer(pipeline.getLogChannelId(), false)
                .toString();
    }
}

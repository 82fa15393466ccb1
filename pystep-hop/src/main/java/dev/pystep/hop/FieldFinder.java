package dev.pystep.hop;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.logging.HopLogStore;
import org.apache.hop.core.logging.LoggingObject;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.pipeline.PipelineHopMeta;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.engines.local.LocalPipelineEngine;
import org.apache.hop.pipeline.transform.TransformMeta;
import org.jspecify.annotations.Nullable;

/** Get fields: runs the transforms that lead to this one, and this one on their first rows, with its fields left open. */
final class FieldFinder {
    static final int ROWS = 1000;

    private final LocalPipelineEngine engine;
    private final String name;
    private volatile @Nullable Schema found;

    /** The settings are a copy, and the pipeline stays as it is. */
    FieldFinder(PipelineMeta pipeline, String name, PythonMeta settings, IVariables variables) {
        this.name = name;
        PipelineMeta part = new PipelineMeta();
        part.setMetadataProvider(pipeline.getMetadataProvider());
        part.setFilename(pipeline.getFilename());
        Deque<TransformMeta> needed = new ArrayDeque<>(List.of(pipeline.findTransform(name)));
        for (TransformMeta next; (next = needed.poll()) != null; ) {
            if (part.findTransform(next.getName()) == null) {
                part.addTransform((TransformMeta) next.clone());
                needed.addAll(pipeline.findPreviousTransforms(next));
            }
        }
        for (PipelineHopMeta hop : pipeline.getPipelineHops()) {
            TransformMeta to = part.findTransform(hop.getToTransform().getName());
            if (hop.isEnabled() && to != null) {
                part.addPipelineHop(new PipelineHopMeta(
                        part.findTransform(hop.getFromTransform().getName()), to));
            }
        }
        TransformMeta own = part.findTransform(name);
        own.setTransform(settings);
        own.setCopies(1);
        own.setTransformErrorMeta(null);
        settings.onInferred = fields -> found = fields;
        engine = new LocalPipelineEngine(part, variables, new LoggingObject("Get fields"));
        engine.setMetadataProvider(pipeline.getMetadataProvider());
        engine.setPreview(true);
    }

    /** The names of the fields that the script has given, with Hop's types. */
    Map<String, String> find() throws HopException {
        engine.prepareExecution();
        engine.startThreads();
        engine.waitUntilFinished();
        Schema fields = found;
        if (fields == null) {
            String log = HopLogStore.getAppender()
                    .getBuffer(engine.getLogChannelId(), false)
                    .toString();
            throw new HopException(engine.getErrors() > 0 ? log : "No row has reached " + name);
        }
        Map<String, String> types = new LinkedHashMap<>();
        fields.getFields().forEach(field -> types.put(field.getName(), HopTypes.hopNameOf(field)));
        return types;
    }

    void cancel() {
        engine.stopAll();
    }
}

package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.StepListener;
import dev.pystep.StepStats;
import dev.pystep.io.FieldLimits;
import dev.pystep.io.Place;
import dev.pystep.io.Source;
import dev.pystep.io.arrow.RowFile;
import dev.pystep.spi.types.Lineage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Keeps the failed rows of a run's steps on disk as they come, and writes their outputs at the end. Passes all else on. */
final class ErrorOutputs implements StepListener, AutoCloseable {
    private final Map<String, @Nullable Place> places = new HashMap<>();
    private final StepListener listener;
    private final Path folder;
    private final Map<Place, RowFile> kept = new LinkedHashMap<>();

    ErrorOutputs(Pipeline pipeline, StepListener listener, Path folder) {
        pipeline.steps().forEach(step -> places.put(step.name(), step.errorOutput()));
        this.listener = listener;
        this.folder = folder;
    }

    @Override
    public synchronized void failed(String step, VectorSchemaRoot rows) {
        Place place = places.get(step);
        if (place == null) {
            // A preview writes no output.
            return;
        }
        try {
            if (!kept.containsKey(place)) {
                List<Field> fields = rows.getSchema().getFields().stream()
                        .filter(field -> !Lineage.is(field))
                        .toList();
                FieldLimits.check(fields, place.format(), place.label());
                kept.put(place, new RowFile(folder.resolve("failed-" + kept.size()), rows.getSchema()));
            } else {
                kept.get(place).add(rows);
            }
        } catch (IOException e) {
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    "Cannot keep the failed rows of step '" + step + "' in " + folder + ": " + e.getMessage(),
                    e);
        }
    }

    synchronized void divert(String step, Place place) {
        places.put(step, place);
    }

    /** Null if no step has had that error output. */
    synchronized @Nullable Source source(Place place) throws IOException {
        return kept.containsKey(place) ? kept.get(place).source(place.label()) : null;
    }

    @Override
    public void log(String step, String line) {
        listener.log(step, line);
    }

    @Override
    public void warning(String step, String message) {
        listener.warning(step, message);
    }

    @Override
    public String redact(String message) {
        return listener.redact(message);
    }

    @Override
    public void progress(StepStats stats) {
        listener.progress(stats);
    }

    @Override
    public synchronized void close() {
        for (RowFile each : kept.values()) {
            try {
                each.close();
            } catch (IOException e) {
                // The run has failed, or has read the file already.
            }
        }
    }
}

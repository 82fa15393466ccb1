package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.StepListener;
import dev.pystep.StepStats;
import dev.pystep.internal.columns.Vectors;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.Sink;
import dev.pystep.pipeline.files.Staging;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;

/** Keeps the failed rows of a run's steps on disk as they come, and writes their outputs at the end. Passes all else on. */
final class ErrorOutputs implements StepListener, AutoCloseable {
    private record Kept(Place place, Path file, VectorSchemaRoot rows, OutputStream stream, ArrowStreamWriter writer) {}

    private final Pipeline pipeline;
    private final StepListener listener;
    private final Path folder;
    private final Map<String, Kept> kept = new LinkedHashMap<>();

    ErrorOutputs(Pipeline pipeline, StepListener listener, Path folder) {
        this.pipeline = pipeline;
        this.listener = listener;
        this.folder = folder;
    }

    @Override
    public synchronized void failed(String step, VectorSchemaRoot rows) {
        Place place = pipeline.step(step).errorOutput();
        if (place == null) {
            // A preview writes no output.
            return;
        }
        try {
            Kept each = kept.get(step);
            if (each == null) {
                Sink.check(rows.getSchema().getFields(), place);
                Path file = folder.resolve("failed-" + kept.size());
                VectorSchemaRoot root = VectorSchemaRoot.create(
                        rows.getSchema(), rows.getVector(0).getAllocator());
                OutputStream stream = new BufferedOutputStream(Files.newOutputStream(file));
                kept.put(step, new Kept(place, file, root, stream, new ArrowStreamWriter(root, null, stream)));
                return;
            }
            Vectors.share(rows, each.rows);
            try {
                each.writer.writeBatch();
            } finally {
                each.rows.clear();
            }
        } catch (IOException e) {
            throw new PystepException(
                    PystepException.Code.ENVIRONMENT,
                    "Cannot keep the failed rows of step '" + step + "' in " + folder + ": " + e.getMessage(),
                    e);
        }
    }

    synchronized void write(Staging staging, Duck duck) throws IOException {
        for (Kept each : kept.values()) {
            each.writer.end();
            each.stream.close();
            try (ArrowReader rows =
                    new ArrowStreamReader(new BufferedInputStream(Files.newInputStream(each.file)), duck.allocator())) {
                Sink.write(rows, each.place, staging.stage(each.place), duck);
            }
        }
    }

    @Override
    public void log(String step, String line) {
        listener.log(step, line);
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
        for (Kept each : kept.values()) {
            try {
                each.stream.close();
            } catch (IOException e) {
                // The run has failed, or has read the file already.
            }
        }
    }
}

package dev.pystep.pipeline.files;

import dev.pystep.internal.columns.Vectors;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.types.pojo.Schema;

/** Writes an Arrow IPC file. */
final class ArrowOutput {
    private ArrowOutput() {}

    static void write(ArrowReader rows, Place place, Path file, BufferAllocator allocator) throws IOException {
        VectorSchemaRoot batch = rows.getVectorSchemaRoot();
        Schema schema =
                new Schema(ArrowFooter.withSmallOffsets(batch.getSchema().getFields()));
        try (VectorSchemaRoot root = VectorSchemaRoot.create(schema, allocator);
                FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            ArrowWriter writer = place.label().endsWith(".arrows")
                    ? new ArrowStreamWriter(root, null, channel)
                    : new ArrowFileWriter(root, null, channel);
            while (rows.loadNextBatch()) {
                try (VectorSchemaRoot small = Layouts.as(schema, batch, allocator)) {
                    Vectors.share(small, root);
                }
                writer.writeBatch();
                root.clear();
            }
            writer.end();
        } catch (IOException e) {
            throw Sink.unwritable(place, Duck.explain(e), e);
        }
    }
}

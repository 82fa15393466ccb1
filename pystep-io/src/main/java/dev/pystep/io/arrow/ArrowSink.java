package dev.pystep.io.arrow;

import dev.pystep.io.Layouts;
import dev.pystep.io.Rows;
import dev.pystep.io.Sink;
import dev.pystep.io.metadata.KeptMetadata;
import dev.pystep.io.parquet.ArrowFooter;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** Writes an Arrow IPC file, or a stream if the output's name ends in ".arrows". */
public final class ArrowSink implements Sink {
    private final BufferAllocator allocator;
    private final FileChannel channel;
    private final VectorSchemaRoot root;
    private final ArrowWriter writer;

    public ArrowSink(Rows rows, Path file, BufferAllocator allocator) throws IOException {
        this.allocator = allocator;
        channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        root = VectorSchemaRoot.create(schemaOf(rows), allocator);
        writer = rows.label().endsWith(".arrows")
                ? new ArrowStreamWriter(root, null, channel)
                : new ArrowFileWriter(root, null, channel);
    }

    /** The schema comes before the rows, so it keeps only the metadata that no step can have made untrue. */
    private static Schema schemaOf(Rows rows) {
        List<Field> fields = ArrowFooter.withSmallOffsets(rows.schema().getFields().stream()
                .map(field -> rows.untouched().contains(field.getName()) ? field : withoutRemarks(field))
                .toList());
        if (rows.origins().size() != 1) {
            return new Schema(fields);
        }
        return new Schema(fields, KeptMetadata.of(rows.origins().get(0).schema(), fields, rows.untouched(), false));
    }

    private static Field withoutRemarks(Field field) {
        Map<String, String> metadata = new HashMap<>(field.getMetadata());
        metadata.keySet().removeIf(key -> !ArrowFooter.definesType(key));
        return new Field(
                field.getName(),
                new FieldType(field.isNullable(), field.getType(), null, metadata),
                field.getChildren().stream().map(ArrowSink::withoutRemarks).toList());
    }

    @Override
    public void write(VectorSchemaRoot batch) throws IOException {
        try (batch;
                VectorSchemaRoot small = Layouts.as(root.getSchema(), batch, allocator)) {
            Vectors.share(small, root);
        }
        writer.writeBatch();
        root.clear();
    }

    @Override
    public void finish(Set<String> unchanged) throws IOException {
        writer.end();
    }

    @Override
    public void close() throws IOException {
        root.close();
        channel.close();
    }
}

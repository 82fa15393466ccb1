package dev.pystep.pipeline.files;

import dev.pystep.PystepException;
import dev.pystep.internal.columns.Vectors;
import dev.pystep.internal.types.Fields;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Arrow IPC, as a file or a stream. It bypasses DuckDB, and so keeps every type. */
final class ArrowInput {
    private static final byte[] FILE_MARK = "ARROW1".getBytes(StandardCharsets.US_ASCII);

    private ArrowInput() {}

    static Source open(InputFile file, BufferAllocator allocator) throws IOException {
        try (ArrowReader reader = reader(file.path(), allocator)) {
            long rows = 0;
            Schema stored = reader.getVectorSchemaRoot().getSchema();
            Schema schema = new Schema(stored.getFields().stream()
                    .map(field -> Layouts.plain(field, reader))
                    .toList());
            if (reader instanceof ArrowFileReader indexed) {
                rows = count(indexed, file.path());
            }
            while (reader instanceof ArrowStreamReader && reader.loadNextBatch()) {
                rows += reader.getVectorSchemaRoot().getRowCount();
            }
            Fields.check(schema.getFields(), file.label());
            return Source.of(
                    file.label(),
                    schema.getFields(),
                    rows,
                    List.of(),
                    each -> batches(reader(file.path(), each), schema, each));
        } catch (PystepException e) {
            throw e;
        } catch (RuntimeException e) {
            throw damaged(e);
        }
    }

    private static IOException damaged(RuntimeException cause) {
        return new IOException(
                "it is damaged, or has a type that Arrow's Java library lacks, such as decimal64: "
                        + cause.getMessage(),
                cause);
    }

    private static ArrowReader reader(Path file, BufferAllocator allocator) throws IOException {
        byte[] start;
        try (InputStream bytes = Files.newInputStream(file)) {
            start = bytes.readNBytes(FILE_MARK.length);
        }
        if (Arrays.equals(start, FILE_MARK)) {
            return new ArrowFileReader(FileChannel.open(file), allocator, CommonsCompressionFactory.INSTANCE);
        }
        if (start.length < Integer.BYTES || ByteBuffer.wrap(start).getInt() != -1) {
            throw new IOException("it is no Arrow IPC file");
        }
        return new ArrowStreamReader(FileChannel.open(file), allocator, CommonsCompressionFactory.INSTANCE);
    }

    /** From the batches' headers alone. */
    private static long count(ArrowFileReader reader, Path file) throws IOException {
        long rows = 0;
        try (FileChannel channel = FileChannel.open(file)) {
            for (ArrowBlock block : reader.getRecordBlocks()) {
                RecordBatch header = new RecordBatch();
                MessageSerializer.readMessage(new ReadChannel(channel.position(block.getOffset())))
                        .getMessage()
                        .header(header);
                rows += header.length();
            }
        }
        return rows;
    }

    private static Batches batches(ArrowReader reader, Schema schema, BufferAllocator allocator) {
        return new Batches() {
            @Override
            public @Nullable VectorSchemaRoot next() throws IOException {
                try {
                    VectorSchemaRoot batch = reader.getVectorSchemaRoot();
                    return reader.loadNextBatch()
                            ? Vectors.build(
                                    schema,
                                    batch.getRowCount(),
                                    allocator,
                                    (i, target) -> Layouts.copyPlainly(batch.getVector(i), reader, target))
                            : null;
                } catch (RuntimeException e) {
                    throw damaged(e);
                }
            }

            @Override
            public void close() throws IOException {
                reader.close();
            }
        };
    }
}

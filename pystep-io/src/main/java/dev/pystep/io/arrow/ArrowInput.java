package dev.pystep.io.arrow;

import dev.pystep.PystepException;
import dev.pystep.io.Batches;
import dev.pystep.io.Layouts;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.arrow.ArrowSource.Opener;
import dev.pystep.io.storage.Concatenation;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Fields;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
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
import org.apache.arrow.vector.ipc.message.ArrowDictionaryBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Arrow IPC, as a file or a stream. It bypasses DuckDB, and so keeps every type. */
public final class ArrowInput {
    private static final String FILE_MAGIC = "ARROW1";
    /** What every message of a stream starts with. */
    private static final byte[] CONTINUATION = {-1, -1, -1, -1};

    private static final byte[] END_OF_STREAM = {-1, -1, -1, -1, 0, 0, 0, 0};

    private ArrowInput() {}

    /** One source for a file, or one for each of the streams that follow each other. */
    public static List<Source> open(String name, Path file, BufferAllocator allocator) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            if (has(channel, 0, FILE_MAGIC.getBytes(StandardCharsets.US_ASCII))) {
                return List.of(openFile(name, file, channel, allocator));
            }
            List<Source> streams = new ArrayList<>();
            do {
                if (!has(channel, channel.position(), CONTINUATION)) {
                    throw new IOException(
                            streams.isEmpty() ? "it is no Arrow IPC file" : "other data follows its Arrow stream");
                }
                String label = name + (streams.isEmpty() ? "" : " (stream " + (streams.size() + 1) + ")");
                streams.add(openStream(label, file, channel, allocator));
            } while (channel.position() < channel.size());
            return streams;
        } catch (PystepException e) {
            throw e;
        } catch (RuntimeException e) {
            throw damaged(e);
        }
    }

    private static Source openFile(String label, Path file, FileChannel channel, BufferAllocator allocator)
            throws IOException {
        Opener opener = each -> new ArrowFileReader(FileChannel.open(file), each, CommonsCompressionFactory.INSTANCE);
        try (ArrowFileReader reader = (ArrowFileReader) opener.open(allocator)) {
            long end = reader.getRecordBlocks().stream()
                    .mapToLong(block -> block.getOffset() + block.getMetadataLength() + block.getBodyLength())
                    .max()
                    .orElse(0);
            Concatenation.check(Channels.newInputStream(channel), channel.size() - end, FILE_MAGIC, "Arrow");
            // Each reader would load every dictionary again.
            List<Opener> splits = !reader.getDictionaryBlocks().isEmpty()
                    ? List.of(opener)
                    : RowFile.inSplits(reader.getRecordBlocks()).stream()
                            .map(blocks -> openerOf(file, blocks))
                            .toList();
            return source(label, reader, count(reader, channel), splits, true, opener);
        }
    }

    /** Reads just these batches of a file. */
    private static Opener openerOf(Path file, List<ArrowBlock> blocks) {
        return allocator -> new ArrowFileReader(FileChannel.open(file), allocator, CommonsCompressionFactory.INSTANCE) {
            private int left = blocks.size();
            private boolean hasMoved;

            @Override
            public boolean loadNextBatch() throws IOException {
                if (!hasMoved) {
                    // Moving to a batch calls this method again, to load it.
                    hasMoved = true;
                    return loadRecordBatch(blocks.get(0));
                }
                return left-- > 0 && super.loadNextBatch();
            }
        };
    }

    /** Leaves the channel where the stream ends. */
    private static Source openStream(String label, Path file, FileChannel channel, BufferAllocator allocator)
            throws IOException {
        long start = channel.position();
        Opener opener = each -> new StreamReader(FileChannel.open(file).position(start), each);
        try (StreamReader reader = (StreamReader) opener.open(allocator)) {
            // This reads the schema, whose bytes come before those of the rows.
            reader.getVectorSchemaRoot();
            long rows = 0;
            long afterRows = reader.bytesRead();
            while (reader.loadNextBatch()) {
                rows += reader.getVectorSchemaRoot().getRowCount();
                afterRows = reader.bytesRead();
            }
            // The reader takes the end of the file for the end of the stream, even where a batch is missing.
            long marker = reader.bytesRead() - END_OF_STREAM.length;
            if (marker < afterRows || !has(channel, start + marker, END_OF_STREAM)) {
                throw new IOException(
                        "it has no end-of-stream marker, so it was cut short or its writer was not closed");
            }
            channel.position(start + reader.bytesRead());
            return source(label, reader, rows, List.of(opener), reader.hasFixedDictionaries(), opener);
        }
    }

    private static boolean has(FileChannel channel, long position, byte[] expected) throws IOException {
        ByteBuffer found = ByteBuffer.allocate(expected.length);
        return channel.read(found, position) == expected.length && Arrays.equals(found.array(), expected);
    }

    private static Schema plainSchema(ArrowReader reader) throws IOException {
        Schema stored = reader.getVectorSchemaRoot().getSchema();
        return new Schema(
                stored.getFields().stream()
                        .map(field -> Layouts.plain(field, reader))
                        .toList(),
                stored.getCustomMetadata());
    }

    private static Source source(
            String label,
            ArrowReader reader,
            long rows,
            List<Opener> openers,
            boolean hasFixedDictionaries,
            Opener whole)
            throws IOException {
        Schema schema = plainSchema(reader);
        Fields.check(schema.getFields(), label);
        List<Sources.WholeSplit> splits = openers.stream()
                .<Sources.WholeSplit>map(opener -> each -> batches(opener.open(each), schema, each))
                .toList();
        Source plain = Sources.ofWhole(label, schema, rows, schema.getFields().isEmpty() ? List.of() : splits);
        Schema stored = hasFixedDictionaries ? reader.getVectorSchemaRoot().getSchema() : schema;
        return new ArrowSource(label, plain.schema(), rows, plain.splits(), stored.getFields(), whole);
    }

    private static IOException damaged(RuntimeException cause) {
        return new IOException(
                "it is damaged, or has something that Arrow's Java library cannot read, such as decimal64 or dictionary deltas: "
                        + cause.getMessage(),
                cause);
    }

    /** From the batches' headers alone. */
    private static long count(ArrowFileReader reader, FileChannel channel) throws IOException {
        long rows = 0;
        for (ArrowBlock block : reader.getRecordBlocks()) {
            RecordBatch header = new RecordBatch();
            MessageSerializer.readMessage(new ReadChannel(channel.position(block.getOffset())))
                    .getMessage()
                    .header(header);
            rows += header.length();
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

    /** Notes whether a stream replaces or extends a dictionary on its way. */
    private static final class StreamReader extends ArrowStreamReader {
        private int loaded;

        StreamReader(FileChannel channel, BufferAllocator allocator) {
            super(channel, allocator, CommonsCompressionFactory.INSTANCE);
        }

        @Override
        protected void loadDictionary(ArrowDictionaryBatch batch) {
            loaded++;
            super.loadDictionary(batch);
        }

        boolean hasFixedDictionaries() {
            return loaded <= getDictionaryIds().size();
        }
    }
}

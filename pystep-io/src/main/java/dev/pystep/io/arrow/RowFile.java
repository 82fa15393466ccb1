package dev.pystep.io.arrow;

import dev.pystep.io.Batches;
import dev.pystep.io.RowStream;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Batches that are written to a temporary file as they come, and are read later in any order, by any threads. */
public final class RowFile implements Closeable {
    private static final long SPLIT_BYTES = 4 << 20;

    private final Path file;
    private final FileChannel channel;
    private final WriteChannel out;
    private final Schema schema;
    private final List<ArrowBlock> blocks = new ArrayList<>();
    private long rows;

    public RowFile(Path file, Schema schema) throws IOException {
        this.file = file;
        this.schema = schema;
        channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        out = new WriteChannel(channel);
    }

    /** Keeps all the rows. The caller closes them. */
    public static Source of(RowStream rows, String label, Path file) throws IOException {
        try (RowFile kept = new RowFile(file, rows.schema())) {
            for (VectorSchemaRoot next; (next = rows.batches().next()) != null; ) {
                try (VectorSchemaRoot batch = next) {
                    kept.add(batch);
                }
            }
            return kept.source(label);
        }
    }

    /** Gives where the batch is in the file. Any thread may call this. */
    public synchronized ArrowBlock add(VectorSchemaRoot batch) throws IOException {
        try (ArrowRecordBatch buffers = new VectorUnloader(batch).getRecordBatch()) {
            ArrowBlock block = MessageSerializer.serialize(out, buffers);
            if (batch.getRowCount() > 0) {
                blocks.add(block);
            }
            rows += batch.getRowCount();
            return block;
        }
    }

    /** The batches at these places. */
    public Batches read(List<ArrowBlock> wanted, BufferAllocator allocator) throws IOException {
        FileChannel in = FileChannel.open(file);
        Iterator<ArrowBlock> rest = wanted.iterator();
        return new Batches() {
            @Override
            public @Nullable VectorSchemaRoot next() throws IOException {
                if (!rest.hasNext()) {
                    return null;
                }
                ArrowBlock block = rest.next();
                ReadChannel from = new ReadChannel(in.position(block.getOffset()));
                try (ArrowRecordBatch buffers = MessageSerializer.deserializeRecordBatch(from, block, allocator)) {
                    VectorSchemaRoot batch = VectorSchemaRoot.create(schema, allocator);
                    new VectorLoader(batch).load(buffers);
                    return batch;
                }
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }

    /** Ends the writing. */
    public Source source(String label) throws IOException {
        close();
        List<Sources.WholeSplit> splits = inSplits(blocks).stream()
                .<Sources.WholeSplit>map(split -> allocator -> read(split, allocator))
                .toList();
        return Sources.ofWhole(label, schema, rows, splits);
    }

    /** Neighbouring blocks, enough of them to be worth a task. */
    static List<List<ArrowBlock>> inSplits(List<ArrowBlock> blocks) {
        List<List<ArrowBlock>> splits = new ArrayList<>();
        long bytes = SPLIT_BYTES;
        for (ArrowBlock block : blocks) {
            if (bytes >= SPLIT_BYTES) {
                splits.add(new ArrayList<>());
                bytes = 0;
            }
            splits.get(splits.size() - 1).add(block);
            bytes += block.getBodyLength();
        }
        return splits;
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}

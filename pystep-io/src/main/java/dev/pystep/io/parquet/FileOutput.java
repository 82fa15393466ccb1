package dev.pystep.io.parquet;

import dev.pystep.io.OrderedTasks;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TypeDefinedOrder;

/** The file that is being written. Chunks get their places in order, and their bytes are then moved there on all cores. */
final class FileOutput implements Closeable {
    /** The form that parquet-java parses. It distrusts some encodings and statistics of a writer whose version it cannot tell. */
    private static final String CREATED_BY = "pystep version 0.1.0 (build release)";

    /**
     * Consecutive chunks of one row group.
     *
     * @param rowGroup that row group, which the chunks are added to
     */
    record Part(RowGroup rowGroup, List<Chunk> chunks, Spool spool) {}

    private final Path path;
    private final FileChannel channel;
    private final List<RowGroup> rowGroups = new ArrayList<>();
    private final Queue<ByteBuffer> idleBlocks = new ConcurrentLinkedQueue<>();
    private final Set<Spool> spools = ConcurrentHashMap.newKeySet();
    private final OrderedTasks<Spool> transfers = new OrderedTasks<>(spools::remove);
    private long size = Integer.BYTES;

    FileOutput(Path path) throws IOException {
        this.path = path;
        channel = FileChannel.open(
                path, StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.WRITE);
    }

    /** Any thread may ask for a spool. This closes it, once its part is written or the output is given up. */
    Spool newSpool() {
        Spool spool = new Spool(idleBlocks, path);
        spools.add(spool);
        return spool;
    }

    void append(Part part) throws IOException {
        long start = size;
        RowGroup group = part.rowGroup;
        if (group.getColumnsSize() == 0) {
            rowGroups.add(group.setFile_offset(start));
        }
        for (Chunk chunk : part.chunks) {
            ColumnMetaData metadata = chunk.metadata();
            metadata.setData_page_offset(size + metadata.getData_page_offset());
            if (metadata.isSetDictionary_page_offset()) {
                metadata.setDictionary_page_offset(size);
            }
            group.addToColumns(new ColumnChunk(0).setMeta_data(metadata));
            group.setTotal_byte_size(group.getTotal_byte_size() + metadata.getTotal_uncompressed_size());
            group.setTotal_compressed_size(group.getTotal_compressed_size() + chunk.size());
            size += chunk.size();
        }
        transfers.submit(part.spool.size(), () -> transfer(part, start));
    }

    private Spool transfer(Part part, long start) throws IOException {
        // Each task needs a position of its own, and so a channel of its own.
        try (Spool spool = part.spool;
                FileChannel target = FileChannel.open(path, StandardOpenOption.WRITE)) {
            target.position(start);
            for (Chunk chunk : part.chunks) {
                ParquetFile origin = chunk.origin();
                if (origin == null) {
                    spool.transferTo(chunk.start(), chunk.size(), target);
                } else {
                    try (FileChannel source = origin.open()) {
                        transfer(source, chunk.start(), chunk.size(), target);
                    }
                }
            }
            return spool;
        }
    }

    void finish(List<ParquetField> fields, Map<String, String> metadata) throws IOException {
        transfers.finish();
        long rows = 0;
        for (RowGroup group : rowGroups) {
            rows += group.getNum_rows();
        }
        FileMetaData footer = new FileMetaData(1, new ArrayList<>(), rows, rowGroups).setCreated_by(CREATED_BY);
        footer.addToSchema(new SchemaElement("schema").setNum_children(fields.size()));
        for (ParquetField field : fields) {
            footer.getSchema().addAll(field.elements());
            for (int i = 0; i < field.columns().size(); i++) {
                footer.addToColumn_orders(ColumnOrder.TYPE_ORDER(new TypeDefinedOrder()));
            }
        }
        metadata.forEach((key, value) -> footer.addToKey_value_metadata(new KeyValue(key).setValue(value)));
        Bytes bytes = new Bytes();
        Thrift.write(footer, bytes);
        Bytes.putInt(bytes.reserve(Long.BYTES), bytes.size, bytes.size);
        Bytes.putInt(bytes.array, bytes.size + Integer.BYTES, ParquetFile.MAGIC);
        write(ByteBuffer.wrap(bytes.array, bytes.size + Integer.BYTES, Integer.BYTES), channel);
        write(ByteBuffer.wrap(bytes.array, 0, bytes.size + Long.BYTES), channel.position(size));
        channel.close();
    }

    static void write(ByteBuffer bytes, FileChannel target) throws IOException {
        while (bytes.hasRemaining()) {
            target.write(bytes);
        }
    }

    static void transfer(FileChannel source, long start, long length, FileChannel target) throws IOException {
        for (long done = 0; done < length; ) {
            long moved = source.transferTo(start + done, length - done, target);
            if (moved == 0 && start + done >= source.size()) {
                throw new IOException("an input was cut short while it was being copied");
            }
            done += moved;
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            transfers.close();
            for (Spool spool : spools) {
                spool.close();
            }
        }
    }
}

package dev.pystep.io.parquet;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Objects;
import org.apache.parquet.format.CompressionCodec;
import org.jspecify.annotations.Nullable;

/** Makes the column chunks of a row group, each in the cheapest way. It serves one task at a time, and keeps its arrays for the next. */
final class RowGroupEncoder {
    /** A column of the output, with its field and that field's position in the batches. */
    record Target(OutputField field, int position, ColumnDescriptor column) {}

    private final Bytes stored = new Bytes();
    private final Selector selector = new Selector(stored);
    private final Shredder shredder = new Shredder();
    private final ChunkWriter.Buffers buffers = new ChunkWriter.Buffers();

    /** The codec is null if the output asks for none in particular. */
    Chunk encode(Target target, List<Slice> slices, @Nullable CompressionCodec codec, Spool spool) throws IOException {
        OutputField field = target.field;
        ColumnDescriptor column = target.column;
        CompressionCodec usual = CompressionCodec.SNAPPY;
        if (field.isFromOrigin()) {
            InputGroup group = Objects.requireNonNull(slices.get(0).group());
            int index = field.originColumn(group, column);
            CompressionCodec original = group.chunk(index).getCodec();
            // Writers from before column orders have faults that readers mend by the writer's name, which a copy would
            // lose.
            if (Slice.wholeGroup(slices) != null
                    && (codec == null || codec == original)
                    && group.file.hasTypeOrder(index)) {
                try (FileChannel channel = group.file.open()) {
                    return Chunk.copyOf(group, channel, index, column, stored);
                }
            }
            usual = Codecs.writable(original);
        }
        long start = spool.size();
        ChunkWriter writer = new ChunkWriter(column, codec == null ? usual : codec, field.categories(), spool, buffers);
        if (field.isFromOrigin()) {
            selector.select(slices, field.originPosition(), column, writer);
        } else {
            for (Slice slice : slices) {
                writer.write(shred(target, slice));
            }
        }
        return new Chunk(writer.finish(), null, start);
    }

    private ColumnData shred(Target target, Slice slice) throws ParquetException {
        ParquetField field = target.field.storage();
        try {
            return shredder.shred(
                    field.root(), target.column, slice.batch().vector(target.position), slice.from(), slice.rows());
        } catch (ParquetException e) {
            throw new ParquetException("the field '" + field.name() + "' " + e.getMessage());
        }
    }
}

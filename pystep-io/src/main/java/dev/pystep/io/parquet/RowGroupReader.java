package dev.pystep.io.parquet;

import dev.pystep.io.Batches;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Reads the projected fields of one row group in batches. */
final class RowGroupReader implements Batches {
    private static final int MOST_ROWS = 65_536;
    private static final long NARROW_BATCH_BYTES = 3 << 20;

    /** Of a value whose size is not fixed. */
    private static final int LIKELY_BYTES = 40;

    /** What a reader leaves to the reader of a later row group. */
    static final class Buffers {
        private final Bytes stored = new Bytes();
        private final Assembler assembler = new Assembler();
        private final List<ColumnReader.Buffers> readers = new ArrayList<>();
        private final List<ColumnData> rows = new ArrayList<>();
        private long[] numbers = {};
    }

    private final InputGroup group;
    private final Schema schema;
    private final BufferAllocator allocator;
    private final BufferPool<Buffers> pool;
    private final Buffers buffers;
    private final FileChannel channel;
    private final List<ParquetField> fields = new ArrayList<>();
    private final List<ColumnReader> readers = new ArrayList<>();

    /** For each field, the rows that have been read of each of its columns and are in no batch yet. */
    private final List<List<ColumnData>> pending = new ArrayList<>();

    private final long bytesPerColumn;
    private final int batchRows;
    private long row;

    RowGroupReader(
            InputGroup group,
            List<Integer> projected,
            Schema schema,
            BufferAllocator allocator,
            BufferPool<Buffers> pool) {
        this.group = group;
        this.schema = schema;
        this.allocator = allocator;
        this.pool = pool;
        buffers = pool.take();
        channel = group.file.open();
        int unbounded = 0;
        for (int position : projected) {
            ParquetField field = group.file.fields.get(position);
            List<ColumnData> columns = new ArrayList<>();
            addColumns(field, field.root(), schema.getFields().get(fields.size()), columns);
            fields.add(field);
            pending.add(columns);
            for (ColumnDescriptor column : field.columns()) {
                unbounded += isSmall(column) ? 0 : 1;
            }
        }
        bytesPerColumn = MOST_BYTES / Math.max(1, unbounded);
        batchRows = rowsOfBatch();
        for (ColumnReader reader : readers) {
            reader.limitWindow(batchRows);
        }
    }

    /** Narrow rows come in longer batches, since each batch has its cost whatever its size. */
    private int rowsOfBatch() {
        long bytesPerRow = Long.BYTES;
        for (ColumnReader reader : readers) {
            bytesPerRow += isSmall(reader.column()) ? reader.column().width() : LIKELY_BYTES;
        }
        long narrow = Math.min(MOST_ROWS, NARROW_BATCH_BYTES / bytesPerRow);
        return (int) Math.max(Math.max(1, narrow), Batches.rowsFor(readers.size()));
    }

    /** Whether the number of rows in a batch is enough to keep this column's part of it small. */
    private static boolean isSmall(ColumnDescriptor column) {
        return column.maxRepetition() == 0 && column.width() != Values.VARIABLE && column.width() <= 16;
    }

    private void addColumns(ParquetField field, Node node, Field target, List<ColumnData> columns) {
        for (int i = 0; i < node.children().size(); i++) {
            addColumns(field, node.children().get(i), target.getChildren().get(i), columns);
        }
        if (node.isLeaf()) {
            if (readers.size() == buffers.readers.size()) {
                buffers.readers.add(new ColumnReader.Buffers(buffers.stored));
                buffers.rows.add(new ColumnData());
            }
            ColumnData rows = buffers.rows.get(readers.size()).reset(node.column());
            boolean hasOffsets =
                    target.getType() instanceof ArrowType.Utf8 || target.getType() instanceof ArrowType.Binary;
            rows.values.reset(hasOffsets ? Values.VARIABLE : node.column().width(), 0);
            columns.add(rows);
            readers.add(new ColumnReader(group, channel, field, node.column(), buffers.readers.get(readers.size())));
        }
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        if (row == group.rows) {
            return null;
        }
        int rows = readRows();
        VectorSchemaRoot batch = Vectors.build(schema, rows, allocator, (i, target) -> {
            if (i < fields.size()) {
                assemble(fields.get(i), pending.get(i), rows, target);
            } else {
                numberRows(rows, target);
            }
        });
        row += rows;
        return batch;
    }

    /** Returns how many rows every column has ready. A column of large values may have fewer than the others. */
    private int readRows() {
        int rows = (int) Math.min(group.rows - row, batchRows);
        for (int i = 0; i < readers.size(); i++) {
            ColumnReader reader = readers.get(i);
            rows = reader.copyRows(buffers.rows.get(i), rows, isSmall(reader.column()) ? MOST_BYTES : bytesPerColumn);
        }
        if (row + rows == group.rows) {
            readers.forEach(ColumnReader::checkEnd);
        }
        return rows;
    }

    private void assemble(ParquetField field, List<ColumnData> columns, int rows, FieldVector target) {
        try {
            buffers.assembler.assemble(field.root(), columns, rows, target);
        } catch (ParquetException e) {
            throw group.file.unreadable(field.root().column(), e);
        }
        for (ColumnData column : columns) {
            column.removeFirst(column.afterRows(0, rows));
        }
    }

    private void numberRows(int rows, FieldVector target) {
        long[] numbers = buffers.numbers.length < rows ? new long[rows] : buffers.numbers;
        buffers.numbers = numbers;
        Slice.count(numbers, group.firstRow + row, rows);
        try (ArrowBuf data = allocator.buffer((long) Long.BYTES * rows)) {
            Vectors.view(data).asLongBuffer().put(numbers, 0, rows);
            target.loadFieldBuffers(new ArrowFieldNode(rows, 0), List.of(allocator.getEmpty(), data));
        }
    }

    @Override
    public void close() throws IOException {
        if (channel.isOpen()) {
            pool.give(buffers);
            channel.close();
        }
    }
}

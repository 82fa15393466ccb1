package dev.pystep.io.parquet;

import dev.pystep.io.OrderedTasks;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SortingColumn;
import org.jspecify.annotations.Nullable;

/** Writes batches as the given fields. Row groups are encoded on all cores and joined in order. */
final class ParquetWriter implements Closeable {
    /** A row group that takes more reading and encoding than this is shared among several tasks, by its columns. */
    private static final long TASK_BYTES = 32 << 20;

    private final List<OutputField> fields;
    private final @Nullable CompressionCodec codec;
    private final List<RowGroupEncoder.Target> targets = new ArrayList<>();
    private final BufferPool<RowGroupEncoder> encoders = new BufferPool<>(RowGroupEncoder::new);
    private final FileOutput output;
    private final OrderedTasks<FileOutput.Part> tasks;
    private final RowGrouper grouper;
    private final Slicer slicer;

    /** The origin is null if batches have no lineage. */
    ParquetWriter(List<OutputField> fields, @Nullable ParquetSource origin, Path file, @Nullable CompressionCodec codec)
            throws IOException {
        this.fields = fields;
        this.codec = codec;
        boolean takesFromOrigin = false;
        for (int position = 0; position < fields.size(); position++) {
            OutputField field = fields.get(position);
            takesFromOrigin |= field.isFromOrigin();
            for (ColumnDescriptor column : field.storage().columns()) {
                targets.add(new RowGroupEncoder.Target(field, position, column));
            }
        }
        grouper = new RowGrouper(takesFromOrigin, this::submit);
        slicer = new Slicer(fields, origin, grouper);
        output = new FileOutput(file);
        tasks = new OrderedTasks<>(output::append);
    }

    /** Takes over the batch. */
    void write(VectorSchemaRoot batch) throws IOException {
        slicer.add(batch);
    }

    boolean hasSameRows() {
        return slicer.hasSameRows();
    }

    private void submit(List<Slice> slices) throws IOException {
        boolean isWhole = Slice.wholeGroup(slices) != null;
        long rows = 0;
        long held = 0;
        long bytes = 0;
        long read = 0;
        InputGroup last = null;
        for (Slice slice : slices) {
            rows += slice.rows();
            held += slice.heldBytes();
            bytes += slice.bytes();
            InputGroup group = slice.group();
            if (group != null && group != last) {
                // Picking even a few rows takes decompressing their pages.
                read += Math.min(OutputField.originBytes(fields, group), RowGrouper.BYTES);
            }
            last = group;
        }
        boolean copies = isWhole && codec == null;
        RowGroup rowGroup = new RowGroup(new ArrayList<>(), 0, rows);
        if (last != null && last == slices.get(0).group()) {
            keepSorting(last, rowGroup);
        }
        int parts = (int) Math.min(targets.size(), 1 + (held + (copies ? 0 : read)) / TASK_BYTES);
        for (int part = 0; part < parts; part++) {
            List<RowGroupEncoder.Target> columns = targets.subList(
                    (int) ((long) targets.size() * part / parts), (int) (targets.size() * (part + 1L) / parts));
            for (Slice slice : slices) {
                slice.batch().retain();
            }
            tasks.submit((copies ? held : bytes) / parts, () -> encode(rowGroup, columns, slices));
        }
    }

    /** Rows from one row group are still sorted by as many of its sort keys as were taken from it. */
    private void keepSorting(InputGroup origin, RowGroup rowGroup) {
        for (int i = 0; i < origin.metadata.getSorting_columnsSize(); i++) {
            SortingColumn key = origin.metadata.getSorting_columns().get(i);
            int position = positionOf(origin, key.getColumn_idx());
            if (position < 0) {
                return;
            }
            rowGroup.addToSorting_columns(new SortingColumn(key).setColumn_idx(position));
        }
    }

    private int positionOf(InputGroup origin, int originColumn) {
        for (int position = 0; position < targets.size(); position++) {
            RowGroupEncoder.Target target = targets.get(position);
            if (target.field().isFromOrigin() && target.field().originColumn(origin, target.column()) == originColumn) {
                return position;
            }
        }
        return -1;
    }

    private FileOutput.Part encode(RowGroup rowGroup, List<RowGroupEncoder.Target> columns, List<Slice> slices)
            throws IOException {
        try {
            RowGroupEncoder encoder = encoders.take();
            Spool spool = output.newSpool();
            List<Chunk> chunks = new ArrayList<>();
            for (RowGroupEncoder.Target column : columns) {
                chunks.add(encoder.encode(column, slices, codec, spool));
            }
            encoders.give(encoder);
            return new FileOutput.Part(rowGroup, chunks, spool);
        } finally {
            for (Slice slice : slices) {
                slice.batch().release();
            }
        }
    }

    /** Completes the file. The footer's fields must store their values as those that the writer was made with. */
    void finish(List<OutputField> inFooter, Map<String, String> metadata) throws IOException {
        grouper.finish();
        tasks.finish();
        output.finish(inFooter.stream().map(OutputField::storage).toList(), metadata);
    }

    @Override
    public void close() throws IOException {
        try (output) {
            tasks.close();
            grouper.close();
        }
    }
}

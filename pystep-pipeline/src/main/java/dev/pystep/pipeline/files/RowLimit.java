package dev.pystep.pipeline.files;

import dev.pystep.internal.columns.Runs;
import dev.pystep.internal.columns.Splice;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** Another reader's rows, as many at a time as it is allowed. Closing it leaves the other open. */
final class RowLimit extends ArrowReader {
    private final ArrowReader rows;
    private int leftInBatch;
    private long allowed;

    RowLimit(ArrowReader rows, BufferAllocator allocator) {
        super(allocator);
        this.rows = rows;
    }

    void allow(long count) {
        allowed = count;
    }

    @Override
    protected Schema readSchema() throws IOException {
        return rows.getVectorSchemaRoot().getSchema();
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        VectorSchemaRoot root = getVectorSchemaRoot();
        VectorSchemaRoot batch = rows.getVectorSchemaRoot();
        root.clear();
        while (allowed > 0 && leftInBatch == 0 && rows.loadNextBatch()) {
            leftInBatch = batch.getRowCount();
        }
        int count = (int) Math.min(allowed, leftInBatch);
        if (count == 0) {
            return false;
        }
        Runs range = Runs.range(batch.getRowCount() - leftInBatch, count);
        for (int i = 0; i < batch.getFieldVectors().size(); i++) {
            Splice.copy(List.of(batch.getVector(i)), range, root.getVector(i));
        }
        root.setRowCount(count);
        leftInBatch -= count;
        allowed -= count;
        return true;
    }

    @Override
    public long bytesRead() {
        return rows.bytesRead();
    }

    @Override
    protected void closeReadSource() {}
}

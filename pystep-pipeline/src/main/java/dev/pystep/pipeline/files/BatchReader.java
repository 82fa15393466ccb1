package dev.pystep.pipeline.files;

import dev.pystep.internal.columns.Runs;
import dev.pystep.internal.columns.Splice;
import dev.pystep.internal.worker.Worker;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The first so many rows of a source that pystep reads by itself. */
final class BatchReader extends ArrowReader {
    private final Source source;
    private final Batches.Opener opener;
    private final Queries queries;
    private @Nullable Batches batches;
    private long read;

    BatchReader(Source source, Batches.Opener opener, Duck duck) {
        super(duck.allocator());
        queries = duck.queries();
        this.source = source;
        this.opener = opener;
    }

    @Override
    protected Schema readSchema() {
        return new Schema(source.hints());
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        VectorSchemaRoot root = getVectorSchemaRoot();
        root.clear();
        // Also after the last row, so that a cancelled write is not committed.
        if (queries.isCancelled()) {
            throw Worker.cancelled();
        }
        if (read == source.rows()) {
            return false;
        }
        try {
            batches = batches == null ? opener.open(allocator) : batches;
            try (VectorSchemaRoot batch = batches.next()) {
                if (batch == null) {
                    throw new IOException("it has changed since the run began");
                }
                int rows = (int) Math.min(batch.getRowCount(), source.rows() - read);
                for (int i = 0; rows > 0 && i < batch.getFieldVectors().size(); i++) {
                    Splice.copy(List.of(batch.getVector(i)), Runs.range(0, rows), root.getVector(i));
                }
                root.setRowCount(rows);
                read += rows;
                return true;
            }
        } catch (IOException e) {
            throw Source.unreadable(source.label(), Duck.explain(e), e);
        }
    }

    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    protected void closeReadSource() throws IOException {
        if (batches != null) {
            batches.close();
        }
    }
}

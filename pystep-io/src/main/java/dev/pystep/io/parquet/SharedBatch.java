package dev.pystep.io.parquet;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** A batch that several slices and tasks use. The last to release it closes it. */
final class SharedBatch {
    private final VectorSchemaRoot batch;
    private final AtomicInteger users = new AtomicInteger(1);

    SharedBatch(VectorSchemaRoot batch) {
        this.batch = batch;
    }

    FieldVector vector(int position) {
        return batch.getVector(position);
    }

    void retain() {
        users.incrementAndGet();
    }

    void release() {
        if (users.decrementAndGet() == 0) {
            batch.close();
        }
    }
}

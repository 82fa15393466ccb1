package dev.pystep.spark.internal;

import dev.pystep.PystepException;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.storage.StorageLevel;

/**
 * The output and the failed rows of one pass, as Spark keeps them for both to be read. Spark runs a task again if its executor
 * is lost. Should other rows fail that time, a row could be in both or in neither: so reading such a task's rows fails.
 */
final class KeptRows {
    enum Kind {
        OUTPUT,
        FAILED,
        /** A task's last chunk. */
        END
    }

    /** A batch and its packed source rows, with its task's partition and a hash of that task's failed rows so far, in any order. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Chunk(Kind kind, byte[] batch, byte[] sources, int partition, long hash) implements Serializable {}

    private final JavaRDD<Chunk> chunks;
    private final Map<Integer, Long> hashes = new HashMap<>();

    /** Runs the step. */
    KeptRows(JavaRDD<Chunk> chunks) {
        this.chunks = chunks.persist(StorageLevel.MEMORY_AND_DISK());
        chunks.filter(chunk -> chunk.kind == Kind.END).collect().forEach(end -> hashes.put(end.partition, end.hash));
    }

    /** In a task, whose failed rows start with so many fields of the input. */
    static Iterator<Chunk> of(PartitionRun share, int partition, int fields) {
        long[] hash = {0};
        Deque<Chunk> ready = new ArrayDeque<>();
        boolean[] ended = {false};
        return Conversions.untilNull(() -> {
            if (ready.isEmpty() && !ended[0]) {
                try (VectorSchemaRoot results = share.next()) {
                    for (VectorSchemaRoot next; (next = share.nextFailed()) != null; ) {
                        try (VectorSchemaRoot failed = next) {
                            List<UnsafeRow> sources = share.sourcesOf(failed);
                            hash[0] += hashOf(failed, fields, sources);
                            ready.add(new Chunk(
                                    Kind.FAILED,
                                    Conversions.bytesOf(failed),
                                    SourceRows.pack(sources),
                                    partition,
                                    hash[0]));
                        }
                    }
                    ended[0] = results == null;
                    ready.add(
                            results == null
                                    ? new Chunk(Kind.END, new byte[0], new byte[0], partition, hash[0])
                                    : new Chunk(
                                            Kind.OUTPUT,
                                            Conversions.bytesOf(results),
                                            SourceRows.pack(share.sourcesOf(results)),
                                            partition,
                                            hash[0]));
                }
            }
            return ready.poll();
        });
    }

    private static long hashOf(VectorSchemaRoot rows, int fields, List<UnsafeRow> sources) {
        long sum = 0;
        for (int row = 0; row < rows.getRowCount(); row++) {
            long hash = sources.isEmpty() ? 1 : sources.get(row).hashCode();
            for (int field = 0; field < fields; field++) {
                hash = XXH64.hashInt(rows.getVector(field).hashCode(row), hash);
            }
            sum += hash;
        }
        return sum;
    }

    JavaRDD<InternalRow> rows(Kind kind, PartitionRun.Order order, String name) {
        Map<Integer, Long> expected = Map.copyOf(hashes);
        return chunks.mapPartitions(all -> {
            Schema fields =
                    kind == Kind.OUTPUT ? order.step().output() : order.step().failedRows();
            BufferAllocator allocator = Conversions.taskAllocator();
            return SourceRows.join(fields, sources -> {
                while (all.hasNext()) {
                    Chunk chunk = all.next();
                    if (chunk.kind == kind) {
                        SourceRows.unpack(chunk.sources, order.input().size(), sources);
                        return Conversions.batch(chunk.batch, fields, allocator);
                    }
                    if (chunk.kind == Kind.END && !Objects.equals(expected.get(chunk.partition), chunk.hash)) {
                        throw TaskFailure.of(
                                new PystepException(
                                        PystepException.Code.ENVIRONMENT,
                                        "Spark lost rows of step '" + name
                                                + "', and other rows failed when it made them again: run the step again"),
                                order.log());
                    }
                }
                return null;
            });
        });
    }

    void release() {
        chunks.unpersist(false);
    }
}

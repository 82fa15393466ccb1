package dev.pystep.internal.engine;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.pystep.PystepException;
import dev.pystep.internal.columns.Parts;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.MessageChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;

/** Results that wait on disk, each with its input rows, until all have been seen and their types are known. */
final class Drafts implements AutoCloseable {
    /** A draft that has been read back. */
    record Draft(Slice slice, ByteBuffer head, ByteBuffer values) {}

    private final FileChannel draftFile = newFile();
    private final FileChannel rowFile = newFile();
    private final MessageChannel drafts = new MessageChannel(draftFile);
    private final WriteChannel rowsOut = new WriteChannel(rowFile);
    private final ReadChannel rowsIn = new ReadChannel(rowFile);
    // Most batches give the same evidence, and the order of its first appearance is that of the fields.
    private final Set<ByteBuffer> evidence = new LinkedHashSet<>();
    private long waiting;

    /** On Unix the file has no name once it is open, so not even a killed process leaves it behind. */
    private static FileChannel newFile() {
        try {
            return FileChannel.open(Files.createTempFile("pystep-", ".drafts"), READ, WRITE, DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw diskFailure(e);
        }
    }

    void add(Piece piece, Slice slice) {
        if (!evidence.contains(piece.evidence())) {
            // A copy, since the part would keep its whole message in memory.
            evidence.add(Parts.allocate(piece.evidence().remaining())
                    .put(piece.evidence().duplicate())
                    .rewind());
        }
        if (piece.results() == 0) {
            return;
        }
        ByteBuffer firstRow = Parts.allocate(Long.BYTES).putLong(0, slice.firstRow());
        try (ArrowRecordBatch rows = new VectorUnloader(slice.rows()).getRecordBatch()) {
            drafts.write(new Message(Message.Kind.DRAFT, List.of(firstRow, piece.head(), piece.draft())));
            MessageSerializer.serialize(rowsOut, rows);
            waiting++;
        } catch (IOException e) {
            throw diskFailure(e);
        }
    }

    /** Ends the writing, and gives the question whose answer names the fields. */
    Message rewind() {
        try {
            draftFile.position(0);
            rowFile.position(0);
        } catch (IOException e) {
            throw diskFailure(e);
        }
        return new Message(Message.Kind.INFER, new ArrayList<>(evidence));
    }

    boolean isEmpty() {
        return waiting == 0;
    }

    Draft next(Schema schema, BufferAllocator allocator) {
        waiting--;
        try (ArrowRecordBatch batch = MessageSerializer.deserializeRecordBatch(rowsIn, allocator)) {
            List<ByteBuffer> parts = drafts.read().parts();
            VectorSchemaRoot rows = VectorSchemaRoot.create(schema, allocator);
            new VectorLoader(rows).load(batch);
            return new Draft(new Slice(rows, parts.get(0).getLong(0)), parts.get(1), parts.get(2));
        } catch (IOException e) {
            throw diskFailure(e);
        }
    }

    private static PystepException diskFailure(IOException cause) {
        return new PystepException(
                PystepException.Code.ENVIRONMENT,
                "Cannot keep results in the temporary folder while their types are inferred: " + cause.getMessage()
                        + ". Declared types need no such room",
                cause);
    }

    @Override
    public void close() {
        try (draftFile;
                rowFile) {
            waiting = 0;
        } catch (IOException e) {
            throw diskFailure(e);
        }
    }
}

package dev.pystep.internal.engine;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.pystep.PystepException;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.MessageChannel;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Pieces that wait on disk, each with its input rows. They are all written, and then all read. */
final class Spool implements AutoCloseable {
    /** The reader closes the slice. */
    record Entry(Piece piece, Slice slice) {}

    private final Schema schema;
    private final BufferAllocator allocator;
    private final FileChannel pieceFile = newFile();
    private final FileChannel rowFile = newFile();
    private final MessageChannel pieces = new MessageChannel(pieceFile);
    private final WriteChannel rowsOut = new WriteChannel(rowFile);
    private final ReadChannel rowsIn = new ReadChannel(rowFile);
    /** The first row of the slice that was written last. Its further pieces do not repeat it. */
    private long written = -1;

    private @Nullable Slice read;
    private long waiting;

    Spool(Schema schema, BufferAllocator allocator) {
        this.schema = schema;
        this.allocator = allocator;
    }

    /** On Unix the file has no name once it is open, so not even a killed process leaves it behind. */
    private static FileChannel newFile() {
        try {
            return FileChannel.open(
                    Files.createTempFile(TempFolder.systemFolder(), "pystep-", ".spool"), READ, WRITE, DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw diskFailure(e);
        }
    }

    void add(Piece piece, Slice slice) {
        List<ByteBuffer> parts = new ArrayList<>(piece.message().parts());
        parts.add(Parts.allocate(Long.BYTES).putLong(0, slice.firstRow()));
        try {
            pieces.write(new Message(piece.message().kind(), parts));
            if (slice.firstRow() != written) {
                try (ArrowRecordBatch rows = new VectorUnloader(slice.rows()).getRecordBatch()) {
                    MessageSerializer.serialize(rowsOut, rows);
                }
            }
        } catch (IOException e) {
            throw diskFailure(e);
        }
        written = slice.firstRow();
        waiting++;
    }

    /** Null after the last. */
    @Nullable
    Entry next() {
        if (waiting == 0) {
            return null;
        }
        waiting--;
        try {
            if (read == null) {
                pieceFile.position(0);
                rowFile.position(0);
            }
            Message message = pieces.read();
            int count = message.parts().size() - 1;
            Slice slice = sliceAt(message.parts().get(count).getLong(0));
            return new Entry(
                    Piece.of(new Message(message.kind(), message.parts().subList(0, count))),
                    new Slice(Vectors.shared(slice.rows(), allocator), slice.firstRow()));
        } catch (IOException e) {
            throw diskFailure(e);
        }
    }

    private Slice sliceAt(long firstRow) throws IOException {
        if (read == null || read.firstRow() != firstRow) {
            if (read != null) {
                read.close();
            }
            read = new Slice(VectorSchemaRoot.create(schema, allocator), firstRow);
            try (ArrowRecordBatch batch = MessageSerializer.deserializeRecordBatch(rowsIn, allocator)) {
                new VectorLoader(read.rows()).load(batch);
            }
        }
        return read;
    }

    private static PystepException diskFailure(IOException cause) {
        if (cause instanceof ClosedByInterruptException) {
            return PystepException.cancelled();
        }
        return new PystepException(
                PystepException.Code.ENVIRONMENT,
                "Cannot keep results in " + TempFolder.systemFolder()
                        + " until their call has ended or their types are inferred: " + cause.getMessage(),
                cause);
    }

    @Override
    public void close() {
        try (pieceFile;
                rowFile) {
            if (read != null) {
                read.close();
            }
        } catch (IOException e) {
            throw diskFailure(e);
        }
    }
}

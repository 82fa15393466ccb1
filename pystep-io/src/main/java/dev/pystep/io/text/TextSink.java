package dev.pystep.io.text;

import dev.pystep.PystepException;
import dev.pystep.io.FieldLimits;
import dev.pystep.io.IoErrors;
import dev.pystep.io.OrderedTasks;
import dev.pystep.io.Rows;
import dev.pystep.io.Sink;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.zip.GZIPOutputStream;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Encodes batches as text on all cores, and writes the pieces in order. A subclass knows the format. */
public abstract class TextSink implements Sink {
    /** The buffer of a batch that is larger is not kept for the next. */
    private static final int MOST_BYTES_REUSED = 16 << 20;

    protected final Rows rows;
    private final Charset charset;
    private final OutputStream file;
    private final OrderedTasks<ByteBuilder> tasks = new OrderedTasks<>(this::append);
    private final Queue<ByteBuilder> spare = new ConcurrentLinkedQueue<>();
    private long written;
    private boolean hasBegun;

    protected TextSink(Rows rows, Path path, boolean gzip, Charset charset) throws IOException {
        this.rows = rows;
        this.charset = charset;
        OutputStream bytes = Files.newOutputStream(path);
        file = gzip ? new GZIPOutputStream(bytes, 1 << 16) : bytes;
    }

    /** What comes before the first row. */
    protected abstract void encodeStart(ByteBuilder out);

    /** Several threads call this at once. The batch's first row has this number, from 1. */
    protected abstract void encode(VectorSchemaRoot batch, long firstRow, ByteBuilder out) throws IOException;

    /** What comes after so many rows. */
    protected void encodeEnd(long count, ByteBuilder out) {}

    /** For the end of a sentence that a {@link ValueWriter} has thrown. */
    protected final PystepException unwritable(int field, long row, IllegalArgumentException why) {
        String name = rows.schema().getFields().get(field).getName();
        return IoErrors.unwritable(
                rows.label(), "the field '" + name + "' in row " + row + " " + why.getMessage(), why);
    }

    @Override
    public final void write(VectorSchemaRoot batch) throws IOException {
        long firstRow = written + 1;
        written += batch.getRowCount();
        boolean isFirst = !hasBegun;
        hasBegun = true;
        tasks.submit(3 * Vectors.bytesOf(batch), () -> {
            try (batch) {
                if (rows.schema().getFields().isEmpty()) {
                    throw FieldLimits.noFields(rows.label());
                }
                ByteBuilder out = Objects.requireNonNullElseGet(spare.poll(), ByteBuilder::new);
                if (isFirst) {
                    encodeStart(out);
                }
                encode(batch, firstRow, out);
                return recoded(out);
            }
        });
    }

    private ByteBuilder recoded(ByteBuilder text) {
        if (!charset.equals(StandardCharsets.UTF_8)) {
            CharBuffer characters = StandardCharsets.UTF_8.decode(ByteBuffer.wrap(text.array(), 0, text.length()));
            try {
                ByteBuffer bytes = charset.newEncoder().encode(characters);
                text.truncate(0);
                text.put(bytes.array(), bytes.arrayOffset(), bytes.arrayOffset() + bytes.limit());
            } catch (CharacterCodingException e) {
                String letter = Character.toString(Character.codePointAt(characters, 0));
                throw IoErrors.unwritable(
                        rows.label(), charset + " has no '" + letter + "': set another `encoding`", e);
            }
        }
        return text;
    }

    private void append(ByteBuilder text) throws IOException {
        file.write(text.array(), 0, text.length());
        text.truncate(0);
        if (text.array().length <= MOST_BYTES_REUSED) {
            spare.add(text);
        }
    }

    @Override
    public final void finish(Set<String> unchanged) throws IOException {
        tasks.finish();
        ByteBuilder rest = new ByteBuilder();
        if (!hasBegun) {
            encodeStart(rest);
        }
        encodeEnd(written, rest);
        append(recoded(rest));
        file.close();
    }

    @Override
    public final void close() throws IOException {
        tasks.close();
        file.close();
    }
}

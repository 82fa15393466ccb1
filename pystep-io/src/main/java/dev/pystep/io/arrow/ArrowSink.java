package dev.pystep.io.arrow;

import dev.pystep.io.Layouts;
import dev.pystep.io.Projection;
import dev.pystep.io.Rows;
import dev.pystep.io.Scan;
import dev.pystep.io.Sink;
import dev.pystep.io.Source;
import dev.pystep.io.metadata.KeptMetadata;
import dev.pystep.io.parquet.ArrowFooter;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Writes an Arrow IPC file, or a stream if the output's name ends in ".arrows". */
public final class ArrowSink implements Sink {
    private final Rows rows;
    private final Path file;
    private final BufferAllocator allocator;
    private final @Nullable Encodings encodings;
    private final FileChannel channel;
    private final VectorSchemaRoot root;
    private final ArrowWriter writer;

    /** The output's fields in the layouts that steps give. */
    private final Schema plain;

    public ArrowSink(Rows rows, Path file, BufferAllocator allocator) throws IOException {
        this(rows, rows.untouched(), file, allocator);
    }

    private ArrowSink(Rows rows, Set<String> unchanged, Path file, BufferAllocator allocator) throws IOException {
        this.rows = rows;
        this.file = file;
        this.allocator = allocator;
        channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        encodings = onlyOrigin() instanceof ArrowSource source ? new Encodings(source, allocator) : null;
        DictionaryProvider dictionaries =
                encodings == null ? new DictionaryProvider.MapDictionaryProvider() : encodings.dictionaries();
        root = VectorSchemaRoot.create(schemaOf(unchanged), allocator);
        plain = new Schema(root.getSchema().getFields().stream()
                .map(field -> Layouts.plain(field, dictionaries))
                .toList());
        writer = rows.label().endsWith(".arrows")
                ? new StreamWriter(root, dictionaries, channel)
                : new ArrowFileWriter(root, dictionaries, channel);
    }

    private @Nullable Source onlyOrigin() {
        return rows.origins().size() == 1 ? rows.origins().get(0) : null;
    }

    /** The fields as the input describes them. Of several inputs, only the untouched fields are known to agree. */
    private List<Field> originalFields() {
        Source origin = onlyOrigin();
        if (origin == null) {
            return rows.schema().getFields().stream()
                    .filter(field -> rows.untouched().contains(field.getName()))
                    .toList();
        }
        return origin instanceof ArrowSource arrow
                ? arrow.stored()
                : origin.schema().getFields();
    }

    /** An unchanged field is as the input has it. Any other has only its type, since its metadata may have become untrue. */
    private Schema schemaOf(Set<String> unchanged) {
        Source origin = onlyOrigin();
        Map<String, Field> kept = new HashMap<>();
        originalFields().forEach(field -> kept.put(field.getName(), field));
        kept.keySet().retainAll(unchanged);
        List<Field> fields = rows.schema().getFields().stream()
                .map(field -> kept.getOrDefault(field.getName(), ArrowFooter.withOnlyItsType(field)))
                .toList();
        return new Schema(fields, origin == null ? null : KeptMetadata.of(origin.schema(), fields, unchanged, false));
    }

    @Override
    public void write(VectorSchemaRoot batch) throws IOException {
        try (batch;
                VectorSchemaRoot alike = Layouts.as(plain, batch, allocator)) {
            if (encodings == null) {
                Vectors.share(alike, root);
            } else {
                for (int at = 0; at < plain.getFields().size(); at++) {
                    encodings.restore(alike.getVector(at), root.getVector(at));
                }
                root.setRowCount(alike.getRowCount());
            }
        }
        writer.writeBatch();
        root.clear();
    }

    /** The schema comes before the rows. So if a field that a step might have changed turns out unchanged, and had metadata
     * or an encoding in the input, the file is written again with those. */
    @Override
    public void finish(Set<String> unchanged) throws IOException {
        writer.end();
        if (schemaOf(unchanged).equals(root.getSchema())) {
            return;
        }
        channel.close();
        Path draft = Files.move(file, file.resolveSibling(file.getFileName() + ".draft"));
        try (ArrowSink again = new ArrowSink(rows, unchanged, file, allocator)) {
            Source written = ArrowInput.open(rows.label(), draft, allocator).get(0);
            Projection all = new Projection(
                    IntStream.range(0, plain.getFields().size()).boxed().toList(), false);
            try (Scan scan = new Scan(written, all, allocator)) {
                for (VectorSchemaRoot batch; (batch = scan.next()) != null; ) {
                    again.write(batch);
                }
            }
            again.writer.end();
        } finally {
            Files.delete(draft);
        }
    }

    @Override
    public void close() throws IOException {
        try (channel;
                encodings) {
            root.close();
        }
    }

    /** Writes the dictionaries once. Arrow's own writer keeps a copy of each, to compare it before every batch. */
    private static final class StreamWriter extends ArrowStreamWriter {
        private boolean hasDictionaries;

        StreamWriter(VectorSchemaRoot root, DictionaryProvider dictionaries, FileChannel channel) {
            super(root, dictionaries, channel);
        }

        @Override
        protected void ensureDictionariesWritten(DictionaryProvider dictionaries, Set<Long> ids) throws IOException {
            for (long id : hasDictionaries ? Set.<Long>of() : ids) {
                writeDictionaryBatch(dictionaries.lookup(id));
            }
            hasDictionaries = true;
        }
    }
}

package dev.pystep.io.parquet;

import dev.pystep.PystepException;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Projection;
import dev.pystep.io.Rows;
import dev.pystep.io.Scan;
import dev.pystep.io.Sink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.parquet.format.CompressionCodec;
import org.jspecify.annotations.Nullable;

/**
 * Writes a Parquet file. With lineage, untouched fields are taken from the origin's pages, and where a whole row group passes, its chunks
 * are copied as bytes.
 */
public final class ParquetSink implements Sink {
    public static final List<String> COMPRESSIONS = List.of("snappy", "zstd", "gzip", "lz4", "none");

    private final String label;
    private final Path file;
    private final @Nullable CompressionCodec codec;
    private final OutputSchema schema;
    private final ParquetWriter writer;

    /**
     * Creates the file, or refuses fields that Parquet cannot hold.
     *
     * @param compression one of {@link #COMPRESSIONS} for every chunk. If it is null, fields that are taken from the origin keep their
     *     codec and the others get Snappy
     */
    public ParquetSink(Rows rows, Path file, @Nullable String compression) {
        this.label = rows.label();
        this.file = file;
        codec = compression == null ? null : Codecs.named(compression);
        if (rows.hasLineage() && !(rows.origins().size() == 1 && rows.origins().get(0) instanceof ParquetSource)) {
            throw new IllegalArgumentException("Lineage needs exactly one origin, which is Parquet");
        }
        try {
            schema = new OutputSchema(rows);
            ParquetSource origin =
                    rows.hasLineage() ? (ParquetSource) rows.origins().get(0) : null;
            writer = new ParquetWriter(schema.fields(), origin, file, codec);
        } catch (IOException e) {
            throw IoErrors.unwritable(label, IoErrors.explain(e), e);
        }
    }

    /** The fields that a sink can take from the source by lineage, which are those that all its files store in the same, valid way. */
    public static Set<String> copyable(ParquetSource source) {
        Set<String> names = new LinkedHashSet<>();
        for (int position = 0; position < source.schema().getFields().size(); position++) {
            if (source.fields().storage(position) != null) {
                names.add(source.schema().getFields().get(position).getName());
            }
        }
        return names;
    }

    @Override
    public void write(VectorSchemaRoot batch) throws IOException {
        try {
            writer.write(batch);
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    @Override
    public void finish(Set<String> unchanged) throws IOException {
        try {
            List<OutputField> fields = schema.finalFields(unchanged);
            Map<String, String> metadata = schema.metadata(fields, unchanged, writer.hasSameRows());
            List<Integer> misstored = new ArrayList<>();
            for (int position = 0; position < fields.size(); position++) {
                if (!schema.isWrittenAs(position, fields.get(position))) {
                    misstored.add(position);
                }
            }
            if (misstored.isEmpty()) {
                writer.finish(fields, metadata);
            } else {
                rewrite(fields, misstored, metadata);
            }
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /**
     * A field that a step might have changed is written with room for nulls and without its categories. If it then turns out unchanged,
     * it gets them back in a second pass, which encodes it again and copies all other fields.
     */
    private void rewrite(List<OutputField> fields, List<Integer> misstored, Map<String, String> metadata)
            throws IOException {
        List<OutputField> inDraft = new ArrayList<>(fields);
        List<OutputField> second = new ArrayList<>();
        for (int position = 0; position < fields.size(); position++) {
            second.add(fields.get(position).takenFrom(position));
        }
        for (int position : misstored) {
            inDraft.set(position, schema.fields().get(position));
            second.set(position, fields.get(position));
        }
        writer.finish(inDraft, Map.of());
        Path draft = Spool.temporaryBeside(file);
        try {
            Files.move(file, draft, StandardCopyOption.REPLACE_EXISTING);
            ParquetSource source = ParquetSource.open(label, List.of(draft));
            try (BufferAllocator allocator = new RootAllocator();
                    Scan scan = new Scan(source, new Projection(misstored, true), allocator);
                    ParquetWriter rewriter = new ParquetWriter(second, source, file, codec)) {
                for (VectorSchemaRoot batch; (batch = scan.next()) != null; ) {
                    rewriter.write(withStandIns(batch, second));
                }
                rewriter.finish(second, metadata);
            }
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private static VectorSchemaRoot withStandIns(VectorSchemaRoot batch, List<OutputField> fields) {
        Iterator<FieldVector> decoded = batch.getFieldVectors().iterator();
        List<FieldVector> vectors = new ArrayList<>();
        for (OutputField field : fields) {
            vectors.add(
                    field.isFromOrigin()
                            ? new NullVector(field.storage().name(), batch.getRowCount())
                            : decoded.next());
        }
        vectors.add(decoded.next());
        return new VectorSchemaRoot(vectors);
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }

    /** A run that was cancelled has not failed to write, so its exception stays as it is. */
    private PystepException unwritable(IOException cause) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw cause;
        }
        return IoErrors.unwritable(label, IoErrors.explain(cause), cause);
    }
}

package dev.pystep.io.duckdb;

import dev.pystep.io.IoErrors;
import dev.pystep.spi.columns.Vectors;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** A query's rows, under the types that pystep has for them. */
final class QueryReader extends ArrowReader {
    private final Query query;
    private final Duck.Rows rows;

    QueryReader(Query query, Duck duck) {
        super(duck.scratch().allocator());
        this.query = query;
        try {
            rows = duck.stream(query.sql());
        } catch (SQLException e) {
            throw IoErrors.unreadable(query.label(), IoErrors.explain(e), e);
        }
    }

    @Override
    protected Schema readSchema() throws IOException {
        return new Schema(
                restored(rows.reader().getVectorSchemaRoot().getSchema().getFields(), query.hints()));
    }

    private static List<Field> restored(List<Field> fields, List<Field> hints) {
        Field[] result = new Field[fields.size()];
        for (int i = 0; i < result.length; i++) {
            result[i] = restored(fields.get(i), hints.size() == result.length ? hints.get(i) : fields.get(i));
        }
        return List.of(result);
    }

    private static Field restored(Field field, Field hint) {
        ArrowType type = field.getType();
        if (isByteBoolean(field)) {
            return Field.nullable(field.getName(), ArrowType.Bool.INSTANCE);
        }
        if (type instanceof ArrowType.Timestamp stamp
                && stamp.getTimezone() != null
                && hint.getType() instanceof ArrowType.Timestamp hinted
                && hinted.getTimezone() != null) {
            type = new ArrowType.Timestamp(stamp.getUnit(), hinted.getTimezone());
        } else if (type.equals(new ArrowType.Int(64, true)) && hint.getType() instanceof ArrowType.Duration) {
            type = hint.getType();
        }
        return new Field(
                field.getName(),
                new FieldType(field.isNullable(), type, null, field.getMetadata()),
                restored(field.getChildren(), hint.getChildren()));
    }

    /** DuckDB's lossless export gives a boolean a whole byte. */
    private static boolean isByteBoolean(Field field) {
        return "arrow.bool8".equals(field.getMetadata().get(ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME));
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        VectorSchemaRoot root = getVectorSchemaRoot();
        root.clear();
        try {
            if (!rows.reader().loadNextBatch()) {
                return false;
            }
        } catch (IOException e) {
            throw IoErrors.unreadable(query.label(), IoErrors.explain(e), e);
        }
        VectorSchemaRoot batch = rows.reader().getVectorSchemaRoot();
        for (int i = 0; i < batch.getFieldVectors().size(); i++) {
            load(batch.getVector(i), root.getVector(i));
        }
        root.setRowCount(batch.getRowCount());
        return true;
    }

    private void load(FieldVector from, FieldVector to) {
        List<FieldVector> children = from.getChildrenFromFields();
        ArrowFieldNode node = new ArrowFieldNode(from.getValueCount(), from.getNullCount());
        if (isByteBoolean(from.getField())) {
            try (ArrowBuf bits = packed(from.getDataBuffer(), from.getValueCount())) {
                to.loadFieldBuffers(node, List.of(from.getValidityBuffer(), bits));
            }
        } else if (children.isEmpty()) {
            Vectors.share(from, to);
        } else {
            to.loadFieldBuffers(node, from.getFieldBuffers());
            for (int i = 0; i < children.size(); i++) {
                load(children.get(i), to.getChildrenFromFields().get(i));
            }
        }
    }

    private ArrowBuf packed(ArrowBuf flags, int count) {
        byte[] bytes = new byte[count];
        flags.getBytes(0, bytes);
        byte[] bits = new byte[(count + 7) / 8];
        for (int at = 0; at < count; at++) {
            bits[at >> 3] = (byte) (bits[at >> 3] | ((bytes[at] & 1) << (at & 7)));
        }
        ArrowBuf packed = allocator.buffer(bits.length);
        packed.writeBytes(bits);
        return packed;
    }

    @Override
    public long bytesRead() {
        return 0;
    }

    @Override
    protected void closeReadSource() throws IOException {
        try {
            rows.close();
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }
}

package dev.pystep.io.parquet;

import dev.pystep.PystepException;
import dev.pystep.io.IoErrors;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;

/** One file's footer, checked as far as that is possible without reading pages. */
final class ParquetFile {
    static final int MAGIC = 'P' | 'A' << 8 | 'R' << 16 | '1' << 24;
    private static final int ENCRYPTED_MAGIC = 'P' | 'A' << 8 | 'R' << 16 | 'E' << 24;

    /** The JDK reads through a native buffer of the size of the request, and keeps that buffer for the thread. */
    private static final int MOST_BYTES_A_READ = 1 << 20;

    final String label;
    private final Path path;
    final FileMetaData footer = new FileMetaData();

    /** Where the footer starts, and so where pages must end. */
    final long dataEnd;

    final List<ParquetField> fields;
    final Map<String, String> metadata = new LinkedHashMap<>();

    /** The entry of the Arrow schema, which is empty if there is none. */
    final String arrowSchema;

    final long rows;

    ParquetFile(String label, Path path) throws IOException {
        this.label = label;
        this.path = path;
        try (FileChannel channel = FileChannel.open(path)) {
            dataEnd = readFooter(channel);
        }
        forgetUnknownTypes();
        fields = SchemaParser.parse(footer.getSchema());
        if (footer.isSetKey_value_metadata()) {
            for (KeyValue entry : footer.getKey_value_metadata()) {
                metadata.put(entry.getKey(), Objects.requireNonNullElse(entry.getValue(), ""));
            }
        }
        arrowSchema = Objects.requireNonNullElse(metadata.remove(ArrowFooter.KEY), "");
        // Some writers leave the file's own count at 0.
        long total = 0;
        for (RowGroup group : footer.getRow_groups()) {
            total += group.getNum_rows();
            ParquetException.check(group.getNum_rows() >= 0 && total >= 0, "a row group has a negative size");
            check(group);
        }
        rows = total;
    }

    private long readFooter(FileChannel channel) throws IOException {
        long size = channel.size();
        Bytes bytes = new Bytes();
        int head = size < 4 ? 0 : Bytes.getInt(read(channel, 0, 4, bytes).array, 0);
        int tail = size < 12 ? 0 : Bytes.getInt(read(channel, size - 8, 8, bytes).array, 4);
        if (tail == ENCRYPTED_MAGIC) {
            throw ParquetCheck.encrypted();
        }
        if (tail != MAGIC) {
            throw head == MAGIC ? new EOFException() : new ParquetException("it is not a Parquet file");
        }
        int length = Bytes.getInt(bytes.array, 0);
        ParquetException.check(length > 0 && length <= size - 12, "its footer has an impossible length");
        boolean parsed = Thrift.read(read(channel, size - 8 - length, length, bytes), footer);
        ParquetException.check(parsed, "its footer cannot be parsed");
        ParquetCheck.check(footer, size - 8 - length, at -> Channels.newInputStream(channel.position(at)));
        return size - 8 - length;
    }

    /** A logical type that is newer than this reader cannot be written again, and the order of its statistics is unknown. */
    private void forgetUnknownTypes() {
        for (SchemaElement element : footer.getSchema()) {
            LogicalType type = element.getLogicalType();
            if (type != null
                    && (!type.isSet()
                            || (type.isSetTIME() && !type.getTIME().getUnit().isSet())
                            || (type.isSetTIMESTAMP()
                                    && !type.getTIMESTAMP().getUnit().isSet()))) {
                element.unsetLogicalType();
                footer.unsetColumn_orders();
            }
        }
    }

    private void check(RowGroup group) throws ParquetException {
        Iterator<ColumnChunk> chunks = group.getColumns().iterator();
        for (ParquetField field : fields) {
            for (ColumnDescriptor column : field.columns()) {
                ParquetException.check(chunks.hasNext(), "a row group lacks a column");
                ColumnChunk chunk = chunks.next();
                if (chunk.isSetCrypto_metadata()) {
                    throw ParquetCheck.encrypted();
                }
                ColumnMetaData about = chunk.getMeta_data();
                ParquetException.check(
                        about != null && about.getType() == column.type(), "a column does not have its field's type");
                long entries = chunk.getMeta_data().getNum_values();
                ParquetException.check(
                        entries == 0
                                || entries == group.getNum_rows()
                                || (column.maxRepetition() > 0
                                        && entries > group.getNum_rows()
                                        && group.getNum_rows() > 0),
                        "a column does not have as many rows as its row group");
            }
        }
        ParquetException.check(!chunks.hasNext(), "a row group has more columns than the schema");
    }

    /** Whether the column's statistics follow the order of its type, which older writers got wrong. */
    boolean hasTypeOrder(int column) {
        return column < footer.getColumn_ordersSize()
                && footer.getColumn_orders().get(column).isSetTYPE_ORDER();
    }

    FileChannel open() {
        try {
            return FileChannel.open(path);
        } catch (IOException e) {
            throw IoErrors.unreadable(label, e);
        }
    }

    PystepException unreadable(ColumnDescriptor column, IOException cause) {
        return cause instanceof ParquetException
                ? IoErrors.unreadable(label, cause.getMessage() + " (in the field '" + column.fieldName() + "')", cause)
                : IoErrors.unreadable(label, cause);
    }

    /** Replaces the content of the buffer by a part of the file. */
    static ByteReader read(FileChannel channel, long position, int length, Bytes buffer) throws IOException {
        byte[] bytes = buffer.clear().reserve(length);
        while (buffer.size < length) {
            ByteBuffer part = ByteBuffer.wrap(bytes, buffer.size, Math.min(length - buffer.size, MOST_BYTES_A_READ));
            int read = channel.read(part, position + buffer.size);
            if (read < 0) {
                throw new EOFException();
            }
            buffer.size += read;
        }
        return new ByteReader(bytes, 0, length);
    }
}

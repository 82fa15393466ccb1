package dev.pystep.io.parquet;

import dev.pystep.io.storage.Concatenation;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;

/** Refuses the Parquet files that a reader would misread: encrypted ones, and several that were joined into one. */
public final class ParquetCheck {
    /** The footer's length and the magic. */
    private static final int TAIL = 8;

    /** An open file, which the caller closes. */
    public interface Seekable {
        InputStream from(long position) throws IOException;
    }

    private ParquetCheck() {}

    /** A file that is damaged in any other way passes, since its reader has the better message for it. */
    public static void check(Seekable file, long size) throws IOException {
        if (size < TAIL) {
            return;
        }
        byte[] tail = file.from(size - TAIL).readNBytes(TAIL);
        String magic = new String(tail, Integer.BYTES, Integer.BYTES, StandardCharsets.US_ASCII);
        if (magic.equals("PARE")) {
            throw encrypted();
        }
        long start = size
                - TAIL
                - ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt();
        if (!magic.equals("PAR1") || start < 0 || start >= size) {
            return;
        }
        FileMetaData footer;
        try {
            footer = Util.readFileMetaData(new BufferedInputStream(file.from(start)));
        } catch (IOException damaged) {
            return;
        }
        check(footer, start, file);
    }

    /** For a footer that has been read from this position. */
    static void check(FileMetaData footer, long start, Seekable file) throws IOException {
        if (footer.isSetEncryption_algorithm()) {
            throw encrypted();
        }
        long end = footer.getRow_groups().stream()
                .flatMap(group -> group.getColumns().stream())
                .filter(ColumnChunk::isSetMeta_data)
                .mapToLong(ParquetCheck::end)
                .max()
                .orElse(0);
        Concatenation.check(file.from(0), start - end, "PAR1", "Parquet");
    }

    /** Where the chunk's pages or its page index end, whichever comes later. */
    private static long end(ColumnChunk chunk) {
        ColumnMetaData pages = chunk.getMeta_data();
        return Math.max(
                (pages.getDictionary_page_offset() > 0
                                ? pages.getDictionary_page_offset()
                                : pages.getData_page_offset())
                        + pages.getTotal_compressed_size(),
                chunk.getOffset_index_offset() + chunk.getOffset_index_length());
    }

    static ParquetException encrypted() {
        return new ParquetException("it is encrypted, and pystep cannot decrypt Parquet. Give it a decrypted copy");
    }
}

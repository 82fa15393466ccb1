package dev.pystep.io.parquet;

import java.util.Objects;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Decodes the values of one data page, a window at a time. */
final class ValueDecoder {
    /** A window of values that share their prefixes may grow to this many bytes. */
    private static final int MOST_EXPANDED_BYTES = 64 << 20;

    /** The arrays that the decoders of one column use one after another. */
    static final class Buffers {
        private final Values view = new Values();
        private final Values decoded = new Values();
        private int[] ids = {};
    }

    private final Encoding encoding;
    private final ByteReader in;
    private final int width;
    private final Buffers buffers;
    private final int pageBytes;
    private @Nullable Values dictionary;
    private @Nullable RleDecoder indexes;
    private @Nullable DeltaDecoder deltas;
    private @Nullable DeltaDecoder prefixes;
    private final Bytes previous = new Bytes();
    private int decodedSoFar;

    ValueDecoder(
            Encoding encoding,
            ByteReader in,
            ColumnDescriptor column,
            @Nullable Values chunkDictionary,
            Buffers buffers)
            throws ParquetException {
        this.encoding = encoding;
        this.in = in;
        this.buffers = buffers;
        width = column.width();
        pageBytes = in.remaining();
        ParquetException.check(suits(encoding, column.type()), "a page has an encoding that its type cannot have");
        if (column.type() == Type.BOOLEAN && !isDictionary(encoding)) {
            dictionary = Values.BOOLEANS;
            indexes = encoding == Encoding.RLE ? new RleDecoder(in.prefixedSlice(), 1, 2) : RleDecoder.ofBits(in);
        } else if (isDictionary(encoding)) {
            if (chunkDictionary == null) {
                throw ParquetException.damaged("a dictionary is missing");
            }
            dictionary = chunkDictionary;
            indexes = new RleDecoder(in, in.readByte(), chunkDictionary.count);
        } else if (encoding != Encoding.PLAIN && encoding != Encoding.BYTE_STREAM_SPLIT) {
            prefixes = encoding == Encoding.DELTA_BYTE_ARRAY ? DeltaDecoder.split(in) : null;
            deltas = DeltaDecoder.split(in);
        }
    }

    private static boolean isDictionary(Encoding encoding) {
        return encoding == Encoding.RLE_DICTIONARY || encoding == Encoding.PLAIN_DICTIONARY;
    }

    private static boolean suits(Encoding encoding, Type type) {
        return switch (encoding) {
            case PLAIN -> true;
            case PLAIN_DICTIONARY, RLE_DICTIONARY -> type != Type.BOOLEAN;
            case RLE -> type == Type.BOOLEAN;
            case DELTA_BINARY_PACKED -> type == Type.INT32 || type == Type.INT64;
            case DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY ->
                type == Type.BYTE_ARRAY || type == Type.FIXED_LEN_BYTE_ARRAY;
            case BYTE_STREAM_SPLIT -> type != Type.BOOLEAN && type != Type.BYTE_ARRAY;
            case BIT_PACKED -> false;
        };
    }

    /** How many entries of such a page may be decoded at a time. Each value with a shared prefix can be as long as the whole page. */
    static int windowFor(Encoding encoding, int pageBytes) {
        return encoding == Encoding.DELTA_BYTE_ARRAY
                ? Math.max(1, Math.min(ColumnData.WINDOW, MOST_EXPANDED_BYTES / (pageBytes + 1)))
                : ColumnData.WINDOW;
    }

    /** Sets the values of a window whose levels have been decoded. They are valid until the next call. */
    void read(ColumnData window) throws ParquetException {
        int count = window.valueCount;
        window.hasDictionary = dictionary != null;
        window.ids = ColumnData.IN_ORDER;
        window.values = buffers.decoded;
        if (indexes != null) {
            buffers.ids = Bytes.grown(buffers.ids, count);
            indexes.read(buffers.ids, count);
            window.ids = buffers.ids;
            window.values = Objects.requireNonNull(dictionary);
        } else if (encoding == Encoding.PLAIN) {
            buffers.view.viewPlain(in, width, count);
            window.values = buffers.view;
        } else if (deltas == null) {
            joinStreams(count);
        } else if (encoding == Encoding.DELTA_BINARY_PACKED) {
            byte[] target = buffers.decoded.allocate(width, count);
            for (int i = 0; i < count; i++) {
                Bytes.putLong(target, i * width, deltas.next());
            }
        } else {
            readByteArrays(deltas, count);
        }
    }

    private void joinStreams(int count) throws ParquetException {
        int stride = pageBytes / width;
        ParquetException.check(
                pageBytes % width == 0 && count <= stride - decodedSoFar, "a page ends before its values do");
        byte[] target = buffers.decoded.allocate(width, count);
        for (int stream = 0; stream < width; stream++) {
            int from = in.position + stream * stride + decodedSoFar;
            for (int i = 0; i < count; i++) {
                target[i * width + stream] = in.array[from + i];
            }
        }
        decodedSoFar += count;
    }

    private void readByteArrays(DeltaDecoder lengths, int count) throws ParquetException {
        Values target = buffers.decoded.reset(width, 0);
        for (int i = 0; i < count; i++) {
            int shared = prefixes == null ? 0 : (int) prefixes.next();
            ParquetException.check(shared >= 0 && shared <= previous.size, "a prefix is longer than its value");
            int length = (int) lengths.next();
            previous.size = shared;
            previous.add(in.array, in.skip(length), length);
            ParquetException.check(width == Values.VARIABLE || width == previous.size, "a value has the wrong length");
            target.append(previous.array, 0, previous.size);
        }
    }
}

package dev.pystep.io.parquet;

/** A position in a part of a page, which cannot move past the end of that part. */
final class ByteReader {
    final byte[] array;
    final int end;
    int position;

    ByteReader(byte[] array, int position, int end) {
        this.array = array;
        this.position = position;
        this.end = end;
    }

    int remaining() {
        return end - position;
    }

    /** Moves past so many bytes, and returns where they start. */
    int skip(long bytes) throws ParquetException {
        ParquetException.check(bytes >= 0 && bytes <= remaining(), "a page ends before its values do");
        position += (int) bytes;
        return position - (int) bytes;
    }

    ByteReader slice(long bytes) throws ParquetException {
        int start = skip(bytes);
        return new ByteReader(array, start, position);
    }

    /** A part that follows its own length of four bytes. */
    ByteReader prefixedSlice() throws ParquetException {
        return slice(Bytes.getInt(array, skip(4)));
    }

    int readByte() throws ParquetException {
        return array[skip(1)] & 0xFF;
    }

    long readVarint() throws ParquetException {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = readByte();
            value |= (next & 0x7FL) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw ParquetException.damaged("a number in a page is too long");
    }

    long readZigzag() throws ParquetException {
        long value = readVarint();
        return (value >>> 1) ^ -(value & 1);
    }
}

package dev.pystep.io.parquet;

import java.io.ByteArrayInputStream;
import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

/** Reads and writes footers and page headers. Unlike the library's own helper, it refuses lengths that the bytes cannot hold. */
final class Thrift {
    private Thrift() {}

    /** Fills the structure and moves the reader past it. Returns false if the bytes do not start with a whole, valid one. */
    static boolean read(ByteReader in, TBase<?, ?> structure) {
        int length = in.remaining();
        ByteArrayInputStream bytes = new ByteArrayInputStream(in.array, in.position, length);
        try {
            structure.read(new TCompactProtocol(new TIOStreamTransport(bytes), length, length));
        } catch (TException | RuntimeException | StackOverflowError e) {
            return false;
        }
        in.position = in.end - bytes.available();
        return true;
    }

    static void write(TBase<?, ?> structure, Bytes out) {
        try {
            structure.write(new TCompactProtocol(new TIOStreamTransport(out.asStream())));
        } catch (TException e) {
            throw new IllegalStateException(e);
        }
    }
}

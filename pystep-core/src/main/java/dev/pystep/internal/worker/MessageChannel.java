package dev.pystep.internal.worker;

import java.io.EOFException;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ByteChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Messages over a socket or in a file, with one system call for a small one. For one thread at a time. */
public final class MessageChannel {
    private static final int MAX_BYTES = 1 << 30;
    private static final int MAX_PARTS = 1 << 22;
    private static final int TRUSTED_BYTES = 2 << 20;
    private static final int BUFFER_BYTES = 128 << 10;
    private static final List<Message.Kind> KINDS = Arrays.asList(Message.Kind.values());

    private final ByteChannel channel;
    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN);

    public MessageChannel(ByteChannel channel) {
        this.channel = channel;
        in.limit(0);
    }

    /** Leaves the parts' positions as they are. */
    public void write(Message message) throws IOException {
        checkSize(message.parts().size(), message.size());
        out.clear();
        putInt(KINDS.indexOf(message.kind()));
        putInt(message.parts().size());
        putInt((int) message.size());
        for (ByteBuffer part : message.parts()) {
            putInt(part.remaining());
        }
        for (ByteBuffer part : message.parts()) {
            for (int at = part.position(); at < part.limit(); ) {
                makeRoom(1);
                int length = Math.min(out.remaining(), part.limit() - at);
                out.put(out.position(), part, at, length).position(out.position() + length);
                at += length;
            }
        }
        makeRoom(BUFFER_BYTES);
    }

    private void putInt(int value) throws IOException {
        makeRoom(Integer.BYTES);
        out.putInt(value);
    }

    private void makeRoom(int bytes) throws IOException {
        if (out.remaining() < bytes) {
            out.flip();
            while (out.hasRemaining()) {
                channel.write(out);
            }
            out.clear();
        }
    }

    /** The parts are little-endian views of one array on the heap. */
    public Message read() throws IOException {
        int kind = getInt();
        int count = getInt();
        int size = getInt();
        if (kind < 0 || kind >= KINDS.size()) {
            throw new StreamCorruptedException("a message is of no known kind");
        }
        checkSize(count, size);
        ByteBuffer sizes = ByteBuffer.wrap(bytes(Integer.BYTES * count)).order(ByteOrder.LITTLE_ENDIAN);
        long total = 0;
        for (int i = 0; i < count; i++) {
            total += Integer.toUnsignedLong(sizes.getInt(Integer.BYTES * i));
        }
        if (total != size) {
            throw new StreamCorruptedException("a message's parts do not add up to its size");
        }
        byte[] body = bytes(size);
        List<ByteBuffer> parts = new ArrayList<>(count);
        ByteBuffer whole = ByteBuffer.wrap(body);
        for (int at = 0; sizes.hasRemaining(); ) {
            int length = sizes.getInt();
            parts.add(whole.slice(at, length).order(ByteOrder.LITTLE_ENDIAN));
            at += length;
        }
        return new Message(KINDS.get(kind), parts);
    }

    /** The array grows as bytes arrive, so that a false size cannot claim memory. */
    private byte[] bytes(int size) throws IOException {
        byte[] bytes = new byte[Math.min(size, TRUSTED_BYTES)];
        for (int at = 0; at < size; ) {
            fill(1);
            if (at == bytes.length) {
                bytes = Arrays.copyOf(bytes, (int) Math.min(size, 4L * at));
            }
            int length = Math.min(in.remaining(), bytes.length - at);
            in.get(bytes, at, length);
            at += length;
        }
        return bytes;
    }

    private static void checkSize(int parts, long bytes) throws IOException {
        if (parts < 0 || parts > MAX_PARTS || bytes < 0 || bytes > MAX_BYTES) {
            throw new StreamCorruptedException("a batch is larger than 1 GiB: set a smaller `batch_size`");
        }
    }

    private int getInt() throws IOException {
        fill(Integer.BYTES);
        return in.getInt();
    }

    private void fill(int bytes) throws IOException {
        while (in.remaining() < bytes) {
            in.compact();
            int read = channel.read(in);
            in.flip();
            if (read < 0) {
                throw new EOFException();
            }
        }
    }
}

package dev.pystep.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.internal.worker.Message;
import dev.pystep.internal.worker.MessageChannel;
import dev.pystep.spi.columns.ObjectWriter;
import dev.pystep.spi.columns.Parts;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Json;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ByteChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;

/** Whatever bytes a worker sends, they give rows or one of our errors, quickly and in little memory. */
class DecoderFuzzTest {
    private static final int ROWS = 3;
    private static final int[] AWKWARD = {
        0, 1, -1, 2, 4, 16, 1 << 22, 1 << 29, (1 << 30) - 1, Integer.MAX_VALUE, Integer.MIN_VALUE
    };
    private static final List<ValueType> TYPES = Stream.of(
                    "integer",
                    "boolean",
                    "string",
                    "binary",
                    "list<list<double>>",
                    "list<struct<a: string>>",
                    "map<string, integer>")
            .map(type -> ValueType.of(FieldTypes.field(type, type)))
            .toList();
    private static final List<Object> VALUES = List.of(
            7L, true, "text", new byte[] {0, 1}, List.of(List.of(1.5)), List.of(Map.of("a", "b")), Map.of("k", 1L));

    private final Output output = new Output(
            Stream.concat(
                            Stream.of(new Output.Column(ValueType.of(FieldTypes.field("n", "integer")), 0, false)),
                            TYPES.stream().map(type -> new Output.Column(type, -1, false)))
                    .toList(),
            null,
            List.of(),
            false);

    @Test
    void garbageIsAnErrorAndNeverAHugeAllocation() throws IOException {
        Random random = new Random(4);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Map<String, Integer> outcomes = new TreeMap<>();
        try (BufferAllocator allocator = new RootAllocator(1 << 20);
                VectorSchemaRoot input = Vectors.build(
                        new Schema(List.of(FieldTypes.field("n", "integer"))),
                        ROWS,
                        allocator,
                        (i, to) -> Vectors.fillWithNulls(to, ROWS))) {
            assertThat(decode(sample(false), input, allocator)).isEqualTo("rows");
            assertThat(decode(sample(true), input, allocator)).isEqualTo("rows");
            List<byte[]> samples = List.of(sample(false), sample(true));
            for (int round = 0; round < Integer.getInteger("pystep.rounds", 30_000); round++) {
                byte[] bytes = mutated(samples.get(round % 2), random);
                long before = threads.getCurrentThreadAllocatedBytes();
                outcomes.merge(decode(bytes, input, allocator), 1, Integer::sum);
                assertThat(threads.getCurrentThreadAllocatedBytes() - before)
                        .as("round %d", round)
                        .isLessThan(16 << 20);
            }
        }
        System.out.println(outcomes);
        assertThat(outcomes).containsOnlyKeys("rows", "no message", "no piece", "no column");
    }

    /** Two results and a failure. The first field is the input's own, or a mix with new values. */
    private byte[] sample(boolean mixed) throws IOException {
        List<ByteBuffer> parts = new ArrayList<>(List.of(
                Parts.allocate(16).putInt(4, ROWS).putInt(8, 2).putInt(12, 1),
                Json.part(List.of(List.of(1, 2, "ValueError", "no", 3, ""))),
                mixed ? Parts.allocate(8).putInt(4, 2) : Parts.EMPTY,
                StandardCharsets.UTF_8.encode((mixed ? "m" : "k") + "n".repeat(TYPES.size()))));
        if (mixed) {
            parts.add(ByteBuffer.wrap(new byte[] {1}));
            ObjectWriter.write(Arrays.asList(null, 5L), TYPES.get(0), parts);
        }
        for (int i = 0; i < TYPES.size(); i++) {
            ObjectWriter.write(Arrays.asList(VALUES.get(i), null), TYPES.get(i), parts);
        }
        wire.buffer.clear();
        new MessageChannel(wire).write(new Message(Message.Kind.RESULT, parts));
        return Arrays.copyOf(wire.buffer.array(), wire.buffer.position());
    }

    private static byte[] mutated(byte[] sample, Random random) {
        byte[] bytes =
                Arrays.copyOf(sample, random.nextInt(20) == 0 ? 12 + random.nextInt(sample.length) : sample.length);
        ByteBuffer view = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            int at = random.nextInt(bytes.length - 8);
            int by = AWKWARD[random.nextInt(AWKWARD.length)];
            switch (random.nextInt(4)) {
                case 0 -> bytes[at] = (byte) random.nextInt();
                case 1 -> view.putInt(at, by);
                // The sizes still add up after these two.
                case 2 ->
                    view.putInt(at & ~3, view.getInt(at & ~3) + by)
                            .putInt((at & ~3) + 4, view.getInt((at & ~3) + 4) - by);
                default -> view.putInt(at & ~3, view.getInt(at & ~3) + by).putInt(8, view.getInt(8) + by);
            }
        }
        return bytes;
    }

    private String decode(byte[] bytes, VectorSchemaRoot input, BufferAllocator allocator) {
        Piece piece;
        wire.buffer.clear().put(bytes).flip();
        try {
            piece = Piece.checked(new MessageChannel(wire).read(), 0, ROWS);
        } catch (IOException e) {
            return "no message";
        } catch (IllegalArgumentException e) {
            return "no piece";
        }
        if (piece.message().kind() == Message.Kind.DRAFT) {
            return "no piece";
        }
        try (VectorSchemaRoot rows = output.join(piece, input, allocator)) {
            assertThat(rows.getRowCount()).isEqualTo(piece.results());
            return "rows";
        } catch (PystepException e) {
            return "no column";
        }
    }

    private final Wire wire = new Wire();

    private static final class Wire implements ByteChannel {
        final ByteBuffer buffer = ByteBuffer.allocate(4096);

        @Override
        public int read(ByteBuffer into) {
            int count = buffer.remaining();
            into.put(buffer);
            return count == 0 ? -1 : count;
        }

        @Override
        public int write(ByteBuffer from) {
            int count = from.remaining();
            buffer.put(from);
            return count;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}

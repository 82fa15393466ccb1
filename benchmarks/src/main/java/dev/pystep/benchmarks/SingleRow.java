package dev.pystep.benchmarks;

import dev.pystep.FieldTypes;
import dev.pystep.PythonRuntime;
import dev.pystep.PythonStep;
import dev.pystep.RowFunction;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * {@code SCRIPT PYTHON}: prints the microseconds of one {@link RowFunction} call, and those of 64 bytes sent over a
 * Unix socket to a Python loop that only sends them back.
 */
public final class SingleRow {
    private static final int ROUNDS = 21;
    private static final int CALLS = 10_000;
    private static final String ECHO = """
            import socket, sys
            peer = socket.socket(socket.AF_UNIX)
            peer.connect(sys.argv[1])
            while data := peer.recv(64):
                peer.sendall(data)
            """;

    private interface Call {
        void run() throws IOException;
    }

    private SingleRow() {}

    public static void main(String[] arguments) throws IOException {
        PythonStep step = PythonStep.cell("net", Files.readString(Path.of(arguments[0])))
                .type("double")
                .build();
        Schema schema = new Schema(List.of(
                FieldTypes.field("price", "double"),
                FieldTypes.field("qty", "integer"),
                FieldTypes.field("discount", "double")));
        Map<String, Object> row = Map.of("price", 2.5, "qty", 4L, "discount", 0.5);
        try (TempFolder folder = TempFolder.create();
                ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
                PythonRuntime python = PythonRuntime.start();
                RowFunction function = python.open(step, schema)) {
            Path address = folder.path().resolve("echo");
            server.bind(UnixDomainSocketAddress.of(address));
            new ProcessBuilder(arguments[1], "-c", ECHO, address.toString()).start();
            try (SocketChannel echo = server.accept()) {
                ByteBuffer bytes = ByteBuffer.allocateDirect(64);
                double[] calls = new double[ROUNDS];
                double[] trips = new double[ROUNDS];
                for (int round = 0; round < ROUNDS; round++) {
                    calls[round] = micros(() -> {
                        if (!Double.valueOf(5).equals(function.call(row).get("net"))) {
                            throw new IllegalStateException("The result is wrong");
                        }
                    });
                    trips[round] = micros(() -> {
                        echo.write(bytes.clear());
                        echo.read(bytes.clear());
                    });
                }
                System.out.println(List.of(median(calls), median(trips)));
            }
        }
    }

    private static double micros(Call call) throws IOException {
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            call.run();
        }
        return (System.nanoTime() - start) / 1e3 / CALLS;
    }

    private static double median(double[] values) {
        return Arrays.stream(values)
                .sorted()
                .skip(values.length / 2)
                .findFirst()
                .orElseThrow();
    }
}

package dev.pystep.benchmarks;

import dev.pystep.internal.TempFolder;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.Format;
import dev.pystep.pipeline.files.MalformedLines;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.ReadAhead;
import dev.pystep.pipeline.files.Sink;
import dev.pystep.pipeline.files.Source;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;

/** {@code INPUT OUTPUT}: moves a Parquet file's batches through the JVM to another, with no Python. */
public final class PassThrough {
    private PassThrough() {}

    public static void main(String[] arguments) throws IOException {
        Place input = Place.ofFile("input", Path.of(arguments[0]), Format.PARQUET);
        try (TempFolder folder = TempFolder.create();
                BufferAllocator allocator = new RootAllocator();
                Duck duck = new Duck(folder, allocator);
                ArrowReader rows = Source.open(input, System.in, new MalformedLines(input, duck), duck)
                        .read(duck);
                ArrowReader ahead = new ReadAhead(rows, allocator)) {
            Sink.write(ahead, input, Path.of(arguments[1]), duck);
        }
    }
}

package dev.pystep.benchmarks;

import dev.pystep.io.Format;
import dev.pystep.io.Place;
import dev.pystep.io.RowStream;
import dev.pystep.io.Scratch;
import dev.pystep.io.Sources;
import dev.pystep.io.duckdb.Duck;
import dev.pystep.io.formats.Formats;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** {@code INPUT OUTPUT}: moves a Parquet file's batches through the JVM to another, with no Python. */
public final class PassThrough {
    private PassThrough() {}

    public static void main(String[] arguments) throws IOException {
        Place input = Place.ofFile("input", Path.of(arguments[0]), Format.PARQUET);
        try (TempFolder folder = TempFolder.create();
                BufferAllocator allocator = new RootAllocator();
                Duck duck = new Duck(new Scratch(folder, allocator));
                RowStream rows = Sources.scan(Formats.open(input, System.in, duck), duck.scratch())) {
            Formats.write(rows, input, Path.of(arguments[1]), duck.scratch());
        }
    }
}

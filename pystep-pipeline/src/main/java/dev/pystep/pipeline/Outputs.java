package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.pipeline.databases.Database;
import dev.pystep.pipeline.databases.Transactions;
import dev.pystep.pipeline.files.Duck;
import dev.pystep.pipeline.files.Place;
import dev.pystep.pipeline.files.Sink;
import dev.pystep.pipeline.files.Source;
import dev.pystep.pipeline.files.Staging;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.arrow.vector.ipc.ArrowReader;

/** All that a run writes, files and tables, until it is committed or given up. Any thread may close this. */
final class Outputs implements AutoCloseable {
    private final Staging staging = new Staging();
    private final Transactions transactions = new Transactions();

    /** Refuses, before any row runs, what only a server can tell is wrong. */
    void prepare(Place place) {
        if (place.location() instanceof Database database) {
            transactions.prepare(database, place);
        } else if (place.location() instanceof Place.Url remote) {
            try {
                Staging.check(remote);
            } catch (IOException e) {
                throw PystepException.invalid("Cannot write " + place.label() + ": " + e.getMessage());
            }
        }
    }

    /** The file to write in place of this one. */
    Path stage(Place place) {
        return staging.stage(place);
    }

    void write(ArrowReader rows, Place place, Duck duck) throws IOException {
        if (place.location() instanceof Database database) {
            transactions.write(rows, database, place);
        } else {
            Sink.write(rows, place, stage(place), duck);
        }
    }

    void write(Source source, Place place, Duck duck) throws IOException {
        try (ArrowReader rows = source.read(duck)) {
            write(rows, place, duck);
        }
    }

    void commit(Staging.StandardOutput standardOutput) {
        transactions.check();
        staging.commit(standardOutput, transactions::commit);
    }

    @Override
    public void close() {
        staging.close();
        transactions.close();
    }
}

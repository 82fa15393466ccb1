package dev.pystep.pipeline;

import dev.pystep.PystepException;
import dev.pystep.io.Place;
import dev.pystep.io.RowStream;
import dev.pystep.io.Rows;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.formats.Formats;
import dev.pystep.io.jdbc.Database;
import dev.pystep.io.jdbc.Transactions;
import dev.pystep.io.storage.Staging;
import java.io.IOException;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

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

    /** See {@link Formats#write}. */
    void write(
            RowStream stream,
            Rows rows,
            Supplier<Set<String>> unchanged,
            Place place,
            @Nullable Source like,
            Scratch scratch)
            throws IOException {
        if (place.location() instanceof Database database) {
            ArrowReader reader = stream.asReader(scratch);
            try {
                transactions.write(reader, database, place);
            } finally {
                // The stream is the caller's to close.
                reader.close(false);
            }
        } else {
            Formats.write(stream, rows, unchanged, place, like, staging.stage(place), scratch);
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

package dev.pystep.io.json;

import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Names;
import dev.pystep.io.OrderedTasks;
import dev.pystep.io.Place;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.json.SplitCheck.Framing;
import dev.pystep.io.storage.InputFile;
import dev.pystep.io.text.MalformedLines;
import dev.pystep.io.text.TextFile;
import dev.pystep.spi.types.Fields;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The first pass over JSON Lines or arrays of records, which checks every record and decides each field's type.
 *
 * <p>Splits are checked on all cores, each from a guess at where its first record starts. A split whose guess is not where the split
 * before it ends is checked again. So the outcome is that of reading the file in order.
 */
public final class JsonCheck {
    /** The first split tells whether the records are in an array, so it is short, and is checked alone. */
    private static final int FIRST_SPLIT_BYTES = 64 << 10;

    private final Place place;
    private final MalformedLines malformed;
    private final Scratch scratch;
    private final JsonShape shape = new JsonShape();
    private final List<JsonSource.Stretch> stretches = new ArrayList<>();
    private boolean isCompact = true;

    /** Where the accepted splits of the current file end, with the number of lines before that and the framing there. */
    private long position;

    private long lines;
    private Framing framing = Framing.SEQUENCE;

    private JsonCheck(Place place, MalformedLines malformed, Scratch scratch) {
        this.place = place;
        this.malformed = malformed;
        this.scratch = scratch;
    }

    /** The records of all the files. A field that `types` names and that no record has is left out. */
    public static Source open(Place place, List<InputFile> files, MalformedLines malformed, Scratch scratch) {
        JsonCheck check = new JsonCheck(place, malformed, scratch);
        for (InputFile file : files) {
            try {
                check.add(TextFile.of(file, scratch));
            } catch (IOException e) {
                throw IoErrors.unreadable(file.label(), e);
            }
        }
        return check.source();
    }

    private record Guess(long end, @Nullable SplitCheck check) {}

    private void add(TextFile file) throws IOException {
        position = file.start();
        lines = 0;
        framing = malformed.goesOn() && !isArray(file) ? Framing.LINES : Framing.SEQUENCE;
        int size = TextFile.splitBytes();
        accept(file, new Guess(position + Math.min(size, FIRST_SPLIT_BYTES), null));
        try (OrderedTasks<Guess> tasks = new OrderedTasks<>(guess -> accept(file, guess))) {
            for (long from = position; from < file.size(); from = Math.max(from + size, position)) {
                scratch.requireGoingOn();
                long start = from;
                Framing likely = framing;
                tasks.submit(
                        size,
                        () -> new Guess(
                                start + size, SplitCheck.guess(file, place.options(), likely, start, start + size)));
            }
            tasks.finish();
        }
    }

    private boolean isArray(TextFile file) throws IOException {
        try (InputStream text = new BufferedInputStream(file.open(file.start()))) {
            int first;
            do {
                first = text.read();
            } while (Character.isWhitespace(first));
            return first == '[' && place.format() == Format.JSON;
        }
    }

    private void accept(TextFile file, Guess guess) throws IOException {
        if (position >= guess.end) {
            // The record before has reached over the whole split.
            return;
        }
        SplitCheck split = guess.check;
        if (split == null || split.start != position || split.framingBefore != framing) {
            split = SplitCheck.of(file, place.options(), framing, position, guess.end);
        }
        shape.merge(split.shape, lines);
        long lastLine = shape.hasTooManyKeys() ? shape.member(Fields.MAX_FIELDS).linesBefore + 1 : Long.MAX_VALUE;
        for (SplitCheck.Malformed each : split.malformed) {
            if (lines + each.linesBefore() < lastLine) {
                malformed.add(file.label(), lines + each.linesBefore() + 1, each.problem(), each::text);
            }
        }
        if (shape.hasTooManyKeys()) {
            throw new IOException(
                    "on line " + lastLine + ", there are more than " + Fields.MAX_FIELDS + " different keys");
        }
        SplitCheck.Failure failure = split.failure;
        if (failure != null) {
            throw new IOException(failure.before() + (lines + failure.linesBefore() + 1) + failure.after());
        }
        if (split.rows > 0) {
            int[] left = split.malformed.stream()
                    .flatMapToInt(each -> IntStream.of(each.from(), each.to()))
                    .toArray();
            stretches.add(new JsonSource.Stretch(
                    file, position, (int) (split.end - position), (int) split.rows, left, split.isLinePerRecord));
        }
        isCompact &= split.isCompact;
        position = split.end;
        lines += split.lines;
        framing = split.framingAfter;
    }

    private Source source() {
        if (stretches.isEmpty()) {
            return Sources.empty(place.label(), new Schema(List.of()));
        }
        if (shape.members.isEmpty()) {
            throw IoErrors.unreadable(place.label(), "its records have no fields", null);
        }
        Names.conflict(shape.names()).ifPresent(why -> {
            throw IoErrors.unreadable(place.label(), why, null);
        });
        return new JsonSource(place.label(), shape.asStruct("record"), stretches, isCompact);
    }
}

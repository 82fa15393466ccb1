package dev.pystep.pipeline.files;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Delimited text and sheets. One pass checks every line and decides each column's type; {@link CsvBatches} makes the next. */
final class CsvInput {
    /** Past this size two threads share the typing of a file. */
    private static final long BYTES_FOR_ONE = 1 << 20;

    private final Place place;
    private final FormatOptions options;
    private final MalformedLines malformed;
    private final NullTexts nulls;
    private final List<CsvBatches.Part> parts = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private List<String> header = List.of();
    private ColumnShape[] shapes = {};
    private @Nullable CellType[] declared = {};
    private long rows;
    private long skippedAbove;
    private long skippedBlank;
    private boolean allQuoted = true;

    private CsvInput(Place place, MalformedLines malformed) {
        this.place = place;
        this.malformed = malformed;
        options = place.options();
        nulls = new NullTexts(options.nulls());
    }

    static Source open(Place place, List<InputFile> files, MalformedLines malformed, Duck duck) {
        CsvInput input = new CsvInput(place, malformed);
        for (InputFile file : files) {
            try {
                input.scan(
                        place.format() == Format.XLSX
                                ? SheetInput.asText(file, duck.newFile(), input.notes)
                                : CsvRows.Plan.of(file, 0));
            } catch (IOException e) {
                throw file.unreadable(e);
            }
        }
        return input.source();
    }

    private void scan(CsvRows.Plan plan) throws IOException {
        try (CsvRows file = new CsvRows(plan)) {
            if (file.header.isEmpty()) {
                return;
            }
            if (header.isEmpty()) {
                start(file.header, plan.head().delimiter() == ';' ? ',' : '.');
            } else if (!header.equals(file.header)) {
                throw new IOException("its fields " + file.header + " are not those of "
                        + parts.get(0).plan().file().label() + ", " + header);
            }
            // Without an error output a bad line ends the run, so a second reader need not know of any.
            int own = place.errorOutput() == null && Files.size(plan.file().path()) > BYTES_FOR_ONE
                    ? shapes.length / 3
                    : shapes.length;
            FutureTask<Void> rest = new FutureTask<>(() -> {
                addColumns(plan, own);
                return null;
            });
            if (own < shapes.length) {
                new Thread(rest, "pystep-typing").start();
            }
            try {
                checkRows(file, plan, own);
                if (own < shapes.length) {
                    rest.get();
                }
            } catch (ExecutionException e) {
                throw Failures.rethrown(Objects.requireNonNull(e.getCause()));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
            } finally {
                rest.cancel(true);
            }
        }
    }

    /** Types the columns from this one on. */
    private void addColumns(CsvRows.Plan plan, int first) throws IOException {
        try (CsvRows file = new CsvRows(plan)) {
            while (!Thread.currentThread().isInterrupted()
                    && file.next()
                    && (file.isBlank() || file.records.count() == shapes.length)) {
                addCells(file, first, shapes.length);
            }
        }
    }

    /** Checks every line, and types so many of the first columns. */
    private void checkRows(CsvRows file, CsvRows.Plan plan, int columns) throws IOException {
        BitSet left = new BitSet();
        for (long at = 0; file.next(); at++) {
            String problem = file.isBlank() ? null : problem(file);
            if (problem == null) {
                rows++;
                addCells(file, 0, columns);
                for (int i = 0; allQuoted && !file.isBlank() && i < shapes.length; i++) {
                    allQuoted = file.records.isQuoted(i);
                }
            } else {
                malformed.add(
                        plan.file().label(),
                        file.records.line(),
                        problem,
                        () -> file.texts.escaped(file.records.written()));
                left.set(Math.toIntExact(at));
            }
        }
        parts.add(new CsvBatches.Part(plan, left));
        skippedAbove += file.headerLine - 1;
        skippedBlank += file.skippedBlank;
        malformed.addSkipped(file.headerLine - 1 + file.skippedBlank);
    }

    private void start(List<String> first, char usualMark) {
        header = first;
        shapes = new ColumnShape[header.size()];
        declared = new CellType[header.size()];
        for (int i = 0; i < shapes.length; i++) {
            shapes[i] = new ColumnShape(usualMark, options, place.format() == Format.XLSX);
            declared[i] = options.declared(name(i), usualMark);
        }
        options.requireKnown(
                place.label(),
                IntStream.range(0, shapes.length).mapToObj(this::name).toList());
    }

    private String name(int column) {
        return header.get(column).isEmpty() ? "column" + (column + 1) : header.get(column);
    }

    private @Nullable String problem(CsvRows file) {
        CsvRecords record = file.records;
        if (!record.isAscii() && !file.texts.isValid(record.written())) {
            return Texts.NOT_VALID;
        }
        if (record.problem() != null) {
            return record.problem();
        }
        if (record.count() != shapes.length) {
            return "has " + record.count() + (record.count() == 1 ? " cell" : " cells") + " where line "
                    + file.headerLine + " has " + shapes.length
                    + ". Mend it, or set `delimiter`, `skip` or `error_output`";
        }
        for (int i = 0; !options.types().isEmpty() && i < declared.length; i++) {
            CellType type = declared[i];
            String misfit =
                    type == null || type.takesAnyText() || nulls.has(record, i) ? null : type.misfit(record.text(i));
            if (misfit != null) {
                return "has a cell of '" + name(i) + "' that `types` does not allow: " + misfit;
            }
        }
        return null;
    }

    private void addCells(CsvRows file, int first, int end) {
        CsvRecords record = file.records;
        for (int i = first; !file.isBlank() && i < end; i++) {
            if (!nulls.has(record, i)) {
                shapes[i].add(record.bytes(i), record.from(i), record.to(i), record.isQuoted(i));
            }
        }
    }

    private Source source() {
        Map<Integer, CellType> columns = new LinkedHashMap<>();
        List<String> unnamed = new ArrayList<>();
        for (int i = 0; i < shapes.length; i++) {
            String name = name(i);
            CellType type = declared[i];
            if (type == null) {
                shapes[i].doubt().ifPresent(why -> notes.add("field '" + name + "' stays text, since " + why));
                type = shapes[i].type(name, allQuoted && shapes.length > 1);
            }
            if (options.header() && header.get(i).isEmpty() && !shapes[i].isEmpty()) {
                unnamed.add(name);
            }
            // Spreadsheets save the empty columns beside a table too.
            if (!options.header() || !header.get(i).isEmpty() || !shapes[i].isEmpty()) {
                columns.put(i, type);
            }
        }
        List<Field> fields = columns.values().stream().map(CellType::field).toList();
        Names.conflict(fields.stream().map(Field::getName).toList()).ifPresent(why -> {
            throw Source.unreadable(place.label(), why, null);
        });
        if (options.dateFormat() != null
                && rows > 0
                && Arrays.stream(shapes).noneMatch(ColumnShape::matchesDateFormat)) {
            notes.add("no field has only values that match `date_format`");
        }
        if (!unnamed.isEmpty()) {
            notes.add("the header has no name for " + unnamed.get(0) + (unnamed.size() > 1 ? " and others" : "")
                    + ": if the real one is below it, set `skip`");
        }
        if (skippedAbove > 0) {
            notes.add("skipped " + skippedAbove + (skippedAbove == 1 ? " line" : " lines") + " at the top"
                    + (options.skip() == null ? "; `skip: 0` keeps a header that was taken for a title" : ""));
        }
        if (skippedBlank > 0) {
            notes.add("skipped " + skippedBlank + " blank " + (skippedBlank == 1 ? "line" : "lines"));
        }
        return Source.of(
                place.label(), fields, rows, notes, allocator -> new CsvBatches(parts, columns, nulls, allocator));
    }
}

package dev.pystep.io.csv;

import dev.pystep.io.DateFormat;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Names;
import dev.pystep.io.Place;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.ColumnShape;
import dev.pystep.io.text.TextFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns that a header names, with what `types` declares of them. */
final class CsvColumns {
    /**
     * A column whose type is settled.
     *
     * @param cell its place in a record
     * @param isStandard whether every value is spelt as pystep would read it without any option
     */
    record Column(int cell, CellType type, boolean isStandard) {}

    private final Place place;
    private final FormatOptions options;
    private final List<String> header;
    private final char usualMark;
    private final @Nullable CellType[] declared;

    CsvColumns(Place place, CsvFile first) {
        this.place = place;
        options = place.options();
        header = first.header();
        usualMark = first.head().delimiter() == ';' ? ',' : '.';
        declared = new CellType[header.size()];
        Arrays.setAll(declared, i -> CellType.declared(options, name(i), usualMark));
        options.requireKnown(
                place.label(),
                IntStream.range(0, header.size()).mapToObj(this::name).toList());
    }

    String name(int cell) {
        return header.get(cell).isEmpty() ? "column" + (cell + 1) : header.get(cell);
    }

    boolean anyDeclared() {
        return !options.types().isEmpty();
    }

    @Nullable
    CellType declared(int cell) {
        return declared[cell];
    }

    /** Of columns that have had no cell yet. */
    ColumnShape[] emptyShapes() {
        return Stream.generate(() -> new ColumnShape(usualMark, options, place.format() == Format.XLSX))
                .limit(header.size())
                .toArray(ColumnShape[]::new);
    }

    /** Gives each column its type, once all cells have been seen, and adds to the notes what a user should know of that. */
    List<Column> settle(ColumnShape[] shapes, boolean allQuoted, long rows, List<String> notes) {
        List<Column> columns = new ArrayList<>();
        List<String> unnamed = new ArrayList<>();
        for (int i = 0; i < shapes.length; i++) {
            String name = name(i);
            CellType type = declared[i];
            if (type == null) {
                shapes[i].doubt().ifPresent(why -> notes.add("field '" + name + "' stays text, since " + why));
                type = shapes[i].type(name, allQuoted && shapes.length > 1);
            }
            boolean lacksName = options.header() && header.get(i).isEmpty();
            if (lacksName && !shapes[i].isEmpty()) {
                unnamed.add(name);
            }
            // Spreadsheets save the empty columns beside a table too.
            if (!lacksName || !shapes[i].isEmpty()) {
                columns.add(new Column(i, type, shapes[i].isStandard(type)));
            }
        }
        Names.conflict(columns.stream().map(column -> name(column.cell)).toList())
                .ifPresent(why -> {
                    throw IoErrors.unreadable(place.label(), why, null);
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
        return columns;
    }

    /** How the file was saved, as far as its cells show. */
    CsvDialect dialect(CsvFile first, ColumnShape[] shapes) {
        char mark = Arrays.stream(shapes)
                .flatMap(shape -> shape.decimalMark().stream())
                .findFirst()
                .orElse(Objects.requireNonNullElse(options.decimalSeparator(), usualMark));
        DateFormat dates = Arrays.stream(shapes)
                .flatMap(shape -> shape.dateFormat().stream())
                .findFirst()
                .orElse(options.dateFormat());
        TextFile text = first.text();
        return new CsvDialect(
                first.head().delimiter(),
                first.head().spaced(),
                mark,
                dates,
                text.savedAs(),
                text.hasBom(),
                first.lineEnding());
    }
}

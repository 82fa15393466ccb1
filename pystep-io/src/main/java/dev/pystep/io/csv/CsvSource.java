package dev.pystep.io.csv;

import dev.pystep.io.Place;
import dev.pystep.io.Source;
import dev.pystep.io.Split;
import dev.pystep.io.text.RecordLineage;
import java.util.BitSet;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Delimited text or sheets that {@link CsvCheck} has checked. A row's lineage is its file and its record as it was written. */
public final class CsvSource implements Source {
    /** Whole records of one file. {@code malformed} has the places among its rows of those that are left out. */
    record Stretch(CsvFile file, long start, long end, long rows, BitSet malformed) {}

    private final Place place;
    private final List<CsvFile> files;
    private final List<CsvColumns.Column> columns;
    private final CsvDialect dialect;
    private final List<Stretch> stretches;
    private final List<String> notes;
    private final Schema schema;

    CsvSource(
            Place place,
            List<CsvFile> files,
            List<CsvColumns.Column> columns,
            CsvDialect dialect,
            List<Stretch> stretches,
            List<String> notes) {
        this.place = place;
        this.files = files;
        this.columns = columns;
        this.dialect = dialect;
        this.stretches = stretches;
        this.notes = notes;
        schema =
                new Schema(columns.stream().map(column -> column.type().field()).toList());
    }

    @Override
    public String label() {
        return place.label();
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public long rows() {
        return stretches.stream().mapToLong(Stretch::rows).sum();
    }

    @Override
    public List<Split> splits() {
        return stretches.stream()
                .<Split>map(stretch -> (projection, allocator) -> new CsvBatches(
                        stretch,
                        projection.fields().stream().map(columns::get).toList(),
                        projection.schemaOf(this),
                        allocator))
                .toList();
    }

    /** A sheet's cells have no text of their own. */
    @Override
    public List<Field> lineage() {
        return place.format().isDelimited() ? RecordLineage.FIELDS : List.of();
    }

    @Override
    public List<String> notes() {
        return notes;
    }

    List<CsvFile> files() {
        return files;
    }

    List<CsvColumns.Column> columns() {
        return columns;
    }

    CsvDialect dialect() {
        return dialect;
    }
}

package dev.pystep.io.json;

import dev.pystep.io.Source;
import dev.pystep.io.Split;
import dev.pystep.io.text.RecordLineage;
import dev.pystep.io.text.TextFile;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** JSON that {@link JsonCheck} has checked. A row's lineage is this source and its record as it was written, with
 * what stands between that and the next one. */
public final class JsonSource implements Source {
    /** Whole records of one file. {@code malformed} has the start and the end, within it, of each line that is left out. */
    @SuppressWarnings("ArrayRecordComponent")
    record Stretch(TextFile file, long start, int length, int rows, int[] malformed, boolean isLinePerRecord) {}

    private final int id = RecordLineage.newId();
    private final String label;
    private final JsonField records;
    private final List<Stretch> stretches;
    private final Schema schema;
    private final boolean isCompact;

    JsonSource(String label, JsonField records, List<Stretch> stretches, boolean isCompact) {
        this.isCompact = isCompact;
        this.label = label;
        this.records = records;
        this.stretches = stretches;
        schema = new Schema(records.field().getChildren());
    }

    @Override
    public String label() {
        return label;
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
                .<Split>map(stretch -> (projection, allocator) -> new JsonBatches(this, stretch, projection, allocator))
                .toList();
    }

    @Override
    public List<Field> lineage() {
        return RecordLineage.FIELDS;
    }

    /** Whether no record has white space outside its strings. */
    boolean isCompact() {
        return isCompact;
    }

    int id() {
        return id;
    }

    JsonField records() {
        return records;
    }
}

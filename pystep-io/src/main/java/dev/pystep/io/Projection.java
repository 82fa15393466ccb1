package dev.pystep.io;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * What to read of a source. With no field at all, batches still have their row counts.
 *
 * @param fields the positions of the fields to decode, in ascending order
 * @param withLineage whether to add the source's {@linkplain Source#lineage lineage fields}
 */
public record Projection(List<Integer> fields, boolean withLineage) {
    public static Projection all(Source source) {
        return new Projection(
                IntStream.range(0, source.schema().getFields().size()).boxed().toList(), false);
    }

    /** The fields of the batches that a split gives. */
    public Schema schemaOf(Source source) {
        List<Field> all = source.schema().getFields();
        Stream<Field> lineage = withLineage ? source.lineage().stream() : Stream.empty();
        return new Schema(Stream.concat(fields.stream().map(all::get), lineage).toList());
    }
}

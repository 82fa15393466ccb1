package dev.pystep.io.parquet;

import dev.pystep.FieldTypes;
import dev.pystep.io.Rows;
import dev.pystep.io.Source;
import dev.pystep.io.metadata.KeptMetadata;
import dev.pystep.spi.types.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Decides how each field of an output is stored and described, and so what the output keeps of its origins' schema. */
final class OutputSchema {
    private final Rows rows;

    /** The only origin, if it is Parquet. */
    private final @Nullable ParquetSource parquet;

    /** The fields and the metadata on which all origins agree. */
    private final Schema origin;

    private final Map<String, Integer> originPositions = new HashMap<>();
    private final List<OutputField> fields = new ArrayList<>();

    OutputSchema(Rows rows) throws IOException {
        this.rows = rows;
        parquet = rows.origins().size() == 1 && rows.origins().get(0) instanceof ParquetSource only ? only : null;
        origin = commonSchema(rows.origins());
        for (Field field : origin.getFields()) {
            originPositions.put(field.getName(), originPositions.size());
        }
        if (rows.schema().getFields().isEmpty()) {
            throw new ParquetException("there are no fields. Declare some with `returns`");
        }
        FieldNames.check(rows.schema().getFields());
        for (Field field : rows.schema().getFields()) {
            Integer position = rows.untouched().contains(field.getName()) ? originPositions.get(field.getName()) : null;
            if (position != null
                    && rows.hasLineage()
                    && parquet != null
                    && parquet.fields().storage(position) != null) {
                fields.add(kept(position).takenFrom(position));
            } else {
                fields.add(position != null && hasType(position, field) ? kept(position) : built(bare(plain(field))));
            }
        }
    }

    private static Schema commonSchema(List<Source> origins) {
        if (origins.size() <= 1) {
            return origins.isEmpty() ? new Schema(List.of()) : origins.get(0).schema();
        }
        List<Field> common = new ArrayList<>(origins.get(0).schema().getFields());
        List<Map<String, String>> metadata = new ArrayList<>();
        for (Source source : origins) {
            common.retainAll(new HashSet<>(source.schema().getFields()));
            metadata.add(source.schema().getCustomMetadata());
        }
        return new Schema(common, KeptMetadata.common(metadata));
    }

    /** The fields while rows are being written, when only the untouched ones are known to stay as they were. */
    List<OutputField> fields() {
        return fields;
    }

    private boolean hasType(int position, Field field) {
        return FieldTypes.nameOf(origin.getFields().get(position)).equals(FieldTypes.nameOf(field));
    }

    private OutputField kept(int position) throws IOException {
        ParquetField storage = parquet == null ? null : parquet.fields().storage(position);
        if (parquet == null || storage == null) {
            return built(plain(origin.getFields().get(position)));
        }
        Field described = parquet.fields().described(position);
        boolean isCategorical =
                described.getDictionary() != null && storage.root().isLeaf();
        return new OutputField(storage, described, -1, isCategorical ? parquet.firstDictionary(position) : null);
    }

    private static OutputField built(Field field) throws ParquetException {
        return new OutputField(SchemaBuilder.build(field), field, -1, null);
    }

    /** The field without the encodings that Parquet has no form for, which do not change its values. */
    private static Field plain(Field field) {
        List<Field> children =
                field.getChildren().stream().map(OutputSchema::plain).toList();
        if (field.getType() instanceof ArrowType.RunEndEncoded) {
            return new Field(
                    field.getName(),
                    children.get(1).getFieldType(),
                    children.get(1).getChildren());
        }
        boolean isView =
                field.getType() instanceof ArrowType.ListView || field.getType() instanceof ArrowType.LargeListView;
        return ArrowTypes.with(
                field, isView ? ArrowType.List.INSTANCE : field.getType(), field.getMetadata(), children);
    }

    /** The field with only its type. Whatever else it carries was said of an input's values, which a step may have changed. */
    private static Field bare(Field field) {
        return Fields.nullableThroughout(ArrowFooter.withOnlyItsType(field));
    }

    /** The fields once it is known which were left unchanged. Some may have to be stored in another way than they were written. */
    List<OutputField> finalFields(Set<String> unchanged) throws IOException {
        List<OutputField> result = new ArrayList<>(fields);
        for (int i = 0; i < fields.size(); i++) {
            Field field = rows.schema().getFields().get(i);
            Integer position = originPositions.get(field.getName());
            if (position != null
                    && unchanged.contains(field.getName())
                    && !rows.untouched().contains(field.getName())
                    && hasType(position, field)) {
                OutputField exact = kept(position);
                // It is not worth encoding a field again if readers see the same type either way, as they do with a
                // decimal's bytes.
                OutputField similar = new OutputField(
                        SchemaBuilder.build(plain(origin.getFields().get(position))),
                        exact.described(),
                        -1,
                        exact.categories());
                boolean isFloat16 = exact.storage().elements().stream()
                        .anyMatch(element -> ArrowTypes.logicalType(element).isSetFLOAT16());
                result.set(i, !isFloat16 && !isWrittenAs(i, exact) && isWrittenAs(i, similar) ? similar : exact);
            }
        }
        return result;
    }

    /** Whether the pages that were written for the field at this position are also valid for the other field. */
    boolean isWrittenAs(int position, OutputField other) {
        List<SchemaElement> written = fields.get(position).storage().elements();
        List<SchemaElement> wanted = other.storage().elements();
        boolean same = written.size() == wanted.size() && fields.get(position).categories() == other.categories();
        for (int i = 0; same && i < written.size(); i++) {
            SchemaElement a = written.get(i);
            SchemaElement b = wanted.get(i);
            same = a.getName().equals(b.getName())
                    && a.getRepetition_type() == b.getRepetition_type()
                    && a.getType() == b.getType()
                    && (a.getType() != Type.FIXED_LEN_BYTE_ARRAY || a.getType_length() == b.getType_length());
        }
        return same;
    }

    /** The footer's key-value metadata. */
    Map<String, String> metadata(List<OutputField> finalFields, Set<String> unchanged, boolean sameRows)
            throws IOException {
        List<Field> described = new ArrayList<>();
        Set<String> kept = new HashSet<>();
        boolean needsArrowSchema = false;
        for (int i = 0; i < finalFields.size(); i++) {
            OutputField field = finalFields.get(i);
            String name = field.storage().name();
            Integer position = originPositions.get(name);
            if (field.isFromOrigin()
                    || (position != null
                            && unchanged.contains(name)
                            && hasType(position, rows.schema().getFields().get(i)))) {
                kept.add(name);
            }
            described.add(field.described());
            needsArrowSchema |=
                    saysMore(field.described(), field.storage().root().field());
        }
        Map<String, String> metadata = new LinkedHashMap<>(KeptMetadata.of(origin, described, kept, sameRows));
        if (needsArrowSchema) {
            metadata.put(ArrowFooter.KEY, ArrowFooter.encode(new Schema(described, metadata)));
        }
        return metadata;
    }

    /** Whether the Arrow field says something that a reader cannot tell from the Parquet schema. */
    private static boolean saysMore(Field described, Field stored) {
        boolean more = described.getDictionary() != null
                || !described.getType().equals(stored.getType())
                || !described.getMetadata().equals(stored.getMetadata())
                || described.getChildren().size() != stored.getChildren().size();
        for (int i = 0; !more && i < stored.getChildren().size(); i++) {
            more = saysMore(described.getChildren().get(i), stored.getChildren().get(i));
        }
        return more;
    }
}

package dev.pystep.io.csv;

import dev.pystep.FieldTypes;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import dev.pystep.io.Rows;
import dev.pystep.io.Source;
import dev.pystep.io.csv.RecordCopier.Keep;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.TextSink;
import dev.pystep.io.text.ValueWriter;
import dev.pystep.spi.types.Kind;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Writes CSV or TSV. A cell that came from such a file keeps its text, unless its spelling is not the output's. */
public final class CsvSink extends TextSink {
    private final Place place;
    private final @Nullable CsvSource like;
    private final CsvDialect dialect;
    private final Map<CsvSource, List<CsvColumns.@Nullable Column>> columns = new ConcurrentHashMap<>();
    private final Map<Integer, Map.Entry<CsvSource, CsvFile>> filesById = new HashMap<>();

    /** @param like the input that the output's `like` names */
    public CsvSink(Rows rows, Place place, Path file, @Nullable CsvSource like) throws IOException {
        super(rows, file, place.gzip(), CsvDialect.of(place, like).charset());
        this.place = place;
        this.like = like;
        dialect = CsvDialect.of(place, like);
        for (Source origin : rows.origins()) {
            if (origin instanceof CsvSource source) {
                source.files().forEach(each -> filesById.put(each.id(), Map.entry(source, each)));
            }
        }
    }

    /** The fields that this output can take from the source's records, so that nobody need decode them. */
    public static Set<String> copyable(CsvSource source, Place place, @Nullable CsvSource like) {
        CsvDialect dialect = CsvDialect.of(place, like);
        return source.columns().stream()
                .filter(column -> keep(source, column, place, like, dialect) != Keep.VALUE)
                .map(column -> column.type().field().getName())
                .collect(Collectors.toSet());
    }

    Keep keep(CsvSource source, CsvColumns.Column column) {
        return keep(source, column, place, like, dialect);
    }

    private static Keep keep(
            CsvSource source, CsvColumns.Column column, Place place, @Nullable CsvSource like, CsvDialect dialect) {
        FormatOptions options = place.options();
        boolean isLike = source == like;
        return switch (column.type().kind()) {
            case SIGNED, UNSIGNED, FLOAT, DECIMAL -> {
                boolean hasOutputsMark =
                        dialect.decimalMark() == '.' || column.type().kind() == Kind.SIGNED;
                if (isLike && options.decimalSeparator() == null) {
                    yield Keep.TEXT;
                }
                yield column.isStandard() && hasOutputsMark ? standardOrValue(column, source) : Keep.DIGITS;
            }
            case DATE, TIME, TIMESTAMP, INSTANT -> {
                if (isLike && options.dateFormat() == null) {
                    yield Keep.TEXT;
                }
                yield dialect.dateFormat() == null ? standardOrValue(column, source) : Keep.VALUE;
            }
            default -> isLike ? Keep.TEXT : standardOrValue(column, source);
        };
    }

    private static Keep standardOrValue(CsvColumns.Column column, CsvSource source) {
        boolean hasNullTexts = !source.files().get(0).options().nulls().isEmpty();
        return !column.isStandard() ? Keep.VALUE : hasNullTexts ? Keep.TEXT_OR_NULL : Keep.TEXT;
    }

    CsvDialect dialect() {
        return dialect;
    }

    boolean isUntouched(int field) {
        return rows.untouched().contains(rows.schema().getFields().get(field).getName());
    }

    /** For each of the output's fields, the source's column whose cells it may keep; else null. */
    List<CsvColumns.@Nullable Column> columnsIn(CsvSource source) {
        return columns.computeIfAbsent(source, unused -> {
            Map<String, CsvColumns.Column> byName = new HashMap<>();
            source.columns().forEach(column -> byName.put(column.type().field().getName(), column));
            return rows.schema().getFields().stream()
                    .map(field -> Optional.ofNullable(byName.get(field.getName()))
                            .filter(column ->
                                    FieldTypes.nameOf(column.type().field()).equals(FieldTypes.nameOf(field)))
                            .filter(column -> keep(source, column) != Keep.VALUE)
                            .orElse(null))
                    .toList();
        });
    }

    @Override
    protected void encodeStart(ByteBuilder out) {
        List<Field> fields = rows.schema().getFields();
        out.put(dialect.hasBom() ? "\uFEFF" : "");
        CellWriter cells = new CellWriter(dialect, out);
        for (int field = 0; field < fields.size(); field++) {
            byte[] name = fields.get(field).getName().getBytes(StandardCharsets.UTF_8);
            cells.putText(name, 0, name.length);
            if (field + 1 < fields.size()) {
                cells.endCell();
            } else {
                cells.endRow();
            }
        }
    }

    @Override
    protected void encode(VectorSchemaRoot batch, long firstRow, ByteBuilder out) {
        int fields = rows.schema().getFields().size();
        ValueWriter[] values =
                batch.getFieldVectors().stream().map(ValueWriter::new).toArray(ValueWriter[]::new);
        CellWriter cells = new CellWriter(dialect, out);
        CellWriter.Column[] columns = Arrays.stream(values, 0, fields)
                .map(each -> cells.new Column(each))
                .toArray(CellWriter.Column[]::new);
        ValueWriter records = rows.hasLineage() ? values[fields + 1] : null;
        Map<Long, RecordCopier> copiers = new HashMap<>();
        RecordCopier copier = null;
        long file = -1;
        for (int row = 0; row < batch.getRowCount(); row++) {
            if (records == null || records.isNull(row)) {
                putValues(columns, row, firstRow, cells);
            } else {
                if (copier == null || values[fields].integer(row) != file) {
                    file = values[fields].integer(row);
                    copier = copiers.computeIfAbsent(file, id -> {
                        Map.Entry<CsvSource, CsvFile> origin = Objects.requireNonNull(filesById.get(id.intValue()));
                        return new RecordCopier(
                                this, origin.getKey(), origin.getValue(), columns, batch.getRowCount(), cells);
                    });
                }
                try {
                    copier.put(row, records.bytes(), records.offset(row), records.offset(row + 1));
                } catch (IllegalArgumentException e) {
                    throw unwritable(copier.field, firstRow + row, e);
                }
            }
            cells.endRow();
        }
    }

    private void putValues(CellWriter.Column[] columns, int row, long firstRow, CellWriter cells) {
        for (int field = 0; field < columns.length; field++) {
            if (field > 0) {
                cells.endCell();
            }
            try {
                columns[field].put(row);
            } catch (IllegalArgumentException e) {
                throw unwritable(field, firstRow + row, e);
            }
        }
    }
}

package dev.pystep.hop;

import dev.pystep.spi.HeldRows;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.IValueMeta;
import org.apache.hop.core.row.RowDataUtil;
import org.jspecify.annotations.Nullable;

/** Hands results and failed rows on to Hop. {@code sources} has the source row of each, or is empty if the step read every field. */
final class Outlet {
    private final PythonTransform transform;
    private final IRowMeta input;
    private final IRowMeta plain;
    private final IRowMeta output;

    Outlet(PythonTransform transform, IRowMeta input, IRowMeta output) {
        this.transform = transform;
        this.input = input;
        plain = input.clone();
        plain.getValueMetaList().forEach(field -> field.setStorageType(IValueMeta.STORAGE_TYPE_NORMAL));
        this.output = output;
    }

    void results(VectorSchemaRoot batch, List<Object[]> sources) throws HopException {
        IValueMeta[] fields = output.getValueMetaList().toArray(IValueMeta[]::new);
        Map<String, FieldVector> converted = new HashMap<>();
        HeldRows.convertedVectors(batch).forEach(vector -> converted.put(vector.getName(), vector));
        FieldVector[] vectors =
                Stream.of(fields).map(field -> converted.get(field.getName())).toArray(FieldVector[]::new);
        int[] places = Stream.of(fields)
                .mapToInt(field -> input.indexOfValue(field.getName()))
                .toArray();
        IValueMeta[] given = input.getValueMetaList().toArray(IValueMeta[]::new);
        for (int row = 0; row < batch.getRowCount(); row++) {
            Object[] source = sources.isEmpty() ? new Object[0] : sources.get(row);
            @Nullable Object[] made = RowDataUtil.allocateRowData(fields.length);
            for (int at = 0; at < fields.length; at++) {
                FieldVector vector = vectors[at];
                made[at] = vector != null
                        ? HopTypes.get(vector, row, fields[at])
                        : places[at] < source.length ? HopRows.plain(given[places[at]], source[places[at]]) : null;
            }
            transform.putRow(output, made);
        }
    }

    void failed(VectorSchemaRoot batch, List<Object[]> sources) throws HopException {
        List<FieldVector> vectors = batch.getFieldVectors();
        List<FieldVector> fields = vectors.subList(0, vectors.indexOf(batch.getVector("error_row")));
        for (int row = 0; row < batch.getRowCount(); row++) {
            String type = String.valueOf(batch.getVector("error_type").getObject(row));
            Object line = batch.getVector("error_line").getObject(row);
            String message = (line == null ? "" : "Script line " + line + ": ") + type + ": "
                    + batch.getVector("error_message").getObject(row);
            if (sources.isEmpty()) {
                transform.putError(plain, convert(fields, row), 1, message, null, type);
            } else {
                transform.putError(input, sources.get(row), 1, message, null, type);
            }
        }
    }

    /** The error fields of an earlier failure are not among the vectors, and stay null. */
    private @Nullable Object[] convert(List<FieldVector> vectors, int row) throws HopException {
        @Nullable Object[] values = RowDataUtil.allocateRowData(plain.size());
        for (FieldVector vector : vectors) {
            int at = List.of(plain.getFieldNames()).indexOf(vector.getName());
            values[at] = HopTypes.get(vector, row, plain.getValueMeta(at));
        }
        return values;
    }
}

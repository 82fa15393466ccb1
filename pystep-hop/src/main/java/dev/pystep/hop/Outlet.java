package dev.pystep.hop;

import java.util.ArrayDeque;
import java.util.Deque;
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

/**
 * Hands results and failed rows on to Hop. Where the step gives a row for each, the fields that it does not touch never become
 * Arrow: they wait here, in the rows that came in.
 */
final class Outlet {
    private final PythonTransform transform;
    private final IRowMeta input;
    private final IRowMeta plain;
    private final IRowMeta output;
    private final boolean carries;
    private final Deque<Object[]> waiting = new ArrayDeque<>();

    /** By their numbers, the type and message of those that have failed. */
    private final Map<Long, String[]> failures = new HashMap<>();

    private long answered;

    Outlet(PythonTransform transform, IRowMeta input, IRowMeta output, boolean carries) {
        this.transform = transform;
        this.input = input;
        plain = input.clone();
        plain.getValueMetaList().forEach(field -> field.setStorageType(IValueMeta.STORAGE_TYPE_NORMAL));
        this.output = output;
        this.carries = carries;
    }

    void expect(List<Object[]> rows) {
        if (carries) {
            waiting.addAll(rows);
        }
    }

    void results(VectorSchemaRoot batch) throws HopException {
        IValueMeta[] fields = output.getValueMetaList().toArray(IValueMeta[]::new);
        FieldVector[] vectors =
                Stream.of(fields).map(field -> batch.getVector(field.getName())).toArray(FieldVector[]::new);
        int[] places = Stream.of(fields)
                .mapToInt(field -> input.indexOfValue(field.getName()))
                .toArray();
        IValueMeta[] given = input.getValueMetaList().toArray(IValueMeta[]::new);
        for (int row = 0; row < batch.getRowCount(); row++) {
            putFailed();
            Object[] came = carries ? take() : new Object[0];
            @Nullable Object[] made = RowDataUtil.allocateRowData(fields.length);
            for (int at = 0; at < fields.length; at++) {
                made[at] = vectors[at] != null
                        ? HopTypes.get(vectors[at], row, fields[at])
                        : places[at] < came.length ? HopRows.plain(given[places[at]], came[places[at]]) : null;
            }
            transform.putRow(output, made);
        }
    }

    private Object[] take() {
        answered++;
        return waiting.removeFirst();
    }

    /** The input's fields, and then the row's number, the type, the message and the line. */
    void failed(VectorSchemaRoot batch) throws HopException {
        List<FieldVector> vectors = batch.getFieldVectors();
        int fields = vectors.size() - 4;
        for (int row = 0; row < batch.getRowCount(); row++) {
            String type = String.valueOf(vectors.get(fields + 1).getObject(row));
            Object line = vectors.get(fields + 3).getObject(row);
            String message = (line == null ? "" : "Script line " + line + ": ") + type + ": "
                    + vectors.get(fields + 2).getObject(row);
            if (carries) {
                failures.put((Long) vectors.get(fields).getObject(row), new String[] {type, message});
                continue;
            }
            // The error fields of an earlier failure are not among these, and stay null.
            @Nullable Object[] came = RowDataUtil.allocateRowData(plain.size());
            for (FieldVector vector : vectors.subList(0, fields)) {
                int at = List.of(plain.getFieldNames()).indexOf(vector.getName());
                came[at] = HopTypes.get(vector, row, plain.getValueMeta(at));
            }
            transform.putError(plain, came, 1, message, null, type);
        }
        putFailed();
    }

    /** Those that are next in line. */
    void putFailed() throws HopException {
        for (String[] failure; !failures.isEmpty() && (failure = failures.remove(answered + 1)) != null; ) {
            transform.putError(input, take(), 1, failure[1], null, failure[0]);
        }
    }
}

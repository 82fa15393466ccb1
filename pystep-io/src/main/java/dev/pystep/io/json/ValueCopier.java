package dev.pystep.io.json;

import dev.pystep.FieldTypes;
import dev.pystep.io.text.ByteBuilder;
import dev.pystep.io.text.ValueWriter;
import dev.pystep.spi.types.Kind;

/** Writes values that a script may have changed, and keeps the input's text for each part that it has not. For one batch. */
interface ValueCopier {
    /** Writes the value of this row. The cursor is at the input's value for it, and may be left anywhere. */
    void put(JsonCursor cursor, int row, ByteBuilder out);

    static ValueCopier of(JsonField input, ValueWriter values) {
        Kind kind = input.kind();
        if (kind != values.type().kind() || kind == Kind.JSON) {
            // A value of type `json` is still the input's text unless it was changed.
            return (cursor, row, out) -> values.putJson(row, out);
        }
        if (kind != Kind.STRUCT && kind != Kind.LIST) {
            return ofScalars(input, values);
        }
        ValueCopier nested = kind == Kind.STRUCT
                ? new ObjectCopier(input, values.children(), name -> false)
                : ofLists(input, values);
        return (cursor, row, out) -> {
            if (values.isNull(row) || cursor.bytes[cursor.at] == 'n') {
                values.putJson(row, out);
            } else {
                nested.put(cursor, row, out);
            }
        };
    }

    private static ValueCopier ofScalars(JsonField input, ValueWriter values) {
        if (!FieldTypes.nameOf(input.field()).equals(values.type().name())) {
            return (cursor, row, out) -> values.putJson(row, out);
        }
        ValueDecoder.Scalars decoder = new ValueDecoder.Scalars(input, 256);
        Kind kind = input.kind();
        boolean isCopyable = input.isCopyable();
        return (cursor, row, out) -> {
            int from = cursor.at;
            if ((isCopyable || spells(cursor.bytes[from], kind)) && decoder.matches(cursor, values, row)) {
                out.put(cursor.bytes, from, cursor.at);
            } else {
                values.putJson(row, out);
            }
        };
    }

    /** Whether a value that starts so is written in the way of its declared type. A whole number has only one such way. */
    private static boolean spells(int first, Kind declared) {
        boolean isNumber = first == '-' || (first >= '0' && first <= '9');
        return declared == Kind.STRING
                ? first == '"'
                : isNumber && (declared == Kind.FLOAT || declared == Kind.DECIMAL);
    }

    /** Each item is compared with the input's at the same index. */
    private static ValueCopier ofLists(JsonField input, ValueWriter lists) {
        ValueWriter items = lists.children().get(0);
        ValueCopier copier = of(input.children().get(0), items);
        return (cursor, row, out) -> {
            out.put('[');
            boolean more = cursor.open(']');
            for (int first = lists.offset(row), item = first; item < lists.offset(row + 1); item++) {
                if (item > first) {
                    out.put(',');
                }
                if (more) {
                    cursor.peek();
                    int from = cursor.at;
                    copier.put(cursor, item, out);
                    cursor.at = from;
                    cursor.passValue();
                    more = cursor.more(']');
                } else {
                    items.putJson(item, out);
                }
            }
            out.put(']');
        };
    }
}

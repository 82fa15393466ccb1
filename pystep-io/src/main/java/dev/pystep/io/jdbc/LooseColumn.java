package dev.pystep.io.jdbc;

import dev.pystep.FieldTypes;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.NumberShape;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides a column's type from all its values, which meanwhile wait as bytes. */
final class LooseColumn {
    private final JdbcColumn column;
    private final NumberShape numbers = new NumberShape();
    private final boolean inSqlite;
    /** Null once a value has not fitted. */
    private @Nullable CellType declared;

    private boolean anyNumber;
    private boolean anyText;
    private boolean anyBytes;

    LooseColumn(JdbcColumn column, boolean inSqlite) {
        this.column = column;
        this.inSqlite = inSqlite;
        declared = column.type() == null ? null : named(column.type());
    }

    private CellType named(String type) {
        return CellType.of(FieldTypes.field(column.name(), type));
    }

    byte @Nullable [] read(ResultSet row, int i) throws SQLException {
        Object value = inSqlite ? row.getObject(i) : row.getString(i);
        if (value == null || value instanceof byte[]) {
            anyBytes |= value != null;
            return (byte[]) value;
        }
        String text = value instanceof Double number ? NumberShape.shortest(number) : value.toString();
        if (text.indexOf('\uFFFD') >= 0 && !Arrays.equals(row.getBytes(i), text.getBytes(StandardCharsets.UTF_8))) {
            throw new SQLException("its text is not UTF-8");
        }
        boolean isNumber = inSqlite ? value instanceof Number : column.type() == null;
        anyNumber |= isNumber;
        anyText |= !isNumber;
        if (isNumber && Character.isDigit(text.charAt(text.length() - 1))) {
            numbers.add(text);
        } else if (isNumber) {
            numbers.addNonFinite();
        }
        // An empty text is a value here, and no missing number.
        if (declared != null
                && !"string".equals(column.type())
                && (text.isBlank() || declared.misfit(text) != null || !suits(isNumber))) {
            declared = null;
        }
        return text.getBytes(StandardCharsets.UTF_8);
    }

    /** The driver names a computed column after its first value, so a name alone must not make text a number. */
    private boolean suits(boolean isNumber) {
        return isNumber
                ? !"binary".equals(column.type())
                : !List.of("integer", "double", "binary").contains(column.type());
    }

    CellType type() throws SQLException {
        if (anyBytes && (anyNumber || anyText)) {
            throw new SQLException(
                    "the field '" + column.name() + "' mixes bytes with other values: cast it in a `query`");
        }
        if (anyBytes) {
            return named("binary");
        }
        boolean wouldRound =
                "double".equals(column.type()) && !List.of("double", "bigint").contains(String.valueOf(numbers.type()));
        if (declared != null && !wouldRound) {
            return declared;
        }
        String exact = inSqlite ? numbers.type() : numbers.decimalType();
        return named(anyText || exact == null || (inSqlite && !anyNumber) ? "string" : exact);
    }
}

package dev.pystep.io.jdbc;

import dev.pystep.FieldTypes;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.NumberShape;
import dev.pystep.io.text.ValueTexts;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Puts the values of one field into one column. A database would round in silence what does not fit, so that is refused here. */
final class Binding {
    private static final Pattern NUMBER = Pattern.compile("\\s*[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,4})?\\s*");

    private final ValueType from;
    private final JdbcColumn column;
    private final Database.Login login;
    /** Null where the column holds every value of the field, or its type is not known. */
    private final @Nullable CellType other;

    private final @Nullable ValueType items;

    Binding(ValueType from, JdbcColumn column, Database.Login login) {
        this.from = from;
        this.column = column;
        this.login = login;
        ValueType to = column.type() == null ? null : ValueType.of(FieldTypes.field(column.name(), column.type()));
        items = to != null && to.kind() == Kind.LIST && from.kind() == Kind.LIST
                ? to.members().get(0)
                : null;
        boolean asText = login.isSqlite() && to != null && to.kind() == from.kind() && to.kind() != Kind.DECIMAL;
        other = to == null || items != null || asText || to.name().equals(from.name()) ? null : CellType.of(to.field());
    }

    /** Throws {@link IllegalArgumentException}, with the end of a sentence, if the value would change. */
    void set(PreparedStatement insert, int i, @Nullable Object given) throws SQLException {
        if (given == null) {
            insert.setNull(i, login.isPostgres() ? Types.OTHER : column.jdbcType());
            return;
        }
        if (items != null && login.isPostgres()) {
            insert.setString(i, array((List<?>) given, items));
            return;
        }
        Object value = other == null ? given : converted(given, from, other);
        requireRoom(value, from);
        if (login.isSqlite()) {
            requireKeptBySqlite(value);
        }
        if (value instanceof byte[] bytes) {
            insert.setBytes(i, bytes);
        } else if (login.isSqlite()
                ? value instanceof Long || value instanceof Double || value instanceof Boolean
                : !login.isPostgres() && isNative(value)) {
            insert.setObject(i, value instanceof Instant instant ? instant.atOffset(ZoneOffset.UTC) : value);
        } else {
            insert.setString(i, ValueTexts.of(value, other == null ? from : ValueType.of(other.field())));
        }
    }

    /** Of a value, or an array's item: that its column has its places and its length. */
    private void requireRoom(Object value, ValueType type) {
        int nanos = value instanceof TemporalAccessor time && time.isSupported(ChronoField.NANO_OF_SECOND)
                ? time.get(ChronoField.NANO_OF_SECOND)
                : value instanceof Duration span ? span.toNanosPart() : 0;
        String text = column.holdsDigits() || column.length() > 0 ? ValueTexts.of(value, type) : "";
        BigDecimal digits = column.holdsDigits() && NUMBER.matcher(text).matches()
                ? new BigDecimal(text.strip())
                : BigDecimal.valueOf(nanos, 9);
        boolean isRounded = digits.signum() != 0 && digits.stripTrailingZeros().scale() > column.places();
        // Spaces at the end would be cut off.
        boolean isCut = column.length() > 0
                && text.length() > column.length()
                && text.codePointCount(0, text.length()) > column.length();
        if (isRounded || isCut || (login.isPostgres() && value instanceof String given && given.indexOf(0) >= 0)) {
            throw misfit(value);
        }
    }

    private static boolean isNative(Object value) {
        return value instanceof Number || value instanceof Boolean || value instanceof Temporal;
    }

    private Object converted(Object value, ValueType type, CellType to) {
        String text = ValueTexts.of(value, type);
        String target = FieldTypes.nameOf(to.field());
        Object result = to.misfit(text) == null ? to.valueOf(text) : null;
        // Reading text takes the nearest float, and takes a time without a zone for one in UTC.
        boolean rounded = result instanceof Double number
                && Double.isFinite(number)
                && new BigDecimal(ValueTexts.of(number, ValueType.of(to.field())))
                                .compareTo(new BigDecimal(text.strip()))
                        != 0;
        if (result == null
                || rounded
                || (target.startsWith("timestamptz") && !(value instanceof Instant || value instanceof String))) {
            throw misfit(value);
        }
        return result instanceof BigDecimal number && target.startsWith("int")
                ? (Object) number.longValueExact()
                : result;
    }

    /** SQLite stores NaN as null, and unless a column is for text it makes a float of text that looks like a number. */
    private void requireKeptBySqlite(Object value) {
        boolean forText = column.typeName().matches(".*(char|clob|text|blob).*");
        boolean isDigits = value instanceof BigDecimal || value instanceof BigInteger;
        if ((value instanceof Double number && number.isNaN())
                || (isDigits && !forText && !NumberShape.survivesDouble(value.toString()))
                || (value instanceof String text
                        && !forText
                        && NUMBER.matcher(text).matches())) {
            throw misfit(value);
        }
    }

    private String array(List<?> values, ValueType to) {
        ValueType type = from.members().get(0);
        CellType cells = to.name().equals(type.name()) ? null : CellType.of(to.field());
        StringJoiner array = new StringJoiner(",", "{", "}");
        for (Object value : values) {
            if (value != null) {
                requireRoom(value, type);
            }
            String text = value == null
                    ? null
                    : cells == null ? ValueTexts.of(value, type) : ValueTexts.of(converted(value, type, cells), to);
            array.add(arrayItem(text));
        }
        return array.toString();
    }

    /** One item in the text of a PostgreSQL array. */
    static String arrayItem(@Nullable String text) {
        return text == null ? "NULL" : '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private IllegalArgumentException misfit(Object value) {
        String text = String.valueOf(value);
        return new IllegalArgumentException("holds " + (text.length() > 60 ? text.substring(0, 60) + "…" : text)
                + ", which its column of type " + column.typeName() + " would not keep as it is");
    }
}

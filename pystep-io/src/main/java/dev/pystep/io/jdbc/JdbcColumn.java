package dev.pystep.io.jdbc;

import dev.pystep.spi.types.ValueType;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table or a result, as pystep's types see it.
 *
 * @param type what the database says that it holds; null if that is a number of any size, or in SQLite anything
 * @param isLoose whether only all its values can tell its type
 * @param places the most after the point, of a number or of a second
 * @param length the most characters of text; 0 for any number
 */
record JdbcColumn(
        String name, @Nullable String type, boolean isLoose, int jdbcType, String typeName, int places, int length) {
    private static final Map<String, String> BY_NAME = Map.of(
            "uuid",
            "uuid",
            "json",
            "json",
            "jsonb",
            "json",
            "timestamptz",
            "timestamptz",
            "timetz",
            "string",
            "money",
            "string",
            "varbit",
            "string",
            "year",
            "integer");
    /** The items of PostgreSQL's arrays; any others are read as text. */
    private static final Map<String, String> ITEMS = Map.of(
            "_bool",
            "boolean",
            "_int2",
            "int16",
            "_int4",
            "int32",
            "_int8",
            "integer",
            "_float4",
            "float32",
            "_float8",
            "double",
            "_date",
            "date",
            "_timestamp",
            "timestamp",
            "_timestamptz",
            "timestamptz",
            "_uuid",
            "uuid");

    static List<JdbcColumn> of(ResultSetMetaData described, Database.Login login) throws SQLException {
        List<JdbcColumn> columns = new ArrayList<>();
        for (int i = 1; i <= described.getColumnCount(); i++) {
            String name = Objects.requireNonNullElse(described.getColumnTypeName(i), "")
                    .toLowerCase(Locale.ROOT);
            String type = login.isSqlite()
                    ? inSqlite(name, described.getPrecision(i), described.getScale(i))
                    : login.isPostgres() && name.equals("bit") ? "string" : typeOf(described, i, name);
            boolean isLoose = login.isSqlite() || type == null || type.equals("duration");
            boolean isText = !login.isSqlite()
                    && (List.of(Types.CHAR, Types.VARCHAR, Types.NVARCHAR).contains(described.getColumnType(i))
                            || name.matches("_varchar|_bpchar"));
            columns.add(new JdbcColumn(
                    described.getColumnLabel(i),
                    type,
                    isLoose,
                    described.getColumnType(i),
                    name,
                    login.isSqlite() ? Integer.MAX_VALUE : placesOf(described, i, name),
                    isText ? described.getPrecision(i) : 0));
        }
        return columns;
    }

    private static int placesOf(ResultSetMetaData described, int i, String name) throws SQLException {
        int scale = described.getScale(i);
        if (name.matches("_?(numeric|decimal|number)")) {
            // PostgreSQL's driver gives a negative scale as its eleven bits.
            return described.getPrecision(i) == 0 ? Integer.MAX_VALUE : scale > 1000 ? scale - 2048 : scale;
        }
        return name.matches("_?money") ? 2 : name.matches(".*(time|interval|date).*") ? scale : Integer.MAX_VALUE;
    }

    boolean holdsDigits() {
        return typeName.matches("_?(numeric|decimal|number|money)");
    }

    private static @Nullable String typeOf(ResultSetMetaData described, int i, String name) throws SQLException {
        String unit = described.getScale(i) > 6 ? "_ns" : "";
        if (BY_NAME.containsKey(name) || name.equals("interval")) {
            return BY_NAME.getOrDefault(name, "duration");
        }
        return switch (described.getColumnType(i)) {
            case Types.BOOLEAN -> "boolean";
            case Types.BIT -> described.getPrecision(i) <= 1 ? "boolean" : "binary";
            case Types.TINYINT, Types.SMALLINT -> described.isSigned(i) ? "int16" : "int32";
            case Types.INTEGER -> described.isSigned(i) ? "int32" : "integer";
            case Types.BIGINT -> described.isSigned(i) || name.equals("oid") ? "integer" : "decimal(20,0)";
            case Types.REAL -> "float32";
            case Types.FLOAT, Types.DOUBLE -> "double";
            case Types.NUMERIC, Types.DECIMAL ->
                name.equals("decfloat") ? null : decimal(described.getPrecision(i), described.getScale(i));
            case Types.DATE -> "date";
            case Types.TIME -> "time" + unit;
            case Types.TIMESTAMP -> "timestamp" + unit;
            case Types.TIMESTAMP_WITH_TIMEZONE -> "timestamptz" + unit;
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> "binary";
            case Types.ARRAY -> "list<" + ITEMS.getOrDefault(name, "string") + ">";
            default -> "string";
        };
    }

    private static @Nullable String decimal(int precision, int scale) {
        return precision >= 1 && precision <= 38 && scale >= 0 && scale <= precision
                ? "decimal(" + precision + "," + scale + ")"
                : null;
    }

    /** There a declared type is no more than a wish. */
    private static @Nullable String inSqlite(String name, int precision, int scale) {
        if (name.matches("(decimal|numeric).*")) {
            return decimal(precision, scale);
        }
        return switch (name) {
            case "boolean", "bool" -> "boolean";
            case "date", "time", "timestamp", "timestamptz", "uuid", "duration" -> name;
            case "datetime" -> "timestamp";
            case "json_text" -> "json";
            case "blob" -> "binary";
            default ->
                name.contains("int")
                        ? "integer"
                        : name.matches(".*(char|clob|text).*")
                                ? "string"
                                : name.matches(".*(real|floa|doub).*") ? "double" : null;
        };
    }

    static @Nullable Object read(ResultSet row, int i, ValueType type) throws SQLException {
        Object value =
                switch (type.kind()) {
                    case BOOLEAN -> row.getBoolean(i);
                    case SIGNED -> row.getLong(i);
                    case FLOAT -> type.layout().width() == 4 ? row.getFloat(i) : row.getDouble(i);
                    case DECIMAL -> row.getBigDecimal(i);
                    case BINARY -> row.getBytes(i);
                    case DATE -> row.getObject(i, LocalDate.class);
                    case TIME -> row.getObject(i, LocalTime.class);
                    case TIMESTAMP -> row.getObject(i, LocalDateTime.class);
                    case INSTANT -> row.getObject(i, OffsetDateTime.class);
                    case UUID -> row.getObject(i) == null ? null : UUID.fromString(row.getString(i));
                    case LIST -> items(row.getArray(i), type.members().get(0));
                    default -> row.getString(i);
                };
        return row.wasNull() ? null : value;
    }

    private static @Nullable List<@Nullable Object> items(java.sql.@Nullable Array array, ValueType type)
            throws SQLException {
        if (array == null) {
            return null;
        }
        List<@Nullable Object> items = new ArrayList<>();
        try (ResultSet each = array.getResultSet()) {
            if (each.getMetaData().getColumnType(2) == Types.ARRAY) {
                throw new SQLException("an array has more than one dimension");
            }
            while (each.next()) {
                items.add(read(each, 2, type));
            }
        }
        return items;
    }
}

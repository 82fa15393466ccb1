package dev.pystep.io.jdbc;

import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/** The SQL types of a new table's columns. */
final class Definitions {
    private final Database.Login login;
    private final Map<Integer, String> offered = new HashMap<>();

    Definitions(Database.Login login, Connection connection) throws SQLException {
        this.login = login;
        if (!login.isPostgres() && !login.isSqlite()) {
            try (ResultSet types = connection.getMetaData().getTypeInfo()) {
                while (types.next()) {
                    offered.putIfAbsent(types.getInt("DATA_TYPE"), types.getString("TYPE_NAME"));
                }
            }
        }
    }

    String of(ValueType type) {
        return login.isSqlite() ? inSqlite(type) : login.isPostgres() ? inPostgres(type) : elsewhere(type);
    }

    private static String digits(ValueType type) {
        return "(" + type.decimal().getPrecision() + "," + type.decimal().getScale() + ")";
    }

    /** A name with TEXT in it keeps SQLite from making a float of the digits. */
    private static String inSqlite(ValueType type) {
        return switch (type.kind()) {
            case BOOLEAN, DATE, TIME, TIMESTAMP, DURATION, UUID -> type.kind().name();
            case SIGNED -> "INTEGER";
            case UNSIGNED -> type.layout().width() == 8 ? "DECIMAL_TEXT(20,0)" : "INTEGER";
            case FLOAT -> "REAL";
            case DECIMAL -> "DECIMAL_TEXT" + digits(type);
            case BINARY -> "BLOB";
            case INSTANT -> "TIMESTAMPTZ";
            case JSON, LIST, STRUCT, MAP -> "JSON_TEXT";
            case STRING, NUMERIC, OPAQUE -> "TEXT";
        };
    }

    private static String inPostgres(ValueType type) {
        return switch (type.kind()) {
            case BOOLEAN, DATE, TIME, TIMESTAMP, UUID, NUMERIC, JSON ->
                type.kind().name();
            case SIGNED -> type.layout().width() == 8 ? "BIGINT" : type.layout().width() == 4 ? "INTEGER" : "SMALLINT";
            case UNSIGNED -> type.layout().width() == 8 ? "NUMERIC(20,0)" : "BIGINT";
            case FLOAT -> type.layout().width() == 8 ? "DOUBLE PRECISION" : "REAL";
            case DECIMAL -> "NUMERIC" + digits(type);
            case BINARY -> "BYTEA";
            case INSTANT -> "TIMESTAMPTZ";
            case DURATION -> "INTERVAL";
            case LIST ->
                List.of(
                                        Kind.BOOLEAN,
                                        Kind.SIGNED,
                                        Kind.FLOAT,
                                        Kind.STRING,
                                        Kind.DATE,
                                        Kind.TIMESTAMP,
                                        Kind.INSTANT,
                                        Kind.UUID)
                                .contains(type.members().get(0).kind())
                        ? inPostgres(type.members().get(0)) + "[]"
                        : "JSON";
            case STRUCT, MAP -> "JSON";
            case STRING, OPAQUE -> type.length() == null ? "TEXT" : "VARCHAR(" + type.length() + ")";
        };
    }

    private String elsewhere(ValueType type) {
        return switch (type.kind()) {
            case BOOLEAN -> first("NUMERIC(1)", Types.BOOLEAN, Types.BIT);
            case SIGNED -> first("NUMERIC(19)", Types.BIGINT);
            case UNSIGNED -> "NUMERIC(20)";
            case FLOAT -> "DOUBLE PRECISION";
            case DECIMAL -> "NUMERIC" + digits(type);
            case BINARY -> first("BLOB", Types.LONGVARBINARY, Types.BLOB, Types.VARBINARY);
            case DATE -> "DATE";
            case TIME -> "TIME(6)";
            case TIMESTAMP -> first("TIMESTAMP", Types.TIMESTAMP) + "(6)";
            case INSTANT -> "TIMESTAMP(6) WITH TIME ZONE";
            default ->
                type.kind() == Kind.STRING && type.length() != null
                        ? "VARCHAR(" + type.length() + ")"
                        : first("CLOB", Types.LONGVARCHAR, Types.CLOB, Types.VARCHAR);
        };
    }

    private String first(String otherwise, int... types) {
        return Arrays.stream(types)
                .mapToObj(offered::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(otherwise);
    }
}

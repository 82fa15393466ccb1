package dev.pystep.io.jdbc;

import dev.pystep.io.sql.SqlDialect;
import dev.pystep.io.storage.Staging;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A table's name as one connection understands it.
 *
 * @param parts the name, perhaps after that of its schema. In MariaDB and MySQL a database takes the schema's place
 */
record TableName(List<String> parts, Database.Login login, Connection connection) {
    /** In a single word a dot ends the schema's name, if there is such a schema. */
    static TableName of(Database database, Connection connection) throws SQLException {
        TableName written = new TableName(database.table(), database.login(), connection);
        List<String> split = List.of(database.table().get(0).split("\\.", 2));
        return database.table().size() == 1 && split.size() == 2 && written.isSchema(split.get(0))
                ? written.with(split)
                : written;
    }

    private TableName with(List<String> other) {
        return new TableName(other, login, connection);
    }

    private boolean isSchema(String name) throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        // The drivers of MariaDB and MySQL list their databases either as catalogs or as schemas, by an option.
        return lists(about.getSchemas(), name) || (hasOnlyCatalogs() && lists(about.getCatalogs(), name));
    }

    private boolean lists(ResultSet names, String name) throws SQLException {
        try (names) {
            while (names.next()) {
                if (folded(name).equals(folded(names.getString(1)))) {
                    return true;
                }
            }
            return false;
        }
    }

    private boolean hasOnlyCatalogs() throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        return login.dialect() == SqlDialect.MYSQL
                || (about.supportsCatalogsInTableDefinitions() && !about.supportsSchemasInTableDefinitions());
    }

    /** In lower case, where the database ignores the case of quoted names. */
    private String folded(String name) throws SQLException {
        return connection.getMetaData().supportsMixedCaseQuotedIdentifiers() ? name : name.toLowerCase(Locale.ROOT);
    }

    private String table() {
        return parts.get(parts.size() - 1);
    }

    String quoted() throws SQLException {
        StringJoiner whole = new StringJoiner(".");
        for (String part : parts) {
            whole.add(Database.quoted(part, connection));
        }
        return whole.toString();
    }

    /** As the target of a rename. MariaDB would move a table with a bare name, and Oracle takes no other. */
    String quotedAsNewName() throws SQLException {
        return hasOnlyCatalogs() ? quoted() : Database.quoted(table(), connection);
    }

    /** A new name in the same schema. */
    TableName temporarySibling() {
        List<String> sibling = new ArrayList<>(parts);
        sibling.set(parts.size() - 1, "pystep_" + UUID.randomUUID().toString().substring(0, 8));
        return with(sibling);
    }

    /**
     * The name of this existing table with the schema that holds it. A search path may find a table in one schema, and
     * would then create its replacement in another.
     */
    TableName located() throws SQLException {
        String schema = parts.size() > 1 ? null : schemaOnSearchPath();
        return schema == null ? this : with(List.of(schema, table()));
    }

    private @Nullable String schemaOnSearchPath() throws SQLException {
        if (login.isPostgres()) {
            try (PreparedStatement query = connection.prepareStatement(
                    "select nspname from pg_namespace n join pg_class c on relnamespace = n.oid where c.oid = ?::regclass")) {
                query.setString(1, quoted());
                ResultSet found = query.executeQuery();
                return found.next() ? found.getString(1) : null;
            }
        }
        if (login.dialect() == SqlDialect.H2) {
            try (Statement query = connection.createStatement()) {
                ResultSetMetaData found = query.executeQuery("select * from " + quoted() + " where 1 = 0")
                        .getMetaData();
                return found.getTableName(1).equals(table()) ? found.getSchemaName(1) : null;
            }
        }
        return null;
    }

    /** Equal for all spellings of one table, also through different URLs. This may roll the transaction back. */
    List<String> identity() throws SQLException {
        String catalog = Objects.toString(connection.getCatalog(), "");
        return List.of(
                server(),
                hasOnlyCatalogs() ? "" : parts.size() > 2 ? parts.get(0) : catalog,
                folded(schema()),
                folded(table()));
    }

    private String schema() throws SQLException {
        if (parts.size() > 1) {
            return parts.get(parts.size() - 2);
        }
        String catalog = Objects.toString(connection.getCatalog(), "");
        return login.isSqlite() ? "main" : Objects.requireNonNullElse(connection.getSchema(), catalog);
    }

    boolean isView() throws SQLException {
        try (ResultSet views = connection.getMetaData().getTables(null, null, "%", new String[] {"VIEW"})) {
            while (views.next()) {
                String holder = Objects.requireNonNullElse(
                        views.getString("TABLE_SCHEM"), Objects.toString(views.getString("TABLE_CAT"), ""));
                if (folded(views.getString("TABLE_NAME")).equals(folded(table()))
                        && folded(holder).equals(folded(schema()))) {
                    return true;
                }
            }
            return false;
        }
    }

    /** What tells the server or file from any other, or else the URL. */
    private String server() throws SQLException {
        Path file = login.file();
        String question =
                switch (login.dialect()) {
                    case POSTGRESQL -> "select concat_ws(' ', inet_server_port(), pg_postmaster_start_time())";
                    case MYSQL -> "select concat_ws(' ', @@hostname, @@port, @@datadir)";
                    case H2 -> "select database_path()";
                    default -> null;
                };
        if (question == null) {
            return file == null ? login.url() : Staging.realPath(file).toString();
        }
        try (Statement statement = connection.createStatement();
                ResultSet answer = statement.executeQuery(question)) {
            return answer.next() ? Objects.requireNonNullElse(answer.getString(1), login.url()) : login.url();
        } catch (SQLException e) {
            // A server that only speaks the same protocol may lack these functions.
            connection.rollback();
            return login.url();
        }
    }

    @Override
    public String toString() {
        return String.join(".", parts);
    }
}

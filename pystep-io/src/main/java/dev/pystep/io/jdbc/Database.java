package dev.pystep.io.jdbc;

import dev.pystep.PystepException;
import dev.pystep.io.Place;
import dev.pystep.io.Store;
import dev.pystep.io.sql.SqlDialect;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table or a query that JDBC reaches.
 *
 * @param table its name, perhaps after that of its schema; empty for a query
 */
public record Database(
        Login login, List<String> table, @Nullable Query query, Store.IfExists ifExists) implements Place.Location {
    private static final String SQLITE = "jdbc:sqlite:";
    /** The driver would log a URL that it cannot read, password and all. */
    private static final Logger POSTGRES_LOG = Logger.getLogger("org.postgresql");

    /** A driver is loaded once: one with a database inside it would lock its own second copy out. */
    private static final Map<List<Path>, ClassLoader> LOADERS = new ConcurrentHashMap<>();

    public record Login(
            String url, @Nullable String user, @Nullable String password, List<Path> jars) {
        SqlDialect dialect() {
            return SqlDialect.ofJdbcUrl(url);
        }

        boolean isSqlite() {
            return url.startsWith(SQLITE);
        }

        boolean isPostgres() {
            return url.startsWith("jdbc:postgresql:");
        }

        /** Of SQLite; null for any other database. */
        public @Nullable Path file() {
            return url.startsWith(SQLITE + "/")
                    ? Path.of(url.substring(SQLITE.length()).replaceFirst("\\?.*", ""))
                    : null;
        }

        /** A connection that has begun a transaction. */
        Connection connect(boolean toRead) throws SQLException {
            Properties settings = new Properties();
            Optional.ofNullable(user).ifPresent(name -> settings.put("user", name));
            Optional.ofNullable(password).ifPresent(text -> settings.put("password", text));
            if (isPostgres()) {
                // Values go as text: the driver's own conversions pass through the machine's time zone.
                settings.putAll(
                        Map.of("stringtype", "unspecified", "reWriteBatchedInserts", "true", "readOnly", "" + toRead));
            } else if (isSqlite()) {
                // Else reading a file that is missing would make it.
                settings.putAll(Map.of("open_mode", toRead ? "1" : "6", "busy_timeout", "30000"));
            }
            Connection connection = Objects.requireNonNull(driver().connect(url, settings));
            try (Statement statement = connection.createStatement()) {
                if (isPostgres()) {
                    statement.execute("set time zone 'UTC'; set intervalstyle = 'iso_8601'");
                }
                connection.setAutoCommit(false);
                return connection;
            } catch (SQLException e) {
                connection.close();
                throw e;
            }
        }

        private Driver driver() throws SQLException {
            POSTGRES_LOG.setLevel(Level.OFF);
            try {
                ClassLoader loader = jars.isEmpty()
                        ? Database.class.getClassLoader()
                        : LOADERS.computeIfAbsent(jars, Login::loaderOf);
                for (Driver driver : ServiceLoader.load(Driver.class, loader)) {
                    if (driver.acceptsURL(url)) {
                        return driver;
                    }
                }
            } catch (ServiceConfigurationError | LinkageError e) {
                throw new SQLException("the driver cannot be loaded: " + e, e);
            }
            String kind = url.replaceFirst("(?s)^(\\w*:?\\w*).*", "$1");
            throw PystepException.invalid(
                    "No JDBC driver takes this " + kind
                            + " URL: check its form, or name a driver's jar in `driver_jar`. Those of PostgreSQL and SQLite are built in");
        }

        private static ClassLoader loaderOf(List<Path> jars) {
            URL[] urls = new URL[jars.size()];
            try {
                for (int i = 0; i < urls.length; i++) {
                    urls[i] = jars.get(i).toUri().toURL();
                }
            } catch (MalformedURLException e) {
                throw new UncheckedIOException(e);
            }
            return new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
        }

        @Override
        public String toString() {
            return "a login";
        }
    }

    /** With an SQLite file's path made absolute. */
    public static String resolved(String url, Path folder) {
        boolean isPath = url.startsWith(SQLITE) && !url.matches("(?s)jdbc:sqlite:(:|file:|$).*");
        return isPath ? SQLITE + folder.resolve(url.substring(SQLITE.length())).normalize() : url;
    }

    public static List<String> passwordsIn(String url) {
        return Pattern.compile(
                        "(?i)(?:password|pwd|secret|token)=(?:\\{([^}]*)}|([^&;]*))|://[^/:@]*:([^/]*)@|:thin:[^/@]*/([^@]*)@")
                .matcher(url)
                .results()
                .flatMap(found -> Stream.of(found.group(1), found.group(2), found.group(3), found.group(4)))
                .filter(Objects::nonNull)
                .toList();
    }

    static String quoted(String name, Connection connection) throws SQLException {
        String quote = connection.getMetaData().getIdentifierQuoteString();
        int most = connection.getMetaData().getMaxColumnNameLength();
        // PostgreSQL would cut it short in silence.
        if (most > 0 && name.getBytes(StandardCharsets.UTF_8).length > most) {
            throw new SQLException(
                    "the name '" + name + "' is longer than the " + most + " bytes that the database keeps");
        }
        return quote + name.replace(quote, quote + quote) + quote;
    }

    static String explain(SQLException failure) {
        // A batch's own message would repeat the statement with all its values.
        SQLException cause = failure instanceof BatchUpdateException && failure.getNextException() != null
                ? failure.getNextException()
                : failure;
        return String.valueOf(cause.getMessage()).strip().replaceAll("\\s*\n\\s*", " ");
    }
}

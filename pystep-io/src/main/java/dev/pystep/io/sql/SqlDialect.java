package dev.pystep.io.sql;

import java.util.regex.Pattern;

/** How one kind of SQL writes its strings, quoted identifiers and comments. */
public enum SqlDialect {
    DUCKDB(true, Quotes.POSTGRESQL, Quotes.DOUBLE, "--"),
    SPARK(true, "[rR]'[^']*+'|" + Quotes.SINGLE_ESCAPED, Quotes.DOUBLE_ESCAPED + "|" + Quotes.BACKTICK, "--"),
    POSTGRESQL(true, Quotes.POSTGRESQL, Quotes.DOUBLE, "--"),
    SQLITE(false, Quotes.SINGLE, Quotes.DOUBLE + "|" + Quotes.BACKTICK + "|\\[[^\\]]*+]", "--"),
    /** MariaDB too. */
    MYSQL(false, Quotes.SINGLE_ESCAPED + "|" + Quotes.DOUBLE_ESCAPED, Quotes.BACKTICK, "#|--(?=\\s|$)"),
    H2(true, Quotes.SINGLE + "|\\$\\$.*?\\$\\$", Quotes.DOUBLE + "|" + Quotes.BACKTICK, "--|//"),
    /** Any other database: the standard's forms, and the vendors' quotes that cannot mean anything else. */
    OTHER(
            false,
            Quotes.ORACLE + "|" + Quotes.SINGLE + "|" + Quotes.DOLLAR,
            Quotes.DOUBLE + "|" + Quotes.BACKTICK,
            "--");

    private static final class Quotes {
        static final String SINGLE = "'(?:[^']++|'')*+'";
        static final String SINGLE_ESCAPED = "'(?:[^'\\\\]++|\\\\.|'')*+'";
        static final String DOUBLE = SINGLE.replace('\'', '"');
        static final String DOUBLE_ESCAPED = SINGLE_ESCAPED.replace('\'', '"');
        static final String BACKTICK = SINGLE.replace('\'', '`');
        static final String DOLLAR = "(?<tag>\\$(?:[\\p{L}_][\\p{L}\\p{N}_]*+)?\\$).*?\\k<tag>";
        static final String POSTGRESQL = "[eE]" + SINGLE_ESCAPED + "|" + SINGLE + "|" + DOLLAR;
        static final String ORACLE = "[nN]?[qQ]'(?:\\[.*?]|\\{.*?}|\\(.*?\\)|<.*?>|(?<mark>\\S).*?\\k<mark>)'";
    }

    final boolean nestsComments;
    /** Matches the next token, except that of a block comment it matches only the start. */
    final Pattern token;

    SqlDialect(boolean nestsComments, String string, String identifier, String lineComment) {
        this.nestsComments = nestsComments;
        token = Pattern.compile(
                "(?<space>\\s++|(?:" + lineComment + ")[^\\n]*+)|(?<block>/\\*)|(?<string>" + string + ")|"
                        + "\\$(?<param>[\\p{L}_][\\p{L}\\p{N}_]*+)|" + identifier + "|"
                        + "[\\p{L}\\p{N}_][\\p{L}\\p{N}_$]*+(?:\\{[^}\\s]*+})?|\\$\\{[^}]*+}|.",
                Pattern.DOTALL);
    }

    public static SqlDialect ofJdbcUrl(String url) {
        return switch (url.replaceFirst("(?s)^jdbc:(\\w*).*", "$1")) {
            case "postgresql" -> POSTGRESQL;
            case "sqlite" -> SQLITE;
            case "mysql", "mariadb" -> MYSQL;
            case "h2" -> H2;
            default -> OTHER;
        };
    }
}

package dev.pystep.io.sql;

import dev.pystep.PystepException;
import dev.pystep.spi.util.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** SQL cut into tokens, just finely enough to tell a param from what is inside a string, a name or a comment. */
public final class SqlText {
    private static final Pattern BRACED = Pattern.compile("\\$\\{([\\p{L}_][\\p{L}\\p{N}_.-]*)}");
    /** A string that holds only a param's name, perhaps between the wildcards of LIKE. */
    private static final Pattern QUOTED = Pattern.compile("\\w?['\"](%?)\\$([\\p{L}\\p{N}_]+)(%?)['\"]");

    public enum Kind {
        /** White space or a comment. */
        SPACE,
        STRING,
        /** {@code $name} */
        PARAM,
        /** A word, a quoted identifier or a single symbol. */
        OTHER
    }

    public record Token(Kind kind, String text) {
        /** The name of the param that this token is. */
        public String name() {
            return text.substring(1);
        }
    }

    private final SqlDialect dialect;
    private final List<Token> tokens = new ArrayList<>();

    public SqlText(String text, SqlDialect dialect) {
        this.dialect = dialect;
        Matcher next = dialect.token.matcher(text);
        for (int start = 0, end; next.find(start); start = end) {
            boolean isBlockComment = next.group("block") != null;
            end = isBlockComment ? endOfComment(text, next.end()) : next.end();
            Kind kind = isBlockComment || next.group("space") != null
                    ? Kind.SPACE
                    : next.group("string") != null
                            ? Kind.STRING
                            : next.group("param") != null ? Kind.PARAM : Kind.OTHER;
            tokens.add(new Token(kind, text.substring(start, end)));
        }
    }

    private int endOfComment(String text, int from) {
        int at = from;
        for (int depth = 1; depth > 0 && at < text.length(); ) {
            int change = text.startsWith("*/", at) ? -1 : dialect.nestsComments && text.startsWith("/*", at) ? 1 : 0;
            depth += change;
            at += change == 0 ? 1 : 2;
        }
        return at;
    }

    /** Joined, they give the text back. */
    public List<Token> tokens() {
        return List.copyOf(tokens);
    }

    /** The text without its closing semicolons, so that it can stand inside another query. */
    public String withoutEnd() {
        return tokens.subList(0, end()).stream().map(Token::text).collect(Collectors.joining());
    }

    boolean isBlank() {
        return end() == 0;
    }

    boolean hasSeveralStatements() {
        return tokens.subList(0, end()).stream().anyMatch(token -> token.text.equals(";"));
    }

    private int end() {
        int end = tokens.size();
        while (end > 0
                && (tokens.get(end - 1).kind == Kind.SPACE
                        || tokens.get(end - 1).text.equals(";"))) {
            end--;
        }
        return end;
    }

    /** Refuses what is meant as one of these params but would not be bound, and shows the right spelling. */
    public void checkParams(Set<String> declared) {
        for (Token token : tokens) {
            if (token.kind == Kind.PARAM) {
                requireDeclared(token.name(), declared);
            } else if (token.kind != Kind.SPACE) {
                refuseBraces(token, declared);
                refuseQuotes(token, declared);
            }
        }
    }

    private void requireDeclared(String name, Set<String> declared) {
        boolean isDeclared = dialect == SqlDialect.DUCKDB
                ? declared.stream().anyMatch(name::equalsIgnoreCase)
                : declared.contains(name);
        // Other databases have names of their own that start with $, such as SQL Server's $partition.
        if (!isDeclared && dialect != SqlDialect.OTHER) {
            throw PystepException.invalid("the SQL uses $" + name + ", but the pipeline has no param '" + name + "'"
                    + Spelling.advice(name, declared));
        }
    }

    private static void refuseBraces(Token token, Set<String> declared) {
        // The $ that ends the opening mark of a dollar quote starts nothing, as in $${a}$$.
        boolean isDollarQuote = token.kind == Kind.STRING && token.text.startsWith("$");
        Matcher braced = BRACED.matcher(token.text);
        if (braced.find(isDollarQuote ? token.text.indexOf('$', 1) + 1 : 0)) {
            String name = braced.group(1);
            throw PystepException.invalid(braced.group() + " is not replaced in SQL. Write $" + name
                    + ", without braces and outside any quotes, and the param is bound as a value"
                    + (declared.contains(name)
                            ? ""
                            : ". Declare it in `params`, where its default may be " + braced.group()));
        }
    }

    private static void refuseQuotes(Token token, Set<String> declared) {
        Matcher quoted = QUOTED.matcher(token.text);
        if (token.kind == Kind.STRING && quoted.matches() && declared.contains(quoted.group(2))) {
            String param = "$" + quoted.group(2);
            String pattern = (quoted.group(1).isEmpty() ? "" : "'%', ")
                    + param
                    + (quoted.group(3).isEmpty() ? "" : ", '%'");
            throw PystepException.invalid(token.text + " is plain text in SQL. Write "
                    + (pattern.equals(param) ? param + ", without quotes" : "concat(" + pattern + ")")
                    + ", and the param is bound as a value");
        }
    }
}

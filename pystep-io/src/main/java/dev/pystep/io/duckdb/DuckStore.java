package dev.pystep.io.duckdb;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.Queries;
import dev.pystep.io.RowStream;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Store;
import dev.pystep.io.arrow.RowFile;
import dev.pystep.io.parquet.ArrowFooter;
import dev.pystep.io.sql.SqlDialect;
import dev.pystep.io.sql.SqlText;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.util.TempFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/**
 * Tables in a DuckDB database, in memory or in a file. They are plain tables. What DuckDB's types lack, such as a column's zone, is
 * in each one's comment, as Arrow keeps it in a Parquet file.
 */
public final class DuckStore implements Store, AutoCloseable {
    private static final String HINTS = ArrowFooter.KEY + "=";

    private final TempFolder folder = TempFolder.create();
    private final BufferAllocator allocator = new RootAllocator();
    private final Duck duck;

    /** The file is made if it is missing. With none, the tables last until this is closed. */
    public DuckStore(@Nullable Path file) {
        duck = new Duck(new Scratch(folder, allocator), file, false);
        try {
            duck.start();
        } catch (PystepException e) {
            folder.close();
            throw e;
        }
    }

    private static String quoted(List<String> table) {
        return table.stream().map(Duck::identifier).collect(Collectors.joining("."));
    }

    private static String query(Relation relation) {
        return relation.query() != null
                ? new SqlText(relation.query(), SqlDialect.DUCKDB).withoutEnd()
                : "select * from " + quoted(relation.table());
    }

    @Override
    public Source read(Relation relation, long most, Scratch scratch) throws IOException {
        String label = relation.label();
        try {
            String comment = relation.table().isEmpty() ? "" : commentOf(relation.table());
            // DuckDB would take a name that no table has for a file's.
            if (comment == null) {
                throw IoErrors.unreadable(label, "it does not exist", null);
            }
            Query all = Query.typed(
                    label,
                    query(relation),
                    duck.fetch("select column_name, column_type from (describe " + query(relation) + "\n)"));
            Map<String, Field> kept = hintsIn(comment);
            List<Field> hints = all.hints().stream()
                    .map(hint ->
                            hint.getType() instanceof ArrowType.Null ? kept.getOrDefault(hint.getName(), hint) : hint)
                    .toList();
            try (RowStream rows = new Query(label, all.sql(), hints).limit(most).stream(duck.using(scratch))) {
                return RowFile.of(rows, label, scratch.newFile());
            }
        } catch (SQLException e) {
            throw IoErrors.unreadable(label, IoErrors.explain(e), e);
        }
    }

    /** The comment of the table or view; null if there is none of that name. */
    private @Nullable String commentOf(List<String> table) throws SQLException {
        String schema = table.size() > 1 ? table.get(0) : "main";
        // The database's name stands for its schema `main`.
        List<List<Object>> found = duck.fetch(
                "select coalesce(table_comment, '') from information_schema.tables where table_catalog = current_database() and "
                        + isNamed("table_name", table.get(table.size() - 1)) + " and ("
                        + isNamed("table_schema", schema) + " or table_schema = 'main' and "
                        + isNamed("table_catalog", schema) + ")");
        return found.isEmpty() ? null : (String) found.get(0).get(0);
    }

    /** DuckDB ignores the case of ASCII letters only. */
    private static String isNamed(String column, String name) {
        String folded = "translate(%s, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')";
        return folded.formatted(column) + " = " + folded.formatted(Duck.literal(name));
    }

    private static Map<String, Field> hintsIn(String comment) {
        List<Field> fields =
                comment.startsWith(HINTS) ? ArrowFooter.decode(comment.substring(HINTS.length())) : List.of();
        return fields.stream().collect(Collectors.toMap(Field::getName, field -> field));
    }

    @Override
    public long count(Relation relation, Queries queries) {
        try {
            return ((Number) duck.using(new Scratch(folder, allocator, queries))
                            .fetch("select count(*) from (" + query(relation) + "\n)")
                            .get(0)
                            .get(0))
                    .longValue();
        } catch (SQLException e) {
            throw IoErrors.unreadable(relation.label(), IoErrors.explain(e), e);
        }
    }

    @Override
    public synchronized void write(ArrowReader rows, List<String> table, IfExists ifExists) throws IOException {
        Place place = Place.ofFile(new Relation(table, null).label(), Path.of(""), Format.PARQUET);
        List<Field> fields = rows.getVectorSchemaRoot().getSchema().getFields();
        if (fields.isEmpty()) {
            throw IoErrors.unwritable(place.label(), "there are no fields", null);
        }
        BufferAllocator own = Vectors.allocatorOf(rows.getVectorSchemaRoot()).orElse(allocator);
        Duck theirs = duck.using(new Scratch(folder, own));
        RowStream stream = RowStream.of(rows, own);
        try {
            boolean exists = commentOf(table) != null;
            if (exists && ifExists == IfExists.FAIL) {
                throw PystepException.invalid(
                        "Cannot write " + place.label() + ": it exists. Set `if_exists` to append or replace");
            }
            if (exists && ifExists == IfExists.APPEND) {
                requireSameTypes(fields, table, place);
                String columns = fields.stream().map(SqlRun::forQuery).collect(Collectors.joining(", "));
                Feed.run(
                        stream,
                        place.label(),
                        "insert into " + quoted(table) + " by name select " + columns + " from " + Feed.NAME,
                        theirs);
                return;
            }
            // A column of nothing but nulls becomes text, as in a file.
            List<Field> typed = fields.stream()
                    .map(field -> field.getType() instanceof ArrowType.Null
                            ? FieldTypes.field(field.getName(), "string")
                            : field)
                    .toList();
            String created = fields.stream()
                    .map(field -> field.getType() instanceof ArrowType.Null
                            ? "null::varchar as " + Duck.identifier(field.getName())
                            : SqlRun.forQuery(field))
                    .collect(Collectors.joining(", "));
            String comment = ArrowSchemas.encode(typed)
                    .map(hints -> Duck.literal(HINTS + hints))
                    .orElse("null");
            String create = ifExists == IfExists.REPLACE ? "create or replace table " : "create table ";
            Feed.run(
                    stream,
                    place.label(),
                    create + quoted(table) + " as select " + created + " from " + Feed.NAME + "; comment on table "
                            + quoted(table) + " is " + comment,
                    theirs);
        } catch (SQLException e) {
            throw IoErrors.unwritable(place.label(), IoErrors.explain(e), e);
        }
    }

    /** DuckDB would round a value into its column in silence. */
    private void requireSameTypes(List<Field> fields, List<String> table, Place place) throws IOException {
        Map<String, String> types = new HashMap<>();
        try (TempFolder temporary = TempFolder.create()) {
            read(new Relation(table, null), 0, new Scratch(temporary, allocator))
                    .schema()
                    .getFields()
                    .forEach(column -> types.put(column.getName().toLowerCase(Locale.ROOT), FieldTypes.nameOf(column)));
        }
        for (Field field : fields) {
            String type = types.get(field.getName().toLowerCase(Locale.ROOT));
            String given = FieldTypes.nameOf(field)
                    .replaceFirst("^(duration|time|timestamptz)_m?s$", "$1")
                    .replaceFirst("^string\\(\\d+\\)$", "string");
            if (type == null || !(type.equals(given) || field.getType() instanceof ArrowType.Null)) {
                throw IoErrors.unwritable(
                        place.label(),
                        type == null
                                ? "it has no column '" + field.getName() + "'"
                                : "its column '" + field.getName() + "' is " + type + ", and the new rows have "
                                        + given,
                        null);
            }
        }
    }

    @Override
    public synchronized void drop(List<String> table) {
        try {
            duck.execute("drop table " + quoted(table));
        } catch (SQLException e) {
            throw new PystepException(
                    PystepException.Code.DATA,
                    "Cannot drop " + new Relation(table, null).label() + ": " + IoErrors.explain(e),
                    e);
        }
    }

    @Override
    public List<String> names() {
        try {
            return duck
                    .fetch(
                            "select table_name from information_schema.tables where table_catalog = current_database() and table_schema = 'main' order by all")
                    .stream()
                    .map(row -> (String) row.get(0))
                    .toList();
        } catch (SQLException e) {
            throw IoErrors.unreadable("the database", IoErrors.explain(e), e);
        }
    }

    @Override
    public void close() {
        try (folder) {
            duck.close();
        }
    }
}

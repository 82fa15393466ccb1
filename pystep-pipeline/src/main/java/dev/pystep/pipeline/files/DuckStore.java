package dev.pystep.pipeline.files;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.internal.TempFolder;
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
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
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
        duck = new Duck(folder, allocator, file, new Queries());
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
    public Source read(Relation relation, long most, Duck scratch) throws IOException {
        String label = relation.label();
        try {
            String comment = relation.table().isEmpty() ? "" : commentOf(relation.table());
            // DuckDB would take a name that no table has for a file's.
            if (comment == null) {
                throw Source.unreadable(label, "it does not exist", null);
            }
            Source all = Sql.typed(
                    label,
                    query(relation),
                    duck.fetch("select column_name, column_type from (describe " + query(relation) + "\n)"));
            Map<String, Field> kept = hintsIn(comment);
            List<Field> hints = all.hints().stream()
                    .map(hint ->
                            hint.getType() instanceof ArrowType.Null ? kept.getOrDefault(hint.getName(), hint) : hint)
                    .toList();
            try (ArrowReader rows = new Source(
                            label, "from (" + all.query() + ") limit " + most, Source.UNCOUNTED, hints, List.of())
                    .read(duck.using(scratch.allocator(), scratch.queries()))) {
                return RowFile.of(rows, label, scratch.newFile(), scratch.allocator());
            }
        } catch (SQLException e) {
            throw Source.unreadable(label, Duck.explain(e), e);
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
            return ((Number) duck.using(allocator, queries)
                            .fetch("select count(*) from (" + query(relation) + "\n)")
                            .get(0)
                            .get(0))
                    .longValue();
        } catch (SQLException e) {
            throw Source.unreadable(relation.label(), Duck.explain(e), e);
        }
    }

    @Override
    public synchronized void write(ArrowReader rows, List<String> table, IfExists ifExists) throws IOException {
        Place place = Place.ofFile(new Relation(table, null).label(), Path.of(""), Format.PARQUET);
        List<Field> fields = rows.getVectorSchemaRoot().getSchema().getFields();
        if (fields.isEmpty()) {
            throw Sink.unwritable(place, "there are no fields", null);
        }
        Duck theirs = duck.using(
                rows.getVectorSchemaRoot().getFieldVectors().stream()
                        .filter(vector -> !(vector instanceof NullVector))
                        .findAny()
                        .map(FieldVector::getAllocator)
                        .orElse(allocator),
                duck.queries());
        try {
            boolean exists = commentOf(table) != null;
            if (exists && ifExists == IfExists.FAIL) {
                throw PystepException.invalid(
                        "Cannot write " + place.label() + ": it exists. Set `if_exists` to append or replace");
            }
            if (exists && ifExists == IfExists.APPEND) {
                requireSameTypes(fields, table, place);
                String columns = fields.stream().map(Sql::forQuery).collect(Collectors.joining(", "));
                Sink.run(
                        rows,
                        place,
                        from -> "insert into " + quoted(table) + " by name select " + columns + " from (" + from + ")",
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
                            : Sql.forQuery(field))
                    .collect(Collectors.joining(", "));
            String comment = ArrowFooter.encode(typed)
                    .map(hints -> Duck.literal(HINTS + hints))
                    .orElse("null");
            Sink.run(
                    rows,
                    place,
                    from -> (ifExists == IfExists.REPLACE ? "create or replace table " : "create table ")
                            + quoted(table) + " as select " + created + " from (" + from + "); comment on table "
                            + quoted(table) + " is " + comment,
                    theirs);
        } catch (SQLException e) {
            throw Sink.unwritable(place, Duck.explain(e), e);
        }
    }

    /** DuckDB would round a value into its column in silence. */
    private void requireSameTypes(List<Field> fields, List<String> table, Place place) throws IOException {
        Map<String, String> types = new HashMap<>();
        try (TempFolder temporary = TempFolder.create();
                Duck scratch = new Duck(temporary, allocator)) {
            read(new Relation(table, null), 0, scratch)
                    .hints()
                    .forEach(column -> types.put(column.getName().toLowerCase(Locale.ROOT), FieldTypes.nameOf(column)));
        }
        for (Field field : fields) {
            String type = types.get(field.getName().toLowerCase(Locale.ROOT));
            String given = FieldTypes.nameOf(field)
                    .replaceFirst("^(duration|time|timestamptz)_m?s$", "$1")
                    .replaceFirst("^string\\(\\d+\\)$", "string");
            if (type == null || !(type.equals(given) || field.getType() instanceof ArrowType.Null)) {
                throw Sink.unwritable(
                        place,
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
                    "Cannot drop " + new Relation(table, null).label() + ": " + Duck.explain(e),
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
            throw Source.unreadable("the database", Duck.explain(e), e);
        }
    }

    @Override
    public void close() {
        try (folder) {
            duck.close();
        }
    }
}

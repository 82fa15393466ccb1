package dev.pystep.io.jdbc;

import dev.pystep.FieldTypes;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.arrow.RowBuffer;
import dev.pystep.io.text.CellType;
import dev.pystep.io.text.ColumnBuilder;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.ValueType;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Streams a query's rows into a temporary file. So it runs once, and holds no lock while scripts do. */
public final class DatabaseInput {
    private DatabaseInput() {}

    /** At most so many rows. */
    public static Source open(Database database, String label, long most, Scratch scratch) throws IOException {
        try (Connection connection = database.login().connect(true)) {
            Query query = database.query() != null
                    ? database.query()
                    : Query.verbatim("select * from "
                            + TableName.of(database, connection).quoted());
            int maxRows = most < Integer.MAX_VALUE ? (int) Math.max(1, most) : 0;
            try (ResultSet rows = query.execute(connection, maxRows, scratch.queries())) {
                return Sources.first(copy(rows, database.login(), label, scratch), most);
            } finally {
                connection.rollback();
            }
        } catch (SQLException e) {
            throw IoErrors.unreadable(label, Database.explain(e), e);
        } catch (IOException e) {
            throw IoErrors.unreadable(label, IoErrors.explain(e), e);
        }
    }

    private static Source copy(ResultSet rows, Database.Login login, String label, Scratch scratch)
            throws SQLException, IOException {
        List<JdbcColumn> columns = JdbcColumn.of(rows.getMetaData(), login);
        List<Field> fields = columns.stream()
                .map(column -> FieldTypes.field(
                        column.name(), column.isLoose() ? "binary" : Objects.requireNonNull(column.type())))
                .toList();
        Fields.check(fields, "The result of " + label);
        List<ValueType> types = fields.stream().map(ValueType::of).toList();
        List<@Nullable LooseColumn> loose = columns.stream()
                .map(column -> column.isLoose() ? new LooseColumn(column, login.isSqlite()) : null)
                .toList();
        try (RowBuffer file = new RowBuffer(new Schema(fields), scratch)) {
            @Nullable Object[] row = new Object[fields.size()];
            for (long number = 1; rows.next(); number++) {
                scratch.queries().requireGoingOn();
                for (int i = 0; i < row.length; i++) {
                    try {
                        row[i] = loose.get(i) == null
                                ? JdbcColumn.read(rows, i + 1, types.get(i))
                                : loose.get(i).read(rows, i + 1);
                    } catch (SQLException | DateTimeException e) {
                        throw new IOException(
                                "the field '" + fields.get(i).getName() + "' in row " + number + " cannot be read ("
                                        + e.getMessage() + "): cast it in a `query`",
                                e);
                    }
                }
                file.add(row);
            }
            Map<String, CellType> found = new HashMap<>();
            for (int i = 0; i < row.length; i++) {
                if (loose.get(i) != null) {
                    found.put(fields.get(i).getName(), loose.get(i).type());
                }
            }
            return ColumnBuilder.retyped(file.source(label), found);
        }
    }
}

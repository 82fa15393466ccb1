package dev.pystep.io.jdbc;

import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import dev.pystep.io.Queries;
import dev.pystep.io.Scratch;
import dev.pystep.io.Source;
import dev.pystep.io.Store;
import dev.pystep.io.sql.SqlText;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.ipc.ArrowReader;

/** The tables of one login. Each call has a connection of its own. */
public record JdbcStore(Database.Login login) implements Store {
    private interface Work<T> {
        T run(Connection connection, Statement statement) throws SQLException;
    }

    private Database database(Relation relation) {
        Query query = relation.query() == null ? null : Query.verbatim(relation.query());
        return new Database(login, relation.table(), query, IfExists.FAIL);
    }

    @Override
    public Source read(Relation relation, long most, Scratch scratch) throws IOException {
        return DatabaseInput.open(database(relation), relation.label(), most, scratch);
    }

    @Override
    public long count(Relation relation, Queries queries) {
        return connected("read " + relation.label(), true, (connection, statement) -> {
            String from = relation.query() != null
                    ? "(" + new SqlText(relation.query(), login.dialect()).withoutEnd() + "\n) counted"
                    : TableName.of(database(relation), connection).quoted();
            ResultSet count = queries.watch(statement).executeQuery("select count(*) from " + from);
            count.next();
            return count.getLong(1);
        });
    }

    @Override
    public void write(ArrowReader rows, List<String> table, IfExists ifExists) throws IOException {
        Database target = new Database(login, table, null, ifExists);
        Place place =
                new Place(new Relation(table, null).label(), target, Format.TABLE, false, FormatOptions.NONE, null);
        try (Transactions transaction = new Transactions()) {
            transaction.prepare(target, place);
            transaction.write(rows, target, place);
            transaction.commit();
        }
    }

    @Override
    public void drop(List<String> table) {
        Relation relation = new Relation(table, null);
        connected("drop " + relation.label(), false, (connection, statement) -> {
            statement.execute(
                    "drop table " + TableName.of(database(relation), connection).quoted());
            connection.commit();
            return true;
        });
    }

    @Override
    public List<String> names() {
        return connected("use the database", true, (connection, statement) -> {
            List<String> names = new ArrayList<>();
            ResultSet tables = connection
                    .getMetaData()
                    .getTables(connection.getCatalog(), connection.getSchema(), "%", new String[] {
                        "TABLE", "PARTITIONED TABLE", "VIEW"
                    });
            while (tables.next()) {
                names.add(tables.getString("TABLE_NAME"));
            }
            return names;
        });
    }

    private <T> T connected(String act, boolean toRead, Work<T> work) {
        try (Connection connection = login.connect(toRead);
                Statement statement = connection.createStatement()) {
            return work.run(connection, statement);
        } catch (SQLException e) {
            throw new PystepException(PystepException.Code.DATA, "Cannot " + act + ": " + Database.explain(e), e);
        }
    }
}

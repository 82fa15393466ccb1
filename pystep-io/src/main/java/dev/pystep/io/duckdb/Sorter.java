package dev.pystep.io.duckdb;

import dev.pystep.PystepException;
import dev.pystep.io.Batches;
import dev.pystep.io.IoErrors;
import dev.pystep.io.Layouts;
import dev.pystep.io.OrderedTasks;
import dev.pystep.io.RowStream;
import dev.pystep.io.Scratch;
import dev.pystep.io.SortKey;
import dev.pystep.io.Source;
import dev.pystep.io.Sources;
import dev.pystep.io.arrow.RowFile;
import dev.pystep.spi.columns.RowSelection;
import dev.pystep.spi.columns.Vectors;
import dev.pystep.spi.types.Fields;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import dev.pystep.spi.util.Spelling;
import java.io.IOException;
import java.nio.LongBuffer;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Sorts a source of any size. DuckDB sees only the keys, and gives each row's rank. The rows themselves are dealt into buckets of
 * neighbouring ranks on disk, and each bucket is a split that one thread puts in order. So no value passes through DuckDB's types.
 */
public final class Sorter {
    private static final String NUMBER = "pystep row number";
    private static final String RANK = "pystep rank";
    private static final long BUCKET_BYTES = 6 << 20;
    private static final long MOST_JOINED_BYTES = 64 << 20;

    /** With more, each batch would be dealt out in crumbs. */
    private static final int MOST_BUCKETS = 512;

    private final Schema schema;
    private final Schema withRanks;
    private final BufferAllocator allocator;
    private final RowFile file;
    private final long rows;
    private final List<List<ArrowBlock>> buckets = new ArrayList<>();
    private long bucketRows;

    private Sorter(Schema input, long rows, Scratch scratch) throws IOException {
        this.rows = rows;
        allocator = scratch.allocator();
        ArrowType numbers = new ArrowType.Int(64, true);
        List<Field> fields = new ArrayList<>(input.getFields());
        fields.add(new Field(NUMBER, new FieldType(true, numbers, null, Map.of(Fields.ROW_NUMBER, "")), List.of()));
        schema = new Schema(fields);
        fields.add(Field.nullable(RANK, numbers));
        withRanks = new Schema(fields);
        file = new RowFile(scratch.newFile(), withRanks);
    }

    /**
     * Ties keep their order, and a last field keeps each row's number for messages.
     *
     * @param wanted the fields to keep. The others become stand-ins
     */
    public static Source sorted(
            Source source, List<SortKey> keys, Predicate<String> wanted, boolean withLineage, Duck duck)
            throws IOException {
        keys.forEach(key -> check(key, source));
        Scratch scratch = duck.scratch();
        try (RowStream ranks = ranks(source, keys, duck).stream(duck);
                RowStream rows = Sources.scan(source, wanted, withLineage, scratch)) {
            Sorter sorter = new Sorter(rows.schema(), source.rows(), scratch);
            try (RowFile file = sorter.file) {
                sorter.deal(rows.batches(), new Ranks(ranks.batches()));
            }
            return Sources.ofWhole(source.label(), sorter.schema, source.rows(), sorter.splits());
        }
    }

    private static void check(SortKey key, Source source) {
        List<Field> fields = source.schema().getFields();
        List<String> names = fields.stream().map(Field::getName).toList();
        if (!names.contains(key.field())) {
            throw PystepException.invalid("Cannot sort " + source.label() + " by the field '" + key.field()
                    + "', since there is none" + Spelling.advice(key.field(), names));
        }
        if (ValueType.of(fields.get(names.indexOf(key.field()))).kind() == Kind.NUMERIC) {
            throw PystepException.invalid("Cannot sort " + source.label() + " by the field '" + key.field()
                    + "', since `numeric` would sort as text: make it a decimal");
        }
    }

    /** Each row's rank from 0, in the order of the source's rows. */
    private static Query ranks(Source source, List<SortKey> keys, Duck duck) throws IOException {
        Set<String> names = keys.stream().map(SortKey::field).collect(Collectors.toSet());
        String ranks = duck.newTable();
        try (RowStream all = Sources.scan(source, names::contains, false, duck.scratch())) {
            RowStream values = all.keeping(
                    field -> names.contains(field.getName()), duck.scratch().allocator());
            String table = Feed.store(values, source.label(), duck).table();
            String number = Duck.identifier(NUMBER);
            String order = keys.stream().map(key -> sqlOf(key) + ", ").collect(Collectors.joining()) + number;
            String numbered = "(select *, row_number() over () as " + number + " from " + table + ")";
            String sorted = "(select " + number + " from " + numbered + " order by " + order + ")";
            duck.withAllCores(connection -> {
                try (Statement statement = duck.scratch().queries().watch(connection.createStatement())) {
                    statement.execute("create table " + ranks + " as select rank from (select " + number
                            + ", row_number() over () - 1 as rank from " + sorted + ") order by " + number);
                    return statement.execute("drop table " + table);
                }
            });
        } catch (SQLException e) {
            throw new PystepException(
                    PystepException.Code.DATA, "Cannot sort " + source.label() + ": " + IoErrors.explain(e), e);
        }
        return new Query(source.label(), "from " + ranks, List.of());
    }

    private static String sqlOf(SortKey key) {
        return Duck.identifier(key.field())
                + (key.descending() ? " desc" : " asc")
                + (key.nullsLast() ? " nulls last" : " nulls first");
    }

    /** Gives the ranks for batches of any length. */
    private static final class Ranks {
        private final Batches batches;
        private LongBuffer rest = LongBuffer.allocate(0);

        Ranks(Batches batches) {
            this.batches = batches;
        }

        long[] next(int count) throws IOException {
            LongBuffer ranks = LongBuffer.allocate(count);
            while (ranks.hasRemaining()) {
                if (!rest.hasRemaining()) {
                    try (VectorSchemaRoot batch = Objects.requireNonNull(batches.next())) {
                        rest = LongBuffer.wrap(longsOf(batch.getVector(0)));
                    }
                }
                int taken = Math.min(rest.remaining(), ranks.remaining());
                ranks.put(rest.slice(rest.position(), taken));
                rest.position(rest.position() + taken);
            }
            return ranks.array();
        }
    }

    private static long[] longsOf(FieldVector vector) {
        long[] values = new long[vector.getValueCount()];
        Vectors.view(vector.getDataBuffer()).asLongBuffer().get(values);
        return values;
    }

    private void deal(Batches batches, Ranks ranks) throws IOException {
        try (OrderedTasks<Map<Integer, ArrowBlock>> tasks = new OrderedTasks<>(
                blocks -> blocks.forEach((bucket, block) -> buckets.get(bucket).add(block)))) {
            long number = 1;
            for (VectorSchemaRoot next; (next = batches.next()) != null; ) {
                try (VectorSchemaRoot batch = next) {
                    long bytes = Vectors.bytesOf(batch);
                    if (buckets.isEmpty()) {
                        chooseBuckets(1 + bytes / Math.max(1, batch.getRowCount()));
                    }
                    long[] ranked = ranks.next(batch.getRowCount());
                    VectorSchemaRoot numbered = numbered(batch, number, ranked);
                    number += ranked.length;
                    tasks.submit(2 * bytes, () -> deal(numbered, ranked));
                }
            }
            tasks.finish();
        }
    }

    private void chooseBuckets(long bytesPerRow) {
        // Later rows may be larger than the first ones, so a bucket never has very many.
        long fitting = Math.max(1, Math.min(1 << 18, BUCKET_BYTES / bytesPerRow));
        bucketRows = Math.max(fitting, 1 + (rows - 1) / MOST_BUCKETS);
        for (long first = 0; first < rows; first += bucketRows) {
            buckets.add(new ArrayList<>());
        }
    }

    private VectorSchemaRoot numbered(VectorSchemaRoot batch, long first, long[] ranks) {
        int fields = batch.getFieldVectors().size();
        return Vectors.build(withRanks, ranks.length, allocator, (i, target) -> {
            if (i < fields) {
                Vectors.share(batch.getVector(i), target);
            } else {
                Vectors.fill(
                        target,
                        i > fields
                                ? ranks
                                : LongStream.range(first, first + ranks.length).toArray());
            }
        });
    }

    /** Closes the batch. */
    private Map<Integer, ArrowBlock> deal(VectorSchemaRoot batch, long[] ranks) throws IOException {
        int[] starts = new int[buckets.size() + 1];
        try (batch;
                VectorSchemaRoot grouped =
                        Layouts.take(List.of(batch), RowSelection.of(byBucket(ranks, starts)), allocator)) {
            Map<Integer, ArrowBlock> blocks = new HashMap<>();
            for (int bucket = 0; bucket < buckets.size(); bucket++) {
                RowSelection own = RowSelection.range(starts[bucket], starts[bucket + 1] - starts[bucket]);
                if (own.rows() > 0) {
                    try (VectorSchemaRoot part = Layouts.take(List.of(grouped), own, allocator)) {
                        blocks.put(bucket, file.add(part));
                    }
                }
            }
            return blocks;
        }
    }

    /** A counting sort, which also fills in where each bucket's rows start. */
    private int[] byBucket(long[] ranks, int[] starts) {
        for (long rank : ranks) {
            starts[(int) (rank / bucketRows) + 1]++;
        }
        for (int bucket = 1; bucket < starts.length; bucket++) {
            starts[bucket] += starts[bucket - 1];
        }
        int[] next = starts.clone();
        int[] order = new int[ranks.length];
        for (int row = 0; row < ranks.length; row++) {
            order[next[(int) (ranks[row] / bucketRows)]++] = row;
        }
        return order;
    }

    private List<Sources.WholeSplit> splits() {
        return buckets.stream()
                .<Sources.WholeSplit>map(blocks -> each -> new Bucket(blocks, each))
                .toList();
    }

    /** The rows of one bucket, in the order of their ranks. */
    private final class Bucket implements Batches {
        private final BufferAllocator allocator;
        private final List<VectorSchemaRoot> parts = new ArrayList<>();

        /** By rank, each row's part in the upper half and its place there in the lower. */
        private final long[] places;

        private final int batchRows;
        private int next;

        Bucket(List<ArrowBlock> blocks, BufferAllocator allocator) throws IOException {
            this.allocator = allocator;
            long bytes;
            try (Batches stored = file.read(blocks, allocator)) {
                for (VectorSchemaRoot part; (part = stored.next()) != null; ) {
                    parts.add(part);
                }
                bytes = parts.stream().mapToLong(Vectors::bytesOf).sum();
                // Rows are far quicker to take from one batch, but that must not outgrow its offsets.
                if (bytes < MOST_JOINED_BYTES) {
                    joinParts();
                }
            } catch (IOException | RuntimeException e) {
                close();
                throw e;
            }
            places = new long
                    [parts.stream().mapToInt(VectorSchemaRoot::getRowCount).sum()];
            for (int part = 0; part < parts.size(); part++) {
                place(longsOf(parts.get(part).getVector(RANK)), part);
            }
            batchRows = (int) Math.max(1, Math.min(1 << 16, MOST_BYTES / (1 + bytes / places.length)));
        }

        private void joinParts() {
            RowSelection all = new RowSelection();
            for (int part = 0; part < parts.size(); part++) {
                all.add(part, 0, parts.get(part).getRowCount());
            }
            VectorSchemaRoot joined = Layouts.take(parts, all, allocator);
            close();
            parts.add(joined);
        }

        private void place(long[] ranks, int part) {
            for (int row = 0; row < ranks.length; row++) {
                places[(int) (ranks[row] % bucketRows)] = (long) part << 32 | row;
            }
        }

        @Override
        public @Nullable VectorSchemaRoot next() {
            int count = Math.min(batchRows, places.length - next);
            RowSelection order = new RowSelection(count);
            for (int end = next + count; next < end; next++) {
                order.add((int) (places[next] >> 32), (int) places[next], 1);
            }
            return count == 0 ? null : Layouts.take(parts, order, allocator);
        }

        @Override
        public void close() {
            parts.forEach(VectorSchemaRoot::close);
            parts.clear();
        }
    }
}

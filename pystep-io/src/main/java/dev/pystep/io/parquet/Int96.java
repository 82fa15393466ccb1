package dev.pystep.io.parquet;

import dev.pystep.io.OrderedTasks;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Type;

/** The timestamps of Hive, Impala and Spark, which are the nanoseconds of a day and then its Julian number. */
final class Int96 {

    private static final long EPOCH_DAY = 2_440_588;
    private static final long NANOS_A_DAY = 86_400_000_000_000L;

    private record Survey(boolean hasNanoseconds, boolean hasFarYears) {}

    private Int96() {}

    /** Gives ticks of so many nanoseconds since 1970, and throws an {@link ArithmeticException} if they overflow. */
    static long read(byte[] bytes, int at, long tick) {
        long days = Bytes.getInt(bytes, at + Long.BYTES) - EPOCH_DAY;
        long ticks = Math.floorDiv(Bytes.getLong(bytes, at), tick);
        long ticksADay = NANOS_A_DAY / tick;
        // The earliest timestamps would overflow if they were counted from the start of their day.
        return days < 0
                ? Math.addExact(Math.multiplyExact(days + 1, ticksADay), ticks - ticksADay)
                : Math.addExact(Math.multiplyExact(days, ticksADay), ticks);
    }

    static void write(long ticks, long tick, byte[] bytes, int at) {
        long ticksADay = NANOS_A_DAY / tick;
        Bytes.putLong(bytes, at, Math.floorMod(ticks, ticksADay) * tick);
        Bytes.putInt(bytes, at + Long.BYTES, Math.toIntExact(Math.floorDiv(ticks, ticksADay) + EPOCH_DAY));
    }

    /** INT96 has both nanoseconds and all years, and Arrow's types only one or the other, so the values must decide. */
    static boolean needsNanoseconds(ParquetFile file) throws IOException {
        // Spark's timestamps have microseconds.
        if (file.metadata.containsKey("org.apache.spark.version")) {
            return false;
        }
        List<Survey> surveys = new ArrayList<>();
        for (ParquetField field : file.fields) {
            for (ColumnDescriptor column : field.columns()) {
                if (column.type() == Type.INT96) {
                    survey(file, field, column, surveys);
                }
            }
        }
        boolean needed = !surveys.isEmpty() && surveys.stream().anyMatch(Survey::hasNanoseconds);
        if (needed && surveys.stream().anyMatch(Survey::hasFarYears)) {
            throw new ParquetException(
                    "its INT96 timestamps have both nanoseconds and years outside 1678 to 2261, which no type holds");
        }
        return needed;
    }

    private static void survey(ParquetFile file, ParquetField field, ColumnDescriptor column, List<Survey> surveys)
            throws IOException {
        try (OrderedTasks<Survey> tasks = new OrderedTasks<>(surveys::add)) {
            for (RowGroup group : file.footer.getRow_groups()) {
                if (group.getNum_rows() > 0) {
                    tasks.submit(0, () -> survey(new InputGroup(file, group, 0), field, column));
                }
            }
            tasks.finish();
        }
    }

    private static Survey survey(InputGroup group, ParquetField field, ColumnDescriptor column) throws IOException {
        boolean hasNanoseconds = false;
        boolean hasFarYears = false;
        try (FileChannel channel = group.file.open()) {
            ColumnReader reader =
                    new ColumnReader(group, channel, field, column, new ColumnReader.Buffers(new Bytes()));
            for (ColumnData window; (window = reader.nextWindow()) != null; ) {
                for (int i = 0; i < window.valueCount; i++) {
                    int at = window.values.start(window.ids[i]);
                    hasNanoseconds |= Bytes.getLong(window.values.data, at) % 1000 != 0;
                    hasFarYears = hasFarYears || !fitsNanoseconds(window.values.data, at);
                }
            }
        }
        return new Survey(hasNanoseconds, hasFarYears);
    }

    private static boolean fitsNanoseconds(byte[] bytes, int at) {
        try {
            read(bytes, at, 1);
            return true;
        } catch (ArithmeticException e) {
            return false;
        }
    }

    /** The node's field with nanoseconds for every INT96 in it. */
    static Field inNanoseconds(Node node, Field field) {
        List<Field> children = new ArrayList<>();
        for (int i = 0; i < node.children().size(); i++) {
            children.add(
                    inNanoseconds(node.children().get(i), field.getChildren().get(i)));
        }
        ArrowType type = node.isLeaf() && node.column().type() == Type.INT96
                ? new ArrowType.Timestamp(TimeUnit.NANOSECOND, null)
                : field.getType();
        return ArrowTypes.with(field, type, field.getMetadata(), children);
    }
}

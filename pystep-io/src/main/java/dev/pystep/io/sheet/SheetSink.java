package dev.pystep.io.sheet;

import dev.pystep.io.IoErrors;
import dev.pystep.io.Place;
import dev.pystep.io.Rows;
import dev.pystep.io.Sink;
import dev.pystep.io.text.NumberShape;
import dev.pystep.io.text.ValueTexts;
import dev.pystep.spi.columns.JavaValues;
import dev.pystep.spi.types.Kind;
import dev.pystep.spi.types.ValueType;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.jspecify.annotations.Nullable;

/** Writes a workbook of one sheet. Text is never a formula, and a value that a cell would change is text or refused. */
public final class SheetSink implements Sink {
    private static final int MOST_ROWS = 1_048_575;
    private static final int MOST_COLUMNS = 16_384;
    private static final int MOST_CHARACTERS = 32_767;
    private static final Pattern NOT_IN_XML = Pattern.compile("[\\x00-\\x08\\x0B\\x0C\\x0E-\\x1F\\uFFFE\\uFFFF]");
    /** Spreadsheets read this as the character of that number. */
    private static final Pattern ESCAPE = Pattern.compile("_(?=x\\p{XDigit}{4}_)");
    /** Before March 1900 spreadsheets disagree by a day. */
    private static final LocalDate FIRST_DAY = LocalDate.of(1900, 3, 1);

    private final String label;
    private final List<ValueType> types;
    private final OutputStream bytes;
    private final Workbook book;
    private final Worksheet sheet;
    private int written;

    public SheetSink(Rows rows, Place place, Path file) throws IOException {
        label = rows.label();
        types = rows.schema().getFields().stream().map(ValueType::of).toList();
        if (types.size() > MOST_COLUMNS) {
            throw IoErrors.unwritable(label, "a sheet has at most 16,384 columns", null);
        }
        bytes = new BufferedOutputStream(Files.newOutputStream(file));
        book = new Workbook(bytes, "pystep", "0.1");
        sheet = book.newWorksheet(Objects.requireNonNullElse(place.options().sheet(), "Sheet1"));
        for (int column = 0; column < types.size(); column++) {
            ValueType type = types.get(column);
            String name = type.field().getName();
            sheet.width(column, Math.max(type.kind() == Kind.TIMESTAMP ? 24 : 14, Math.min(60, name.length() + 2)));
            put(0, column, name, type);
        }
    }

    @Override
    public void write(VectorSchemaRoot batch) throws IOException {
        try (batch) {
            if ((long) written + batch.getRowCount() > MOST_ROWS) {
                throw IoErrors.unwritable(
                        label, "a sheet has at most 1,048,575 rows below its header. Write CSV or Parquet", null);
            }
            for (int column = 0; column < types.size(); column++) {
                List<Object> values = JavaValues.of(batch.getVector(column), types.get(column));
                for (int at = 0; at < values.size(); at++) {
                    put(1 + written + at, column, values.get(at), types.get(column));
                }
            }
            written += batch.getRowCount();
        }
        sheet.flush();
    }

    @Override
    public void finish(Set<String> unchanged) throws IOException {
        book.finish();
    }

    @Override
    public void close() throws IOException {
        bytes.close();
    }

    private void put(int row, int column, @Nullable Object value, ValueType type) {
        try {
            if (value instanceof String text) {
                putText(row, column, text);
            } else if (value instanceof Boolean truth) {
                sheet.value(row, column, truth);
            } else if (value instanceof Number number && isExact(number)) {
                sheet.value(row, column, number instanceof Double ? number : new BigDecimal(number.toString()));
            } else if (value instanceof Temporal || value instanceof Duration) {
                putMoment(row, column, value);
            } else if (value != null) {
                putText(row, column, ValueTexts.of(value, type));
            }
        } catch (IllegalArgumentException e) {
            throw IoErrors.unwritable(
                    label, "the field '" + type.field().getName() + "' in row " + row + " " + e.getMessage(), e);
        }
    }

    /** Of a number that is not a double, spreadsheets keep 15 digits. */
    private static boolean isExact(Number number) {
        if (number instanceof Double floating) {
            return Double.isFinite(floating);
        }
        BigDecimal exact = new BigDecimal(number.toString()).stripTrailingZeros();
        return exact.precision() - Math.min(exact.scale(), 0) <= NumberShape.SAFE_DIGITS;
    }

    private void putText(int row, int column, String text) {
        refuseIf(text.length() > MOST_CHARACTERS, "has more than the 32,767 characters that a cell holds");
        refuseIf(NOT_IN_XML.matcher(text).find(), "has a control character, which a sheet cannot hold");
        sheet.inlineString(row, column, ESCAPE.matcher(text).replaceAll("_x005F_"));
    }

    private void putMoment(int row, int column, Object value) {
        refuseIf(
                value instanceof Instant,
                "has a time zone, which a sheet cannot hold. Make it text, or naive, in the script");
        LocalDateTime moment = value instanceof LocalDate day
                ? day.atStartOfDay()
                : value instanceof LocalDateTime given ? given : null;
        refuseIf(
                moment != null && (moment.isBefore(FIRST_DAY.atStartOfDay()) || moment.getYear() > 9999),
                "is before March 1900 or after 9999, which a sheet cannot hold. Make it text in the script");
        Duration span = moment != null
                ? Duration.between(SheetInput.DAY_ZERO, moment)
                : value instanceof LocalTime time ? Duration.ofNanos(time.toNanoOfDay()) : (Duration) value;
        refuseIf(
                span.toNanosPart() % 1_000_000 != 0,
                "is finer than the milliseconds that a sheet holds. Round it, or make it text, in the script");
        refuseIf(
                span.isNegative(), "is a negative duration, which a sheet cannot show. Make it a number in the script");
        String clock = span.toNanosPart() == 0 ? ":mm:ss" : ":mm:ss.000";
        sheet.value(row, column, span.toMillis() / 86_400_000.0);
        sheet.style(row, column)
                .format(
                        value instanceof LocalDate
                                ? "yyyy-mm-dd"
                                : moment != null
                                        ? "yyyy-mm-dd hh" + clock
                                        : (value instanceof Duration ? "[h]" : "hh") + clock)
                .set();
    }

    private static void refuseIf(boolean wrong, String why) {
        if (wrong) {
            throw new IllegalArgumentException(why);
        }
    }
}

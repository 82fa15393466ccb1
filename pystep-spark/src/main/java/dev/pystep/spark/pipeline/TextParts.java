package dev.pystep.spark.pipeline;

import dev.pystep.FieldTypes;
import dev.pystep.PystepException;
import dev.pystep.io.Format;
import dev.pystep.io.Place;
import dev.pystep.spark.internal.Job;
import dev.pystep.spark.internal.SparkTypes;
import dev.pystep.spi.types.Kind;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** CSV and JSON Lines through Spark's writers, which are kept from changing a value or losing a row. */
final class TextParts {
    private TextParts() {}

    /** Refuses, before any row runs, the fields that would not come out as they are. */
    static void check(StructType fields, Place place) {
        boolean isCsv = place.format().isDelimited();
        for (Field field :
                SparkTypes.toArrow(fields, "The output " + place.label()).getFields()) {
            if (SparkTypes.has(
                    field,
                    type -> type.kind() == Kind.BINARY
                            || type.kind() == Kind.DURATION
                            || (isCsv ? !type.children().isEmpty() : type.kind() == Kind.JSON))) {
                throw PystepException.invalid(
                        "Cannot write " + place.label() + ": Spark's " + place.format() + " cannot hold the field '"
                                + field.getName() + "' of type " + FieldTypes.nameOf(field) + ". Write Parquet");
            }
        }
    }

    static void write(Dataset<Row> rows, Place place, String folder) {
        // Spark's defaults keep only milliseconds, trim text, and leave out nulls.
        DataFrameWriter<Row> writer = rows.select(Stream.of(rows.schema().fields())
                        .map(field ->
                                exact(field, rows.columns().length == 1, place).as(field.name()))
                        .toArray(Column[]::new))
                .write()
                .option("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX")
                .option("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS")
                .option("compression", place.gzip() ? "gzip" : "none");
        if (place.format().isJson()) {
            writer.option("ignoreNullFields", false).json(folder);
            return;
        }
        char delimiter =
                Objects.requireNonNullElse(place.options().delimiter(), place.format() == Format.TSV ? '\t' : ',');
        writer.option("header", true)
                .option("sep", String.valueOf(delimiter).replace("\\", "\\\\"))
                .option("escape", "\"")
                .option("ignoreLeadingWhiteSpace", false)
                .option("ignoreTrailingWhiteSpace", false)
                .csv(folder);
    }

    private static Column exact(StructField field, boolean isOnly, Place place) {
        Column value = Job.column(field.name());
        if (place.format().isJson()) {
            return functions
                    .when(
                            isNotFinite(value, field.dataType()),
                            refusal(
                                    place,
                                    "the field '" + field.name() + "' holds NaN or an infinity, which JSON cannot"))
                    .otherwise(value);
        }
        Column plain = field.dataType() instanceof DecimalType ? value.cast(DataTypes.StringType) : value;
        return isOnly
                ? functions.coalesce(plain, refusal(place, "Spark's CSV would lose a row whose only value is null"))
                : plain;
    }

    private static Column isNotFinite(Column value, DataType type) {
        if (type instanceof StructType struct) {
            return Stream.of(struct.fields())
                    .map(field -> isNotFinite(value.getField(field.name()), field.dataType()))
                    .reduce(functions.lit(false), Column::or);
        }
        if (type instanceof ArrayType array) {
            return functions.exists(value, item -> isNotFinite(item, array.elementType()));
        }
        if (type instanceof MapType map) {
            return functions.exists(functions.map_values(value), item -> isNotFinite(item, map.valueType()));
        }
        // Spark's NaN is greater than any number.
        return type.equals(DataTypes.DoubleType) || type.equals(DataTypes.FloatType)
                ? functions.abs(value).gt(Double.MAX_VALUE)
                : functions.lit(false);
    }

    private static Column refusal(Place place, String why) {
        return functions.raise_error(functions.lit("Cannot write " + place.label() + ": " + why + ". Write Parquet"));
    }
}

package dev.pystep.io.csv;

import dev.pystep.io.DateFormat;
import dev.pystep.io.Format;
import dev.pystep.io.FormatOptions;
import dev.pystep.io.Place;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a file of cells is spelt.
 *
 * @param spaced whether a space follows each delimiter
 * @param dateFormat null for ISO 8601
 */
record CsvDialect(
        char delimiter,
        boolean spaced,
        char decimalMark,
        @Nullable DateFormat dateFormat,
        Charset charset,
        boolean hasBom,
        String lineEnding) {

    /** That of an output: its own options, and for the rest those of the input that it is like, or else the usual ones. */
    static CsvDialect of(Place output, @Nullable CsvSource like) {
        FormatOptions options = output.options();
        CsvDialect base = like != null
                ? like.dialect()
                : new CsvDialect(
                        output.format() == Format.TSV ? '\t' : ',',
                        false,
                        '.',
                        null,
                        StandardCharsets.UTF_8,
                        false,
                        "\n");
        Charset charset = Objects.requireNonNullElse(options.encoding(), base.charset);
        // Java's UTF-16 would put a byte-order mark before each batch.
        boolean needsBom = charset.equals(StandardCharsets.UTF_16);
        boolean isUnicode = charset.name().startsWith("UTF-");
        return new CsvDialect(
                Objects.requireNonNullElse(options.delimiter(), base.delimiter),
                options.delimiter() == null && base.spaced,
                Objects.requireNonNullElse(options.decimalSeparator(), base.decimalMark),
                options.dateFormat() != null ? options.dateFormat() : base.dateFormat,
                needsBom ? StandardCharsets.UTF_16LE : charset,
                Objects.requireNonNullElse(options.written().bom(), needsBom || (base.hasBom && isUnicode)),
                Objects.requireNonNullElse(options.written().lineEnding(), base.lineEnding));
    }
}

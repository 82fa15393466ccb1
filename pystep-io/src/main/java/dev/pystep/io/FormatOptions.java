package dev.pystep.io;

import dev.pystep.PystepException;
import dev.pystep.spi.util.Spelling;
import java.io.Serializable;
import java.nio.charset.Charset;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How to read text and sheets. What is null is found out from the file. An output heeds the delimiter and the sheet.
 *
 * @param types by field, or for all others under {@code *}
 * @param maxErrors how many lines may be malformed; null for any number
 */
public record FormatOptions(
        @Nullable Character delimiter,
        @Nullable Charset encoding,
        boolean header,
        @Nullable Integer skip,
        Set<String> nulls,
        @Nullable Character decimalSeparator,
        @Nullable DateFormat dateFormat,
        @Nullable Boolean keepBlankRows,
        Map<String, String> types,
        @Nullable String sheet,
        @Nullable MaxErrors maxErrors,
        Written written)
        implements Serializable {
    public static final FormatOptions NONE = new FormatOptions(
            null,
            null,
            true,
            null,
            Set.of(),
            null,
            null,
            null,
            Map.of(),
            null,
            null,
            new Written(null, null, null, null));

    /**
     * The options that only an output has.
     *
     * @param like the input whose way of saving is the default for the other options
     */
    public record Written(
            @Nullable String like,
            @Nullable Boolean bom,
            @Nullable String lineEnding,
            @Nullable String compression) implements Serializable {}

    /** A charset and a date format travel by name. */
    private record Sent(
            FormatOptions rest,
            @Nullable String encoding,
            @Nullable String dateFormat) implements Serializable {
        private Object readResolve() {
            return rest.with(
                    encoding == null ? null : Charset.forName(encoding),
                    dateFormat == null ? null : new DateFormat(dateFormat),
                    rest.types);
        }
    }

    private Object writeReplace() {
        return encoding == null && dateFormat == null
                ? this
                : new Sent(
                        with(null, null, types),
                        Objects.toString(encoding, null),
                        dateFormat == null ? null : dateFormat.pattern());
    }

    public FormatOptions with(@Nullable Charset encoding, @Nullable DateFormat dateFormat, Map<String, String> types) {
        return new FormatOptions(
                delimiter,
                encoding,
                header,
                skip,
                nulls,
                decimalSeparator,
                dateFormat,
                keepBlankRows,
                types,
                sheet,
                maxErrors,
                written);
    }

    public void requireKnown(String label, Collection<String> fields) {
        for (String name : types.keySet()) {
            if (!name.equals("*") && !fields.isEmpty() && !fields.contains(name)) {
                throw PystepException.invalid("`types` names the field '" + name + "', which " + label
                        + " does not have" + Spelling.advice(name, fields));
            }
        }
    }
}

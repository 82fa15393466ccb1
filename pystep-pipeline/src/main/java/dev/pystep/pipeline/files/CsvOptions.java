package dev.pystep.pipeline.files;

import java.nio.charset.Charset;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How to read delimited text. What is null is found out from the file. */
public record CsvOptions(
        @Nullable Character delimiter,
        @Nullable Charset encoding,
        boolean header,
        @Nullable Integer skip,
        Set<String> nulls,
        @Nullable Character decimalSeparator,
        @Nullable String dateFormat,
        @Nullable Boolean keepBlankRows) {
    public static final CsvOptions NONE = new CsvOptions(null, null, true, null, Set.of(), null, null, null);
}

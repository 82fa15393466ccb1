package dev.pystep.io;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One entry of {@code order_by}, such as {@code ts desc nulls last}. */
public record SortKey(String field, boolean descending, boolean nullsLast) {
    private static final Pattern FORM = Pattern.compile("(?is)(.*?)(?:\\s+(asc|desc))?(?:\\s+nulls\\s+(first|last))?");

    public static SortKey parse(String text) {
        Matcher parts = FORM.matcher(text);
        return parts.matches()
                ? new SortKey(
                        parts.group(1),
                        "desc".equalsIgnoreCase(parts.group(2)),
                        "last".equalsIgnoreCase(parts.group(3)))
                : ascending(text);
    }

    public static SortKey ascending(String field) {
        return new SortKey(field, false, false);
    }
}

package dev.pystep.internal.compiler.runtime;

import static dev.pystep.internal.compiler.runtime.Fallback.unless;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Text and lists of text, as far as that needs no knowledge of Unicode. No text here has a surrogate. */
public final class Strings {
    /** Far below the limit of a value, which CPython alone reports. */
    static final int MOST_CHARACTERS = 1 << 22;

    private Strings() {}

    private static void requireModest(long length) {
        unless(length <= MOST_CHARACTERS);
    }

    /** An index that must exist. */
    private static int place(long index, int length) {
        long at = index < 0 ? index + length : index;
        unless(at >= 0 && at < length);
        return (int) at;
    }

    /** A slice's bound. */
    private static int clipped(long index, int length) {
        return (int) Math.max(0, Math.min(length, index < 0 ? index + length : index));
    }

    @Python("+")
    public static String concatenate(String a, String b) {
        requireModest((long) a.length() + b.length());
        return a.concat(b);
    }

    @Python("*")
    public static String repeat(String text, long times) {
        requireModest(times);
        requireModest(text.length() * Math.max(0, times));
        return text.repeat((int) Math.max(0, times));
    }

    @Python("*")
    public static String repeat(long times, String text) {
        return repeat(text, times);
    }

    @Python("len")
    public static long length(String text) {
        return text.length();
    }

    @Python("len")
    public static long length(List<String> items) {
        return items.size();
    }

    @Python("[]")
    public static String item(String text, long index) {
        return String.valueOf(text.charAt(place(index, text.length())));
    }

    @Python("[]")
    public static String item(List<String> items, long index) {
        return items.get(place(index, items.size()));
    }

    @Python("[:]")
    public static String slice(String text, long from, long to) {
        int start = clipped(from, text.length());
        return text.substring(start, Math.max(start, clipped(to, text.length())));
    }

    @Python("[:]")
    public static List<String> slice(List<String> items, long from, long to) {
        int start = clipped(from, items.size());
        return items.subList(start, Math.max(start, clipped(to, items.size())));
    }

    @Python("[::-1]")
    public static String reversed(String text) {
        return new StringBuilder(text).reverse().toString();
    }

    @Python("[::-1]")
    public static List<String> reversed(List<String> items) {
        List<String> copy = new ArrayList<>(items);
        Collections.reverse(copy);
        return copy;
    }

    @Python("in")
    public static boolean isIn(String part, String text) {
        return text.contains(part);
    }

    @Python("in")
    public static boolean isIn(String item, List<String> items) {
        return items.contains(item);
    }

    @Python("list")
    public static List<String> list() {
        return new ArrayList<>();
    }

    /** To a list that is still being made. */
    @Python("append")
    public static List<String> append(List<String> items, String item) {
        requireModest((items.size() + 1L) * (item.length() + 16));
        items.add(item);
        return items;
    }

    @Python("unpack")
    public static List<String> unpack(List<String> items, long count) {
        unless(items.size() == count);
        return items;
    }

    @Python("ord")
    public static long code(String text) {
        unless(text.length() == 1);
        return text.charAt(0);
    }

    @Python("chr")
    public static String character(long code) {
        unless(code >= 0 && code < Character.MIN_SURROGATE);
        return String.valueOf((char) code);
    }

    @Python(".startswith()")
    public static boolean startsWith(String text, String start) {
        return text.startsWith(start);
    }

    @Python(".endswith()")
    public static boolean endsWith(String text, String end) {
        return text.endsWith(end);
    }

    @Python(".removeprefix()")
    public static String withoutStart(String text, String start) {
        return text.startsWith(start) ? text.substring(start.length()) : text;
    }

    @Python(".removesuffix()")
    public static String withoutEnd(String text, String end) {
        return text.endsWith(end) ? text.substring(0, text.length() - end.length()) : text;
    }

    @Python(".find()")
    public static long find(String text, String part) {
        return text.indexOf(part);
    }

    @Python(".rfind()")
    public static long findLast(String text, String part) {
        return text.lastIndexOf(part);
    }

    @Python(".index()")
    public static long index(String text, String part) {
        int at = text.indexOf(part);
        unless(at >= 0);
        return at;
    }

    @Python(".count()")
    public static long count(String text, String part) {
        return part.isEmpty() ? text.length() + 1 : split(text, part).size() - 1;
    }

    @Python(".replace()")
    public static String replace(String text, String old, String other) {
        if ((text.length() + 1L) * other.length() > MOST_CHARACTERS - text.length()) {
            requireModest(text.length() + count(text, old) * other.length());
        }
        return text.replace(old, other);
    }

    @Python(".replace()")
    public static String replace(String text, String old, String other, long most) {
        return join(other, split(text, old, most));
    }

    @Python(".join()")
    public static String join(String between, List<String> items) {
        long length = 0;
        for (String item : items) {
            length += item.length() + between.length();
        }
        requireModest(length);
        return String.join(between, items);
    }

    @Python(".split()")
    public static List<String> split(String text, String at) {
        return split(text, at, -1);
    }

    @Python(".split()")
    public static List<String> split(String text, String at, long most) {
        unless(!at.isEmpty());
        List<String> parts = new ArrayList<>(4);
        int start = 0;
        for (int end; parts.size() != most && (end = text.indexOf(at, start)) >= 0; start = end + at.length()) {
            parts.add(text.substring(start, end));
        }
        parts.add(text.substring(start));
        return parts;
    }

    @Python(".rsplit()")
    public static List<String> splitFromEnd(String text, String at, long most) {
        List<String> parts = reversed(split(reversed(text), reversed(at), most));
        parts.replaceAll(Strings::reversed);
        return parts;
    }

    @Python(".strip()")
    public static String strip(String text, String characters) {
        return stripEnd(stripStart(text, characters), characters);
    }

    @Python(".lstrip()")
    public static String stripStart(String text, String characters) {
        int start = 0;
        while (start < text.length() && characters.indexOf(text.charAt(start)) >= 0) {
            start++;
        }
        return text.substring(start);
    }

    @Python(".rstrip()")
    public static String stripEnd(String text, String characters) {
        int end = text.length();
        while (end > 0 && characters.indexOf(text.charAt(end - 1)) >= 0) {
            end--;
        }
        return text.substring(0, end);
    }

    @Python(".zfill()")
    public static String zeroFill(String text, long width) {
        int sign = text.startsWith("-") || text.startsWith("+") ? 1 : 0;
        return text.substring(0, sign) + padding(text, width, "0") + text.substring(sign);
    }

    @Python(".ljust()")
    public static String padEnd(String text, long width) {
        return padEnd(text, width, " ");
    }

    @Python(".ljust()")
    public static String padEnd(String text, long width, String fill) {
        return text + padding(text, width, fill);
    }

    @Python(".rjust()")
    public static String padStart(String text, long width) {
        return padStart(text, width, " ");
    }

    @Python(".rjust()")
    public static String padStart(String text, long width, String fill) {
        return padding(text, width, fill) + text;
    }

    static String padding(String text, long width, String fill) {
        unless(fill.length() == 1);
        return width <= text.length() ? "" : repeat(fill, width - text.length());
    }

    @Python(".isascii()")
    public static boolean isAscii(String text) {
        return text.chars().allMatch(each -> each < 128);
    }
}

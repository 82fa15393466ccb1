package dev.pystep.spi.util;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** Advice on a name that is not known. */
public final class Spelling {
    private static final int MAX_LISTED = 30;

    private Spelling() {}

    /** A sentence to append to a message: the nearest known name if one is near, else the known names. */
    public static String advice(String name, Collection<String> known) {
        return nearest(name, known)
                .map(nearest -> ". Did you mean '" + nearest + "'?")
                .orElseGet(() -> known.isEmpty() ? "" : ". Choose from: " + listed(known));
    }

    public static Optional<String> nearest(String name, Collection<String> known) {
        return known.stream()
                .min(Comparator.comparingInt(each -> distance(name, each)))
                .filter(nearest -> distance(name, nearest) <= 1 + Math.min(name.length(), nearest.length()) / 3);
    }

    private static String listed(Collection<String> names) {
        String more = names.size() > MAX_LISTED ? ", ..." : "";
        return names.stream().limit(MAX_LISTED).collect(Collectors.joining(", ", "", more));
    }

    /** Levenshtein's, ignoring case. */
    private static int distance(String first, String second) {
        String a = first.toLowerCase(Locale.ROOT);
        String b = second.toLowerCase(Locale.ROOT);
        int[] costs = new int[b.length() + 1];
        Arrays.setAll(costs, j -> j);
        for (int i = 1; i <= a.length(); i++) {
            int diagonal = costs[0];
            costs[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                diagonal = costs[j];
                costs[j] = Math.min(replace, 1 + Math.min(costs[j], costs[j - 1]));
            }
        }
        return costs[b.length()];
    }
}

package dev.pystep.spi.columns;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A choice of rows from one or more sources, as stretches of neighbouring rows. */
public final class RowSelection {
    private int[] triples;
    private int count;
    private int rows;
    private int @Nullable [] places;

    public RowSelection() {
        this(4);
    }

    /** With room for so many runs from the start. */
    public RowSelection(int capacity) {
        triples = new int[3 * Math.max(1, capacity)];
    }

    /** These rows of the first source. */
    public static RowSelection of(int[] places) {
        RowSelection runs = new RowSelection(places.length);
        for (int place : places) {
            runs.add(0, place, 1);
        }
        runs.places = places;
        return runs;
    }

    public static RowSelection range(int start, int length) {
        return new RowSelection().add(0, start, length);
    }

    public RowSelection add(int source, int start, int length) {
        rows = Math.addExact(rows, length);
        places = null;
        if (count > 0 && source(count - 1) == source && start(count - 1) + length(count - 1) == start) {
            triples[3 * count - 1] += length;
        } else if (length > 0) {
            if (3 * count == triples.length) {
                triples = Arrays.copyOf(triples, 2 * triples.length);
            }
            triples[3 * count] = source;
            triples[3 * count + 1] = start;
            triples[3 * count++ + 2] = length;
        }
        return this;
    }

    public int rows() {
        return rows;
    }

    /** The place of each chosen row in its source. The caller must not change the array. */
    public int[] places() {
        if (places == null) {
            places = listed();
        }
        return places;
    }

    private int[] listed() {
        int[] places = new int[rows];
        for (int run = 0, to = 0; run < count; run++) {
            for (int at = start(run); at < start(run) + length(run); at++) {
                places[to++] = at;
            }
        }
        return places;
    }

    int count() {
        return count;
    }

    int source(int run) {
        return triples[3 * run];
    }

    int start(int run) {
        return triples[3 * run + 1];
    }

    int length(int run) {
        return triples[3 * run + 2];
    }
}

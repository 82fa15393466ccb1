package dev.pystep;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * How a script gets a whole table: as a look-up, or as a source in mode table.
 *
 * @param fields those that it gets, in this order; empty for all
 * @param bind for a column's name in the script, the field that it holds
 */
public record Table(Structure as, List<String> fields, Map<String, String> bind) implements Serializable {
    public Table {
        if (List.of(Structure.DICT, Structure.SERIES, Structure.CHUNKS).contains(as)) {
            throw PystepException.invalid(
                    "A table cannot be `as: " + as + "`: choose pandas, numpy, dicts, polars or arrow");
        }
        fields = List.copyOf(fields);
        bind = Map.copyOf(bind);
    }

    public static Table of(Structure as) {
        return new Table(as, List.of(), Map.of());
    }
}

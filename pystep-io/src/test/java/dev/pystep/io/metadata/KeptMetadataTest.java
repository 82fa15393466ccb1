package dev.pystep.io.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pystep.FieldTypes;
import dev.pystep.spi.util.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;

class KeptMetadataTest {
    private static final List<Field> FIELDS = List.of(
            FieldTypes.field("at", "binary"), FieldTypes.field("area", "binary"), FieldTypes.field("box", "double"));
    private static final Set<String> ALL = Set.of("at", "area", "box");
    private static final String GEO = """
            {"primary_column": "at", "columns": {
              "at": {"crs": "A", "bbox": [0, 0, 1, 1]},
              "area": {"crs": "B", "bbox": [0, 0, 2, 2], "covering": {"bbox": {"xmin": ["box", "xmin"]}}}}}""";

    private static Map<String, String> kept(
            Map<String, String> metadata, Set<String> unchanged, boolean sameRows, Field... added) {
        List<Field> output = Stream.concat(FIELDS.stream(), Stream.of(added)).toList();
        return KeptMetadata.of(new Schema(FIELDS, metadata), output, unchanged, sameRows);
    }

    @Test
    void anEntryThatIsStillTrueKeepsItsText() {
        Map<String, String> metadata = Map.of("geo", GEO, "owner", "sales");
        assertThat(kept(metadata, ALL, true, FieldTypes.field("new", "date"))).isEqualTo(metadata);
    }

    @Test
    void geoLosesChangedColumnsAndTheBoundsOfOtherRows() {
        assertThat(Json.parse(kept(Map.of("geo", GEO), Set.of("area"), false).get("geo")))
                .isEqualTo(Json.parse("{\"primary_column\": \"area\", \"columns\": {\"area\": {\"crs\": \"B\"}}}"));
        assertThat(kept(Map.of("geo", GEO), Set.of("box"), true)).isEmpty();
    }

    @Test
    void pandasLosesAChangedIndexAndLabelsThatANewNameWouldBreak() {
        String pandas = """
                {"index_columns": ["box"], "column_indexes": [{"pandas_type": "int64"}],
                 "columns": [{"name": 0, "field_name": "at"}, {"name": null, "field_name": "box"}]}""";
        assertThat(Json.parse(kept(Map.of("pandas", pandas), Set.of("at"), true, FieldTypes.field("new", "date"))
                        .get("pandas")))
                .isEqualTo(Json.parse("""
                        {"index_columns": [], "column_indexes": [], "columns": [{"name": 0, "field_name": "at"}]}"""));
    }

    @Test
    void sparksSchemaNeedsTheSameFieldsAndItsCalendarNoNewDates() {
        String calendar = "org.apache.spark.legacyDateTime";
        Map<String, String> spark = Map.of("org.apache.spark.sql.parquet.row.metadata", "{}", calendar, "");
        assertThat(kept(spark, ALL, false)).isEqualTo(spark);
        assertThat(kept(spark, Set.of("at"), true)).containsOnlyKeys(calendar);
        assertThat(kept(spark, ALL, true, FieldTypes.field("new", "string"))).containsOnlyKeys(calendar);
        assertThat(kept(spark, ALL, true, FieldTypes.field("new", "list<date>")))
                .isEmpty();
    }

    @Test
    void anEntryThatCannotBeParsedIsDropped() {
        assertThat(kept(Map.of("pandas", "{", "geo", "[]"), ALL, true)).isEmpty();
    }

    @Test
    void severalInputsKeepWhatTheyAgreeOnApartFromTheirExtents() {
        Map<String, String> common = KeptMetadata.common(List.of(
                Map.of("geo", GEO, "owner", "sales", "part", "1"),
                Map.of("geo", GEO.replace("1, 1", "5, 5"), "owner", "sales", "part", "2")));
        assertThat(common).containsOnlyKeys("geo", "owner");
        assertThat(Json.parse(common.get("geo")).at("/columns/at"))
                .isEqualTo(Json.parse("{\"crs\": \"A\", \"geometry_types\": []}"));
    }
}

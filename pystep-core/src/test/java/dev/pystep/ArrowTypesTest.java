package dev.pystep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.IntervalYearVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.TinyIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ViewVarCharVector;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider.MapDictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.Text;
import org.junit.jupiter.api.Test;

/** Arrow's types beyond those that have a name, and values that Python cannot hold. */
class ArrowTypesTest extends Rig {
    @Test
    void variantsOfKnownTypesAreReadAndWritten() {
        Field item = FieldTypes.field("item", "int8");
        Schema schema = new Schema(List.of(
                Field.nullable("a", ArrowType.LargeUtf8.INSTANCE),
                Field.nullable("b", new ArrowType.Date(DateUnit.MILLISECOND)),
                Field.nullable("c", new ArrowType.Timestamp(TimeUnit.SECOND, "+05:30")),
                Field.nullable("d", new ArrowType.Decimal(50, 1, 256)),
                new Field("e", FieldType.nullable(ArrowType.LargeList.INSTANCE), List.of(item)),
                new Field("f", FieldType.nullable(new ArrowType.FixedSizeList(2)), List.of(item))));
        List<List<?>> columns = List.of(
                List.of("é"),
                List.of(LocalDate.of(1969, 12, 31)),
                List.of(Instant.EPOCH),
                List.of(new BigDecimal("-1.5")),
                List.of(List.of(1)),
                List.of(List.of(1, 2)));
        String script = """
                def process(row):
                    print(*row.values())
                    return {**row, 'a': 'x', 'd': -row['d'], 'e': [], 'f': row['f'][::-1]}
                """;
        assertThat(run(PythonStep.row(script), batch(schema, columns)).get(0))
                .containsExactly(
                        "x",
                        LocalDateTime.of(1969, 12, 31, 0, 0),
                        0L,
                        new BigDecimal("1.5"),
                        List.of(),
                        List.of((byte) 2, (byte) 1));
        assertThat(printed).containsExactly("é 1969-12-31 1970-01-01 05:30:00+05:30 -1.5 [1] [1, 2]");
    }

    private VectorSchemaRoot foreign() {
        IntervalYearVector months = new IntervalYearVector("months", allocator);
        ViewVarCharVector views = new ViewVarCharVector("views", allocator);
        months.setSafe(0, 14);
        views.setSafe(0, new Text("longer than twelve bytes"));
        VectorSchemaRoot batch = VectorSchemaRoot.of(months, views, new NullVector("nulls"));
        batch.setRowCount(3);
        return batch;
    }

    @Test
    void otherTypesPassThroughButCannotBeRead() {
        try (VectorSchemaRoot expected = foreign()) {
            assertThat(run(PythonStep.row("def process(row): return dict(row)"), foreign()))
                    .isEqualTo(rows(expected));
        }
        assertThatThrownBy(() -> run(PythonStep.cell("x", "def process(row): return str(row['months'])"), foreign()))
                .hasMessageContainingAll("row 1", "line 1", "Interval", "not read");
    }

    @Test
    void aValueThatPythonCannotHoldIsAnErrorOnlyIfItIsRead() {
        List<List<LocalDate>> days = List.of(List.of(LocalDate.of(10_000, 1, 1), LocalDate.EPOCH, LocalDate.EPOCH));
        String skipsFirst = """
                seen = []
                def process(row):
                    seen.append(1)
                    return {'d': row['d'].replace(day=9) if len(seen) == 2 else row['d']}
                """;
        assertThat(run(PythonStep.row(skipsFirst), batch(schema("d: date"), days)))
                .containsExactly(List.of(2_932_897), List.of(8), List.of(0));
        assertThatThrownBy(() -> run(
                        PythonStep.cell("y", "def process(row): return row['d'].year"), batch(schema("d: date"), days)))
                .hasMessageContainingAll("row 1", "Python cannot hold", "10000");
    }

    @Test
    void whatAFloatWouldLoseSurvivesWhereItIsLeftAlone() {
        BigDecimal exact = new BigDecimal("12345678901234567.89");
        Schema schema = schema("d: decimal(38,2)", "j: json");
        List<List<?>> columns =
                List.of(List.of(BigDecimal.ONE, BigDecimal.ONE, exact), List.of("1", "[]", "{ \"a\": 1.10 }"));
        String script = "def process(row): return {'d': 0.5, 'j': [2]} if row['j'] == [] else row";
        assertThat(run(PythonStep.row(script).decimalsAsFloat(), batch(schema, columns))
                        .subList(1, 3))
                .containsExactly(List.of(new BigDecimal("0.50"), "[2]"), List.of(exact, "{ \"a\": 1.10 }"));
        PythonStep.Builder widened = PythonStep.row(script).decimalsAsFloat().adds("d", "decimal(38,3)");
        assertThat(run(widened, batch(schema, columns)).get(2).get(0)).isEqualTo(exact.setScale(3));
    }

    @Test
    void aStreamsDictionariesAreDecoded() throws IOException {
        DictionaryEncoding encoding = new DictionaryEncoding(0, false, new ArrowType.Int(8, true));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (VectorSchemaRoot words = batch(schema("w: string"), List.of(List.of("no", "yes")));
                TinyIntVector codes =
                        new TinyIntVector("w", new FieldType(true, encoding.getIndexType(), encoding), allocator)) {
            codes.setSafe(0, 1);
            codes.setValueCount(2);
            MapDictionaryProvider dictionaries =
                    new MapDictionaryProvider(new Dictionary(words.getVector(0), encoding));
            try (ArrowStreamWriter writer = new ArrowStreamWriter(VectorSchemaRoot.of(codes), dictionaries, bytes)) {
                writer.writeBatch();
            }
        }
        PythonStep step =
                PythonStep.cell("r", "def process(row): return repr(row['w'])").build();
        List<List<Object>> rows = new ArrayList<>();
        try (ArrowReader in = new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), allocator);
                ArrowReader out = python.apply(step, in)) {
            while (out.loadNextBatch()) {
                rows.addAll(rows(out.getVectorSchemaRoot()));
            }
        }
        assertThat(rows).containsExactly(List.of("yes", "'yes'"), Arrays.asList(null, "None"));
    }

    @Test
    void typeNamesReadBackAsTheyAreWritten() {
        RandomData data = new RandomData(0);
        for (int i = 0; i < 300; i++) {
            String name = data.nestedType(i % 4);
            assertThat(FieldTypes.nameOf(FieldTypes.field("f", name))).isEqualTo(name);
        }
        Map.of("BIGINT", "integer", " list < str > ", "list<string>", "struct<a b: bool>", "struct<\"a b\": boolean>")
                .forEach((given, name) -> assertThat(FieldTypes.nameOf(FieldTypes.field("f", given)))
                        .isEqualTo(name));
    }
}

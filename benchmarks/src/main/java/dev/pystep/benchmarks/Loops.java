package dev.pystep.benchmarks;

import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The two works as a Java programmer would write them for these very fields, on one thread. */
final class Loops {
    private Loops() {}

    static VectorSchemaRoot net(VectorSchemaRoot batch, BufferAllocator allocator) {
        Float8Vector price = (Float8Vector) batch.getVector("price");
        BigIntVector qty = (BigIntVector) batch.getVector("qty");
        Float8Vector discount = (Float8Vector) batch.getVector("discount");
        Float8Vector net = new Float8Vector("net", allocator);
        net.allocateNew(batch.getRowCount());
        for (int row = 0; row < batch.getRowCount(); row++) {
            net.set(row, price.get(row) * qty.get(row) * (1 - (discount.isNull(row) ? 0 : discount.get(row))));
        }
        return with(batch, List.of(net));
    }

    static VectorSchemaRoot clean(VectorSchemaRoot batch, BufferAllocator allocator) {
        Float8Vector price = (Float8Vector) batch.getVector("price");
        BigIntVector qty = (BigIntVector) batch.getVector("qty");
        VarCharVector names = (VarCharVector) batch.getVector("name");
        VarCharVector emails = (VarCharVector) batch.getVector("email");
        List<VarCharVector> made = Stream.of("name", "domain", "tier")
                .map(name -> new VarCharVector(name, allocator))
                .toList();
        made.forEach(vector -> vector.allocateNew(batch.getRowCount()));
        for (int row = 0; row < batch.getRowCount(); row++) {
            double total = price.get(row) * qty.get(row);
            String email = new String(emails.get(row), StandardCharsets.UTF_8);
            made.get(0)
                    .setSafe(
                            row,
                            title(new String(names.get(row), StandardCharsets.UTF_8).strip())
                                    .getBytes(StandardCharsets.UTF_8));
            made.get(1)
                    .setSafe(
                            row,
                            email.substring(email.indexOf('@') + 1)
                                    .toLowerCase(Locale.ROOT)
                                    .getBytes(StandardCharsets.UTF_8));
            made.get(2)
                    .setSafe(
                            row,
                            (total > 3000 ? "gold" : total > 500 ? "silver" : "bronze")
                                    .getBytes(StandardCharsets.UTF_8));
        }
        names.close();
        return with(batch, made);
    }

    private static String title(String text) {
        char[] letters = text.toCharArray();
        for (int at = 0; at < letters.length; at++) {
            letters[at] = at > 0 && Character.isLetter(letters[at - 1])
                    ? Character.toLowerCase(letters[at])
                    : Character.toTitleCase(letters[at]);
        }
        return new String(letters);
    }

    private static VectorSchemaRoot with(VectorSchemaRoot batch, List<? extends FieldVector> made) {
        Map<String, FieldVector> vectors = new LinkedHashMap<>();
        Stream.concat(batch.getFieldVectors().stream(), made.stream())
                .forEach(vector -> vectors.put(vector.getName(), vector));
        made.forEach(vector -> vector.setValueCount(batch.getRowCount()));
        return new VectorSchemaRoot(vectors.values());
    }
}
